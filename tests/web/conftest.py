import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import DEADLINE
from tests.web.tools import program
from tests.web.visitor import LAN_HOST, Visitor

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Not for the session: Playwright holds the thread's event loop, which other modules' async tests need.
@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=DEADLINE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. Any error in their console fails the test."""
    visitors = []

    def open_page(url, name=None, **context_options):
        context = browser.new_context(**{"reduced_motion": "reduce", **context_options})
        visitors.append(Visitor(context))
        visitors[-1].page.goto(url)
        if name:
            visitors[-1].page.get_by_label("Your name").fill(name)
        return visitors[-1]

    yield open_page
    errors = [error for visitor in visitors for error in visitor.errors]
    for visitor in visitors:
        visitor.page.context.close()
    assert errors == []
