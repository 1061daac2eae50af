"""The sizes at which every screen is looked at."""

from playwright.sync_api import expect

SIZES = [(320, 568), (640, 360), (1280, 720), (360, 640)]
LONG = "W" * 32
MARKUP = "<img src=x onerror=alert(1)>&lt;"


def at_each_size(visitor):
    for width, height in SIZES:
        visitor.page.set_viewport_size({"width": width, "height": height})
        visitor.assert_usable()
        yield


def assert_usable_at_each_size(visitor):
    list(at_each_size(visitor))


def look_over(visitor):
    """It is usable at each size and by a screen reader, and nothing that a player wrote is markup."""
    assert_usable_at_each_size(visitor)
    visitor.assert_accessible()
    expect(visitor.page.locator("main img, dialog img")).to_have_count(0)


def assert_in_sight(*parts):
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.95)
