import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import DEADLINE
from tests.web.browsers import BROWSERS
from tests.web.visitor import Visitor


# Not for the session: Playwright holds the thread's event loop, which other modules' async tests need.
@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=getattr(pytest.mark, name)) for name in BROWSERS]
)
def browser(request):
    expect.set_options(timeout=DEADLINE * 1000)
    with sync_playwright() as playwright:
        browser = BROWSERS[request.param](playwright)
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
