"""Firefox delays a socket by up to a minute after many failed handshakes, so an outage must cause few."""

import pytest

from tests.support.waiting import wait_until
from tests.web.proxies import Caddy

CONNECT = """async (root) => {
    const { connect } = await import(`${root}/astragal.js`);
    const { fetch } = window;
    Object.assign(window, { dials: 0, polls: 0 });
    window.fetch = (...request) => fetch(...request).finally(() => polls++);
    window.WebSocket = class extends WebSocket {
        constructor(url) { super(url); dials++; }
    };
    window.client = await connect();
}"""


@pytest.mark.both_browsers
def test_a_page_of_another_site_polls_while_the_proxy_answers_502(visit, server, start_node, run):
    node = start_node("--allow-origin", server.http)
    ada = visit(f"{server.http}/healthz")
    ada.page.evaluate(CONNECT, run(Caddy(node)).http)
    wait_until(lambda: ada.page.evaluate("polls") == 1)
    node.kill()
    wait_until(lambda: ada.page.evaluate("polls") > 2)
    assert ada.page.evaluate("dials") == 1 + 2
    node.restart()
    wait_until(lambda: ada.page.evaluate("client.status") == "open")
    assert ada.page.evaluate("dials") == 1 + 2 + 1
    ada.page.context.close()
    ada.errors.clear()  # A browser logs each 502, which has no CORS header.
