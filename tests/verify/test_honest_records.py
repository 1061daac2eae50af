"""Every way that a real room goes is accepted, and what was not checked is said."""

import json

import pytest

from astragal.games.ur.catalogue import DEFAULT_FILE
from astragal.store.rooms import PAGE
from astragal.verify.reading import events_of
from astragal_client.records import fetch_record
from tests.e2e.games import serving
from tests.e2e.games.troubled import Vault
from tests.support.http import get
from tests.support.nodes import run_astragal


def test_a_match_with_takebacks_chat_and_a_rematch(record_of, verify):
    record = record_of("match")
    throws, moves, games = (len(events_of(record, kind)) for kind in ("rolled", "moved", "game_over"))
    status, text = verify(record)
    assert status == 0
    assert f"right: {throws} throws, recomputed" in text
    assert f"right: {moves} moves, 2 takebacks in {games} games, replayed" in text
    assert text.endswith("Verified: every throw and every move is right.\n")


@pytest.mark.parametrize(
    ("story", "status", "remark"),
    [
        ("gear", 0, "gear actions in 1 game"),
        ("bot", 0, "1 takeback in 1 game"),
        ("resigned", 0, "not checked: that the loser did resign"),
        ("timeout", 0, "not checked: that the loser's time had run out"),
        ("unfinished", 3, "not checked: the seed and its draws: the seed is secret until the room finishes"),
        ("unfinished", 3, "right: 6 moves in 1 game"),
        ("waiting", 3, "with Ann: still waiting"),
        ("scoreboard", 3, "right: the seed matches"),
        ("scoreboard", 3, "not checked: the draws, moves and result of `scoreboard`"),
    ],
)
def test_other_rooms(record_of, verify, story, status, remark):
    verdict = verify(record_of(story))
    assert verdict.status == status, verdict.text
    assert remark in verdict.text


def test_fields_that_a_later_server_adds_are_let_pass(record_of, verify):
    record = record_of("resigned")
    room = record["room"]
    for part in (
        record,
        room,
        room["result"],
        *room["seats"],
        *record["updates"],
        *events_of(record, "moved"),
    ):
        part["novelty"] = 1
    assert verify(record).status == 0


def test_gear_is_replayed_with_the_records_own_catalogue(record_of, verify, start_node, tmp_path):
    own = tmp_path / "gear.toml"
    own.write_text(DEFAULT_FILE.read_text().replace("\nshield = ", "\nshield = 1 # was "))
    record = record_of("gear", start_node("--gear", own))
    assert events_of(record, "gear_refilled")[0]["cost"] == 1
    assert verify(record).status == 0
    record["catalogue"] = record_of("gear")["catalogue"]
    assert "`cost` in `gear_refilled` is 1, but" in verify(record).text


@pytest.mark.parametrize("story", ["unfinished", "waiting"])
def test_a_room_that_the_operator_closed(record_of, verify, start_node, story):
    node = start_node()
    room = record_of(story, node)["room"]["id"]
    closing = run_astragal("rooms", "close", room, "--redis-url", node.redis_url, "--prefix", node.prefix)
    assert closing.returncode == 0, closing.stderr
    status, text = verify(room, "--url", node.url)
    assert status == 0, text
    assert "nobody won (closed)" in text


async def test_seats_that_changed_hands_before_play(server, connect, verify):
    ann, bob, cy = [await connect(server, name) for name in ("Ann", "Bob", "Cy")]
    room = await ann.create("ur", as_="spectator")
    await bob.join(room, entropy="b")
    await bob.ask("leave", room=room)
    await cy.join(room, entropy="c")
    await ann.join(room, as_="player", entropy="a")
    await ann.act(room, "resign")
    status, text = verify(room, "--url", server.url)
    assert status == 0, text
    assert "with Cy and Ann: Cy won (resigned)" in text


async def test_a_game_that_keeps_its_seed(start_node, connect, verify):
    node = start_node(*serving(Vault))
    ann, bob = await connect(node), await connect(node)
    room = await ann.create("vault")
    await bob.join(room)
    await ann.act(room, "resign")
    status, text = verify(room, "--url", node.url)
    assert status == 3, text
    assert "not checked: the seed and its draws: this game keeps its seed" in text


def test_a_clock_that_was_extended_after_an_outage(record_of, verify):
    record = record_of("timeout")
    last = record["updates"].pop()
    late = next(event["seat"] for event in last["events"] if event["type"] == "defeat")
    record["updates"].append({**last, "events": [{"type": "clock_extended", "seat": late}]})
    record["updates"].append({**last, "seq": last["seq"] + 1})
    assert verify(record).status == 0


async def test_a_record_of_several_pages(server, connect, verify, tmp_path):
    ann = await connect(server)
    room = await ann.create("ur", {"bot": "easy"})
    for _ in range(PAGE):
        await ann.act(room, {"type": "chat", "text": "hm"})
    await ann.act(room, "resign")
    pages = [(await get(f"{server.http}/api/rooms/{room}/record?since={since}")).text for since in (0, PAGE)]
    first, second = tmp_path / "1.json", tmp_path / "2.json"
    first.write_text(pages[0])
    second.write_text(pages[1])

    whole = verify(f"{server.http}/r/{room}", "--save", tmp_path / "whole.json")
    assert whole.status == 0, whole.text
    assert f"{ann.seq[room]:,} updates" in whole.text
    assert json.loads((tmp_path / "whole.json").read_text()) == fetch_record(server.url, room)
    assert verify(tmp_path / "whole.json") == verify(first, second) == verify(second, first) == whole
    assert verify("-", input="".join(pages)) == verify("-", input=f"[{','.join(pages)}]") == whole
    assert verify(first) == (2, f"Error: the record has more pages: add the one at ?since={PAGE}\n")


def test_an_old_record_may_ask_for_one_takeback_twice(record_of, verify):
    record = record_of("match")
    updates = record["updates"]
    place = next(n for n, update in enumerate(updates) if update["events"][-1]["type"] == "takeback_declined")
    again = [update | {"events": update["events"][-1:]} for update in updates[place - 1 : place + 1]]
    updates[place + 1 : place + 1] = again
    record["updates"] = [update | {"seq": seq} for seq, update in enumerate(updates, 1)]
    assert verify(record).status == 0
