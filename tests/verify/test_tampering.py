"""A real record with one thing changed: the check must fail, and name the place."""

import copy
import hashlib
import random

import pytest

from astragal import verify as checks
from astragal.verify.reading import events_of
from astragal_client import BadRecord


def find(record, kind, skip=0, **fields):
    """An update and its event of this kind."""
    wanted = {"type": kind, **fields}
    pairs = [
        (u, event) for u in record["updates"] for event in u["events"] if wanted.items() <= event.items()
    ]
    return pairs[skip]


def renumber(record):
    for seq, update in enumerate(record["updates"], 1):
        update["seq"] = seq


@pytest.fixture
def fault(verify):
    def first_fault(record, *flags):
        status, text = verify(record, *flags)
        assert status == 1, text
        (line,) = text.splitlines()
        return line.removeprefix("WRONG: ")

    return first_fault


@pytest.mark.parametrize("story", ["match", "scoreboard"])
def test_a_seed(record_of, fault, story):
    record = record_of(story)
    find(record, "finished")[1]["seed"] = "00" * 32
    assert fault(record) == "the revealed seed does not match the commitment"


def test_a_seed_with_a_commitment_to_match(record_of, fault):
    record = record_of("match")
    seen = record["room"]["commitment"]
    find(record, "finished")[1]["seed"] = "00" * 32
    record["room"]["commitment"] = hashlib.sha256(bytes(32)).hexdigest()
    assert ": draw " in fault(record)
    assert fault(record, "--commitment", seen) == "the record's commitment is not the one that was shown live"


def test_a_seed_that_ur_withholds(record_of, fault):
    record = record_of("match")
    find(record, "finished")[1]["seed"] = None
    assert fault(record) == "the room has finished, but its seed was not revealed"


def test_a_die(record_of, fault):
    record = record_of("match")
    update, throw = find(record, "rolled", 9)
    real = list(throw["dice"])
    throw["dice"][2] ^= 1
    assert fault(record) == f"update {update['seq']}: draw 10 gives the dice {real}, not {throw['dice']}"


def test_an_entropy(record_of, fault):
    record = record_of("match")
    update, entropy = find(record, "entropy", 4)
    entropy["value"] += "!"
    # The next throw may come out the same by chance, so the fault may show later.
    place, cause = fault(record).split(": ")
    assert int(place.removeprefix("update ")) >= update["seq"]
    assert "gives the dice" in cause


def test_entropy_for_a_bot(record_of, fault):
    record = record_of("bot")
    update, _ = find(record, "moved", seat=1)
    update["events"].insert(0, {"type": "entropy", "seat": 1, "value": "steered"})
    # Without the seed, so that it is as if the throws had been made to fit.
    record["updates"] = record["updates"][: update["seq"]]
    assert fault(record) == f"update {update['seq']}: the bot's action has entropy, and bots send none"


@pytest.mark.parametrize("change", ["added", "late", "the opponent's"])
def test_entropy_that_no_request_brought(record_of, fault, change):
    record = record_of("unfinished")
    update, entropy = find(record, "entropy", 2)
    if change == "added":
        update["events"].insert(1, {**entropy, "value": "steered"})
    elif change == "late":
        update["events"].append(update["events"].pop(0))
    else:
        entropy["seat"] ^= 1
    assert fault(record).startswith(f"update {update['seq']}: ")
    assert "`entropy`" in fault(record)


def test_an_illegal_move(record_of, fault):
    record = record_of("match")
    update, move = find(record, "moved")
    move["from"] = "g2"
    action = f'seat {move["seat"]}\'s {{"type":"move","from":"g2"}}'
    assert fault(record) == f"update {update['seq']}: the rules refuse {action}: there is no piece on g2"


def test_a_move_too_far(record_of, fault):
    record = record_of("match")
    update, move = find(record, "moved")
    real, move["to"] = move["to"], "home"
    assert (
        fault(record) == f'update {update["seq"]}: `to` in `moved` is "home", but the replay gives "{real}"'
    )


def test_of_two_faults_the_first_is_named(record_of, fault):
    for early, late in (("moved", "rolled"), ("rolled", "moved")):
        record = record_of("match")
        for kind, skip in ((early, 3), (late, 20)):
            event = find(record, kind, skip)[1]
            event.update({"to": "h9"} if kind == "moved" else {"dice": [1 - die for die in event["dice"]]})
        assert fault(record).startswith(f"update {find(record, early, 3)[0]['seq']}: ")


@pytest.mark.parametrize("story", ["match", "resigned", "timeout", "scoreboard"])
def test_the_rooms_result(record_of, fault, story):
    record = record_of(story)
    record["room"]["result"]["winners"][0] ^= 1
    assert fault(record).startswith("the room's result is ")


@pytest.mark.parametrize("story", ["match", "resigned", "timeout"])
def test_the_result_wherever_it_stands(record_of, fault, story):
    record = record_of(story)
    update, finished = find(record, "finished")
    record["room"]["result"]["winners"][0] ^= 1
    finished["winners"][0] ^= 1
    for kind in ("victory", "defeat"):
        find(record, kind)[1]["seat"] ^= 1
    assert fault(record).startswith(f"update {update['seq']}: ")


def test_a_timeout_with_no_clock(record_of, fault):
    record = record_of("timeout")
    record["room"]["options"]["clock"] = None
    assert fault(record).endswith("in a room with no clock")


def test_a_takeback_without_consent(record_of, fault):
    record = record_of("match")
    asked, answered = find(record, "takeback_asked")[0], find(record, "took_back")[0]
    asked["events"].append(answered["events"].pop())
    assert fault(record) == f"update {asked['seq']}: the rules give no `took_back` at the end of this update"


@pytest.mark.parametrize(("kind", "field"), [("earned", "money"), ("gear_bought", "cost")])
def test_gear(record_of, fault, kind, field):
    record = record_of("gear")
    update, event = find(record, kind)
    event[field] += 1
    assert fault(record).startswith(f"update {update['seq']}: `{field}` in `{kind}` is {event[field]}, but")


@pytest.mark.parametrize("story", ["match", "gear", "bot", "timeout"])
def test_any_kind_of_event_dropped(record_of, fault, story):
    for kind in {event["type"] for update in record_of(story)["updates"] for event in update["events"]}:
        if (story, kind) == ("timeout", "entropy"):
            continue  # So few throws follow that they could come out the same without it.
        record = record_of(story)
        update, event = find(record, kind)
        update["events"].remove(event)
        named = fault(record)
        assert kind in ("seated", "entropy") or named.startswith(f"update {update['seq']}: "), (kind, named)


@pytest.mark.parametrize("story", ["match", "scoreboard"])
@pytest.mark.parametrize("seq", [1, 2])
def test_an_update_dropped(record_of, fault, story, seq):
    record = record_of(story)
    del record["updates"][seq - 1]
    assert fault(record) == f"update {seq} is missing: the next in the record is {seq + 1}"


@pytest.mark.parametrize("story", ["match", "unfinished"])
def test_an_update_dropped_and_the_gap_closed(record_of, fault, story):
    record = record_of(story)
    update, _ = find(record, "moved", 2)
    record["updates"].remove(update)
    renumber(record)
    assert fault(record).startswith("update ")


@pytest.mark.parametrize("story", ["resigned", "scoreboard"])
def test_the_end_cut_off(record_of, fault, story):
    record = record_of(story)
    last = record["updates"].pop()["seq"] - 1
    assert fault(record) == f"the room has finished, but the record stops at update {last} with no `finished`"


def test_a_bot_passed_off_as_a_person(record_of, fault):
    record = record_of("bot")
    del record["room"]["seats"][1]["bot"]
    assert fault(record).startswith("the room's `seats` is ")


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


ODDITIES = [None, True, -1, 2, 2**63, 1.5, "", "x", "\x1b[2J", [], [None], [[0]], {}, {"type": "moved"}]


@pytest.mark.parametrize("story", ["resigned", "bot", "gear", "waiting", "scoreboard"])
def test_no_damage_brings_a_traceback_or_reaches_the_terminal(record_of, verify, story):
    rng, refused = random.Random(story), 0
    for _ in range(80):
        record = record_of(story)
        part = rng.choice([record, record["room"], record.get("catalogue", record), *record["updates"][:3:2]])
        holder, key = rng.choice(list(places(part)))
        if rng.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(rng.choice(ODDITIES))
        status, text = verify(record)
        assert all(line.isprintable() for line in text.splitlines())
        refused += status in (1, 2)
    assert refused > 20


def test_every_field_of_play_counts(record_of):
    record = record_of("resigned")
    playing = [event for update in record["updates"][1:] for event in update["events"]]
    for event in playing:
        for name, real in list(event.items()):
            if event["type"] == "entropy" and name == "value":
                continue  # Where no throw follows, nothing depends on it.
            event[name] = "x"
            with pytest.raises(BadRecord):
                checks.verify(record)
            event[name] = real
    assert events_of(record, "moved")
    assert checks.verify(record).complete
