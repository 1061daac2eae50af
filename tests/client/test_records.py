"""The dice check catches a server that lies, in the record or live."""

import asyncio
import copy
import random

import pytest

from astragal_client import BadRecord, NoRoom, Unavailable
from astragal_client.records import check_dice, fetch_record
from tests.support.processes import free_port
from tests.support.sdk import SHORT_UR, play_ur


@pytest.fixture
async def finished(server, relay, sdk):
    """A finished game, as the player behind the relay has it."""
    room = await (await sdk(relay)).create("ur", SHORT_UR)
    await asyncio.gather(play_ur(room), play_ur(await (await sdk(server)).join(room.id)))
    return room


def last(record, type, **fields):
    wanted = {"type": type, **fields}.items()
    return [event for update in record["updates"] for event in update["events"] if wanted <= event.items()][
        -1
    ]


def first_marked_throw(record):
    events = (event for update in record["updates"] for event in update["events"])
    return next(event for event in events if event["type"] == "rolled" and any(event["dice"]))


def flip_a_die(record):
    last(record, "rolled")["dice"][0] ^= 1


def change_every_entropy(record):
    for update in record["updates"][2:]:
        update["events"][0]["value"] = "chosen"


TAMPERINGS = [
    (lambda record: last(record, "finished").update(seed="00" * 32), "seed does not match the commitment"),
    (lambda record: last(record, "finished").update(seed=None), "seed was not revealed"),
    (flip_a_die, "gives the dice"),
    (lambda record: first_marked_throw(record).update(roll=9), "gives a roll of"),
    (lambda record: last(record, "rolled").update(draw=9999), "is due, but `rolled` uses draw 9999"),
    (lambda record: (event := last(record, "game_started")).update(first=1 - event["first"]), "first move"),
    (change_every_entropy, "gives the dice"),
    (lambda record: record["updates"].pop(3), "update 4 is missing"),
    (lambda record: last(record, "rolled").pop("dice"), "lacks the field 'dice'"),
    (lambda record: record.update(updates=7), "malformed"),
    (lambda record: record.update(format=2), "format 2"),
]


async def test_each_tampering_is_named(finished):
    honest = await finished.record()
    assert check_dice(honest).revealed
    for tamper, fault in TAMPERINGS:
        record = copy.deepcopy(honest)
        tamper(record)
        with pytest.raises(BadRecord, match=fault):
            check_dice(record)


async def test_a_record_must_hold_what_was_seen_live(relay, finished):
    lies = [
        (lambda page: page["room"].update(commitment="0" * 64), "commitment is not the one"),
        (lambda page: last(page, "entropy", seat=1).update(value="chosen"), "entropy is not what was seen"),
        (lambda page: page["updates"][0]["events"][-1].update(value="chosen"), "that this client sent"),
        (flip_a_die, "throws are not those"),
        (lambda page: page["updates"].pop(), "the record ends at"),
    ]
    for lie, fault in lies:
        relay.on_page = lie
        with pytest.raises(BadRecord, match=fault):
            await finished.check_dice()


async def test_a_server_that_swaps_the_entropy_of_a_move_is_caught(server, relay, sdk):
    def swap(update):
        for event in update.get("events", ()):
            if event["type"] == "entropy" and update["seq"] > 2:
                event["value"] = "chosen"
        return update

    room = await (await sdk(relay)).create("ur")
    await (await sdk(server)).join(room.id)
    relay.on_frame, relay.on_page = swap, lambda page: list(map(swap, page["updates"]))
    await room.resign()
    with pytest.raises(BadRecord, match=r"update 3 lacks the entropy .* that this client sent"):
        await room.check_dice()


@pytest.mark.parametrize("way", ["join", "quickplay"])
async def test_a_server_that_swaps_the_entropy_of_a_sitting_is_caught(server, relay, sdk, way):
    def swap(update):
        for event in update.get("events", ()):
            if event["type"] == "entropy" and event["seat"] == 1:
                event["value"] = "chosen"
        return update

    def swap_all(message):
        for update in message.get("updates", ()):
            swap(update)
        return swap(message)

    relay.on_frame = relay.on_page = swap_all
    options = {"clock": {"per_move": random.randrange(1000, 80_000)}}  # a queue of this test's own
    waiting = await (await sdk(server)).quickplay("ur", options)
    client = await sdk(relay)
    room = await (client.join(waiting.id) if way == "join" else client.quickplay("ur", options))
    with pytest.raises(BadRecord, match=r"lacks the entropy .* that this client sent"):
        await room.check_dice()


async def test_a_player_who_already_has_the_seat_accuses_nobody(server, sdk):
    ada, bob = await sdk(server), await sdk(server)
    options = {"clock": {"per_move": 999}}
    rooms = [await ada.quickplay("ur", options)]
    rooms.append(await (await sdk(server, token=ada.token)).quickplay("ur", options))
    rooms += await asyncio.gather(bob.join(rooms[0].id), bob.join(rooms[0].id))
    rooms.append(await (await sdk(server, token=bob.token)).join(rooms[0].id))
    assert [room.seat for room in rooms] == [0, 0, 1, 1, 1]
    assert [(await room.check_dice()).entropies for room in rooms] == [2] * 5


async def test_before_the_end_nothing_is_claimed_of_the_throws(server, sdk):
    room = await (await sdk(server)).create("ur", {"bot": "easy"})
    check = await room.check_dice()
    assert (check.revealed, check.throws, check.entropies) == (False, 0, 1)


def test_fetching_says_what_went_wrong(server):
    with pytest.raises(NoRoom):
        fetch_record(server.url, "no such/room?")
    with pytest.raises(Unavailable, match="cannot fetch"):
        fetch_record(f"127.0.0.1:{free_port()}", "room")
