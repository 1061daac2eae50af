"""A person at a browser."""

import re

from playwright.sync_api import expect

from tests.support.waiting import DEADLINE, wait_until
from tests.web.tools import axe_source

# A page from here is not a secure context, like one from a LAN address.
LAN_HOST = "lan.test"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# Each side's last piece needs a throw of 1.
NEARLY_WON = "4xxd1/8/4xxl1 l 0 6 0 6"
# A browser itself logs every attempt to reach a node that is down.
NODE_IS_DOWN = re.compile(
    r"WebSocket connection to|(Firefox can.t establish a|The) connection to .*ws://"
    r"|Failed to load resource: (net::ERR_|.* status of 503 ).*/astragal\.js$"
)

CREATE = """async ([game, options, how]) => {
    const { connect } = await import("/astragal.js");
    const recall = (key) => JSON.parse(localStorage.getItem(`astragal.${key}`)) ?? undefined;
    const client = await connect({ token: recall("token"), name: how.name });
    const room = await client.create(game, options, how);
    client.close();
    return room.id;
}"""

# No test can hear a sound or see the desktop, so these count what is asked of the browser.
LISTEN = """
window.alerts = { tones: 0, notes: [] };
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) { alerts.tones++; start.call(this, when); };
document.hasFocus = () => false;
window.Notification = class {
    static permission = "default";
    static requestPermission = async () => (Notification.permission = "granted");
    constructor(title) { alerts.notes.push(title); }
    close() {}
};"""

OUT_OF_REACH = """() => {
    const within = document.querySelector("dialog[open]") ?? document;
    const controls = [...within.querySelectorAll("button, a, input, select, textarea, summary")];
    const faults = controls.filter(control => {
        if (!control.checkVisibility() || control.closest("[aria-busy=true]")) return false;
        control.scrollIntoView({ block: "center" });
        const { x, y, width, height } = control.getBoundingClientRect();
        const hits = document.elementsFromPoint(x + width / 2, y + height / 2);
        const onTop = hits.find(hit => !hit.matches(".tap-shield"));
        const isSeen = control.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        const fits = Math.min(width, height) >= 16 && x >= 0 && x + width <= innerWidth + 1;
        return !(isSeen && fits && control.contains(onTop ?? null));
    });
    scrollTo(0, 0);
    return faults.map(control => control.outerHTML);
}"""


class Visitor:
    def __init__(self, context):
        self.errors = []
        context.set_default_timeout(DEADLINE * 1000)
        context.on("console", self._note_message)
        context.on("weberror", lambda error: self._note(str(error.error)))
        self.page = context.new_page()

    def _note_message(self, message):
        if message.type == "error":
            self._note(f"{message.text} {message.location['url']}")

    def _note(self, error):
        if not NODE_IS_DOWN.match(error):
            self.errors.append(error)

    def open_tab(self, url):
        self.page = self.page.context.new_page()
        self.page.goto(url)

    def go(self, steps):
        """Back or Forward. Playwright's own wait for a load that a fragment or a reload never gives."""
        self.page.evaluate("steps => setTimeout(() => history.go(steps))", steps)

    def hold(self, address):
        """Keep these requests back. Returns a function that waits for the next, to be given `continue_`."""
        held = []
        self.page.route(address, lambda route: held.append(route))
        # Playwright runs the handler only during a call to the browser.
        return lambda: wait_until(lambda: self.page.title() and held).pop(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.button(name).click()

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def resign(self):
        self.press("Resign")
        self.confirm("Resign")

    def choose(self, **labels):
        self.page.get_by_text("Options", exact=False).click()
        for menu, label in labels.items():
            self.page.get_by_role("combobox", name=menu).select_option(label=label)

    def sees(self, text, within="main", timeout=DEADLINE):
        expect(self.page.locator(within)).to_contain_text(text, timeout=timeout * 1000)

    @property
    def link(self):
        self.page.wait_for_url(re.compile("/r/"))
        return self.page.url

    @property
    def room(self):
        return self.link.rstrip("/").rpartition("/")[2]

    def create(self, game, options, **how):
        """From the start page, enter a room with options that its menus lack."""
        self.page.wait_for_url(re.compile("/$"))
        self.sees("Online", "header")
        room = self.page.evaluate(CREATE, [game, options, how])
        self.page.goto(f"{self.page.url}r/{room}")
        return self.link

    @property
    def moves(self):
        return self.page.locator(".move")

    def move(self):
        """Click a marked piece, if there is one."""
        if not self.moves.count():
            return False
        self.moves.last.locator(".target").first.click()
        return True

    @property
    def log(self):
        return self.page.locator(".log li").all_inner_texts()

    @property
    def pieces(self):
        """Where each side's pieces are drawn."""
        places = "pieces => pieces.map(piece => piece.classList[1] + piece.getAttribute('transform')).sort()"
        return self.page.locator(".felt .piece").evaluate_all(places)

    def assert_accessible(self):
        self.page.evaluate(axe_source())
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
        assert not serious, [
            (node["html"], node["failureSummary"]) for rule in serious for node in rule["nodes"]
        ]

    def assert_fits(self):
        width = self.page.viewport_size["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width, f"wider than {width}"

    def assert_usable(self):
        """It fits, and each control that is there can be seen and reached."""
        self.assert_fits()
        assert self.page.evaluate(OUT_OF_REACH) == []


def set_number(field, number):
    """In Firefox, Playwright's `fill` adds to what a number field holds."""
    field.clear()
    field.fill(str(number))


def next_to_move(*players):
    return wait_until(lambda: next((one for one in players if one.moves.count()), None), what="a move")


def play_moves(count, *players):
    for _ in range(count):
        assert next_to_move(*players).move()


def play_to_the_end(*players):
    def step():
        for player in players:
            player.move()
        return all(player.page.locator(".banner").count() for player in players)

    wait_until(step, 6 * DEADLINE, "the match to end")


def seat_two(visit, node, options=None, **context_options):
    """Ada and Bo, playing Ur."""
    ada = visit(node.http, **context_options)
    bo = visit(ada.create("ur", options or {}, name="Ada"), "Bo", **context_options)
    bo.press("Take a seat")
    for player in (ada, bo):
        player.sees("Resign")
    return ada, bo
