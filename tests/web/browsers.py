"""The browsers that the tests run in. `new_context` takes Playwright's options in both."""

from tests.web.tools import program
from tests.web.visitor import LAN_HOST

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
PREFERENCES = {
    # Every name is this machine, so Firefox's own services reach nobody.
    "network.dns.forceResolve": "127.0.0.1",
    "network.proxy.type": 0,
    # Processes that are started in advance only cost time here.
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
    "fission.autostart": False,
}


def chromium(playwright):
    path = program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=FLAGS)


class Firefox:
    """An ordinary Firefox, driven by WebDriver BiDi. That emulates no media, so each look has its process."""

    def __init__(self, playwright):
        self._playwright = playwright
        self._path = program("firefox-esr", "firefox")
        self._running = {}

    def new_context(self, reduced_motion, color_scheme="light", **options):
        look = int(reduced_motion == "reduce"), int(color_scheme == "light")
        if look not in self._running:
            names = "ui.prefersReducedMotion", "layout.css.prefers-color-scheme.content-override"
            self._running[look] = self._playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=self._path,
                firefox_user_prefs=PREFERENCES | dict(zip(names, look, strict=True)),
            )
        return self._running[look].new_context(**options)

    def close(self):
        for browser in self._running.values():
            browser.close()


BROWSERS = {"chromium": chromium, "firefox": Firefox}
