"""The sizes at which every screen is looked at."""

from playwright.sync_api import expect

SIZES = [(320, 568), (640, 360), (1280, 720), (360, 640)]
LONG = "W" * 32


def at_each_size(visitor):
    for width, height in SIZES:
        visitor.page.set_viewport_size({"width": width, "height": height})
        visitor.assert_usable()
        yield


def assert_usable_at_each_size(visitor):
    list(at_each_size(visitor))


def assert_in_sight(*parts):
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.95)
