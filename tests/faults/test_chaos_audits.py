"""Each audit of the chaos run passes sound evidence, and fails when one thing in it is doctored."""

import copy

import pytest

from tests.chaos.ledger import Broken
from tests.chaos.stage import name_of
from tests.chaos.stories import archive, creating, erasure, events, gear, ratings, tournaments


def finds(check, sound, **doctored):
    """`doctored` has, by a word of the finding, an edit of a copy of the `sound` arguments."""
    check(*sound)
    for finding, edit in doctored.items():
        evidence = [copy.deepcopy(each) for each in sound]
        edit(*evidence)
        with pytest.raises(Broken, match=finding.replace("_", " ")):
            check(*evidence)


def room(id, *players, winner=0, parent=None, **options):
    seats, result = [{"player": player} for player in players], {"winners": [winner], "how": "resigned"}
    return {"id": id, "game": "ur", "seats": seats, "result": result, "parent": parent, "options": options}


def record(section, *happenings, at=0):
    updates = [{"seq": seq, "at": at, "events": [event]} for seq, event in enumerate(happenings, 1)]
    return {"room": section, "updates": updates}


def by_id(*rooms):
    return {each["id"]: each for each in rooms}


def test_every_room_is_there_and_no_other():
    finds(
        creating.check,
        [{"a", "b"}, {"b"}, {"a": {}}],
        in_neither=lambda opened, deleted, rooms: rooms.clear(),
        are_back=lambda opened, deleted, rooms: rooms.update(b={}),
        nobody_was_told=lambda opened, deleted, rooms: rooms.update(c={}),
    )


def test_an_id_has_one_life():
    first, gone = {"id": "a", "commitment": "1"}, {"type": "error"}
    joined = {"type": "joined", "state": {"room": first | {"status": "finished"}}}
    finds(
        creating.check_repeat,
        [first, joined, False],
        second_life=lambda first, reply, _: reply["state"]["room"].update(commitment="2"),
        in_neither=lambda first, reply, _: reply.update(gone),
    )
    finds(
        creating.check_repeat, [first, gone, True], second_life=lambda first, reply, _: reply.update(joined)
    )


def test_an_archived_room_is_whole_and_has_each_line_once():
    lines = [{"type": "chat", "text": "1"}, {"type": "announced", "text": "2"}]
    finds(
        archive.check,
        [record(room("a"), {"type": "finished"}, *lines), ["1", "2"]],
        not_whole=lambda stored, said: stored["updates"].pop(1),
        were_confirmed=lambda stored, said: stored["updates"].pop(),
        are_stored=lambda stored, said: stored["updates"][-1]["events"].append(lines[1]),
    )


def test_each_event_is_stored_once_and_reaches_both_consumers():
    played = room("a", "ann", "bob")
    lives = [("a", "created"), ("a", "started"), ("a", "finished"), ("b", "created"), ("b", "deleted")]
    told = [{"id": id + type, "room": id, "type": type, "result": played["result"]} for id, type in lives]
    sound = [by_id(played), {"b"}, told, [*told, told[0]], [{"room": "a", "result": played["result"]}]]
    finds(
        events.check,
        sound,
        events_were_stored_twice=lambda rooms, deleted, read, posted, results: read.append(read[2]),
        results_were_stored_twice=lambda rooms, deleted, read, posted, results: results.extend(results),
        events_gave=lambda rooms, deleted, read, posted, results: (read.pop(2), posted.pop(2)),
        does_not_agree=lambda rooms, deleted, read, posted, results: (read.pop(1), posted.pop(1)),
        the_webhook_got=lambda rooms, deleted, read, posted, results: posted.pop(1),
        webhook_got=lambda rooms, deleted, read, posted, results: posted.reverse(),
        was_told_as=lambda rooms, deleted, read, posted, results: results.clear(),
    )


def test_nothing_is_left_of_an_erased_player():
    chat = [{"type": "chat", "text": text} for text in ("(erased)", "farewell")]
    finds(
        erasure.check_record,
        ["ann", record(room("a", "ann"), *chat)],
        still_in_the_record=lambda _, stored: stored["room"]["seats"][0].update(name=name_of("ann")),
        its_chat=lambda _, stored: stored["updates"].pop(),
    )
    finds(
        erasure.check,
        [{"player": "ann", "name": None, "ratings": {}}, [], {"kit": {"money": 0}}],
        profile=lambda profile, listed, kept: profile["ratings"].update(ur={}),
        list_of_rooms=lambda profile, listed, kept: listed.append({}),
        still_has_gear=lambda profile, listed, kept: kept["kit"].update(money=1),
    )


def test_each_rated_match_counts_once():
    rooms = by_id(
        room("a", "ann", "bob", rated=True), room("b", "ann", "cy", rated=True), room("c", "ann", "bob")
    )
    finds(
        ratings.check,
        [rooms, {"cy"}, [{"player": "ann", "games": 2}, {"player": "bob", "games": 1}]],
        ann_has_3=lambda rooms, erased, ladder: ladder[0].update(games=3),
        bob_has_0=lambda rooms, erased, ladder: ladder.pop(),
        cy_has_1=lambda rooms, erased, ladder: ladder.append({"player": "cy", "games": 1}),
    )
    finds(
        ratings.check_list,
        [rooms, "bob", [{"id": "c"}, {"id": "a"}]],
        has_1_rooms=lambda rooms, _, listed: listed.pop(),
        has_3_rooms=lambda rooms, _, listed: listed.extend(listed[:1]),
    )


def test_a_purse_is_what_its_records_and_grants_make():
    def match(at, money, rep, torch, deed):
        brought = {"type": "gear_brought", "seat": 0, "kit": kit(money, rep, torch)}
        return record(room("a", "ann", "bob"), {"type": "started"}, brought, {"seat": 0, **deed}, at=at)

    def kit(money, rep, torch):
        return {"money": money, "rep": rep, "levels": {"torch": torch}}

    earning = match(1, 0, 0, 0, {"type": "earned", "money": 8, "rep": 2})
    spending = match(2, 11, 2, 0, {"type": "gear_bought", "kind": "torch", "cost": 10})
    finds(
        gear.check,
        ["ann", [spending, earning], {"money": 5}, {"kit": kit(3, 2, 1), "lent_to": None}],
        at_the_end=lambda _, records, granted, shown: shown["kit"].update(money=4),
        never_got=lambda _, records, granted, shown: shown["kit"].update(money=2),
        the_end=lambda _, records, granted, shown: shown["kit"]["levels"].update(torch=0),
        in_room=lambda _, records, granted, shown: records.append(records[0]),
        not_come_back=lambda _, records, granted, shown: shown.update(lent_to="a"),
    )


def test_each_round_agrees_with_its_rooms():
    def pairing(round, seats, id, winner):
        result = {"winners": [winner], "how": "resigned" if id else "bye"}
        return {"round": round, "seats": seats, "room": id, "result": result}

    rooms = by_id(room("a", "bob", "cy", parent="t"), room("b", "ann", "bob", winner=1, parent="t"))
    happenings = [{"type": "round_started", "round": number} for number in (1, 2)]
    happenings += [{"type": "match_finished", "room": id} for id in "ab"]
    view = {
        "rounds": 2,
        "pairings": [pairing(1, [0], None, 0), pairing(1, [1, 2], "a", 1), pairing(2, [0, 1], "b", 1)],
        "standings": [{"seat": seat, "points": points} for seat, points in enumerate([1, 2, 0])],
    }
    finds(
        tournaments.check,
        [record(room("t", "ann", "bob", "cy", system="knockout"), *happenings), view, rooms],
        its_rooms_differ=lambda stored, view, rooms: rooms.update(c=room("c", parent="t")),
        did_not_end_once=lambda stored, view, rooms: stored["updates"].append(stored["updates"][-1]),
        did_not_start_once=lambda stored, view, rooms: stored["updates"].append(stored["updates"][0]),
        others_played=lambda stored, view, rooms: rooms["a"]["seats"].reverse(),
        really_ended=lambda stored, view, rooms: rooms["b"]["result"].update(winners=[0]),
        round_1_has=lambda stored, view, rooms: view["pairings"].pop(0),
        do_not_add_up=lambda stored, view, rooms: view["standings"][0].update(points=2),
    )
