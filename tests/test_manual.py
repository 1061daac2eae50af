"""The manual's links lead somewhere, and the values that it quotes are the code's."""

import re
from pathlib import Path

import pytest

from astragal.api.ws.websocket import IDLE_BEFORE_PING
from astragal.cli.serve import serve
from astragal.games.ur import Ur
from astragal.testing import Playtest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    """Each link within the repository, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return {((page.parent / path).resolve() if path else page, anchor) for path, anchor in found}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(page, heading):
    return prose(ROOT / "docs" / page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) <= {file for file, _ in links(README)}


def test_the_defaults_that_are_numbers():
    rows = re.findall(r"^\| `(--[a-z-]+)` \| ([\d.]+) ", section("operations.md", "Settings"), re.M)
    defaults = {option.opts[0]: option.default for option in serve.params}
    numbers = {flag: default for flag, default in defaults.items() if type(default) in (int, float)}
    assert {flag: float(default) for flag, default in rows} == numbers


def test_the_silence_that_a_proxy_must_allow():
    assert f"after {IDLE_BEFORE_PING:g} s of silence" in section("deploy.md", "Another proxy")


def test_every_field_of_the_gear_sections_is_described():
    state = Playtest(Ur, {"gear": True}).state()
    kit = state["gear"][0]
    fields = {*state["catalogue"], *kit, *kit["charges"]["torch"], *kit["shop"][0]}
    quoted = " ".join(re.findall(r"`(.*?)`", section("gear.md", "What clients see")))
    assert fields <= set(re.findall(r"\w+", quoted))
