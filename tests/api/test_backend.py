"""A backend's routes, through the Python SDK's client for them."""

import asyncio
import json

import pytest
import redis

from astragal.api.tokens import issue
from astragal.verify import verify
from astragal_client import (
    AstragalError,
    AsyncBackend,
    Backend,
    BadRequest,
    Client,
    Event,
    IllegalAction,
    NoRoom,
    NotPlaying,
    Unavailable,
)
from astragal_terminal.events import describe
from tests.support.backend import BACKEND, SECRET, managed_node, post
from tests.support.client import play_move
from tests.support.http import get
from tests.support.processes import free_port
from tests.support.races import race

PAIR = [{"player": "ann", "name": "Ann", "data": {"loadout": "sword"}}, {"player": "bob", "data": "shield"}]
GIFT = {"type": "gift", "seat": 0, "coins": 5}


@pytest.fixture
async def backend(managed):
    async with AsyncBackend(managed.http, token=BACKEND) as backend:
        yield backend


@pytest.fixture
def sign_in(managed, connect):
    return lambda player, node=managed: connect(node, token=issue(SECRET, player))


async def test_seats_are_reserved_and_the_link_leads_to_the_room(managed, backend, sign_in):
    opened = await backend.create("ur", seats=[None, "bob"])
    assert opened["link"] == f"{managed.http}/r/{opened['id']}"
    joins = [await (await sign_in(player)).join(opened["id"]) for player in ("eve", "ann", "bob")]
    assert [joined["seat"] for joined in joins] == [0, None, 1]


async def test_a_start_runs_the_clock_before_anybody_comes(backend):
    room = await backend.create("ur", {"clock": {"per_move": 600}}, seats=PAIR, start=True)
    state = (await backend.get(room["link"]))["state"]
    assert [seat["name"] for seat in state["room"]["seats"]] == ["Ann", "bob"]
    assert state["clock"]["running"] == state["turn"] != []


async def test_only_the_game_and_the_backend_see_what_it_gave(managed, backend, sign_in):
    room = (await backend.create("quest", seats=PAIR, meta={"order": "unseen"}, start=True))["id"]
    ann, bob, eve = [await sign_in(player) for player in ("ann", "bob", "eve")]
    seen = [await player.join(room) for player in (ann, bob, eve)]
    assert [each["state"]["game"].get("mine") for each in seen] == [{"loadout": "sword"}, "shield", None]
    assert (await ann.act(room, GIFT))["code"] == "bad_request"
    assert await backend.act(room, {**GIFT, "note": "unseen"}) == {"seq": 2}
    with pytest.raises(IllegalAction, match="too generous"):
        await backend.act(room, {**GIFT, "coins": 1000})

    now, before = await backend.get(room), await backend.get(room, seat=1, seq=1)
    assert (now["meta"], now["state"]["game"]) == ({"order": "unseen"}, {"coins": [5, 0], "ordered": True})
    assert before["state"] == seen[1]["state"] and "differs" not in before

    await backend.finish(room, [0])
    public = json.dumps([seen[2], (await get(f"{managed.http}/api/rooms/{room}/record")).json()])
    assert not any(word in public for word in ("unseen", "sword", "shield"))
    await ann.act(room, "rematch")
    rematch = (await bob.act(room, "rematch"))["state"]["room"]["next"]
    assert (await ann.join(rematch))["state"]["game"] == {"coins": [0, 0], "ordered": False, "mine": None}
    assert (await backend.get(rematch))["meta"] is None


async def test_a_kick_frees_a_seat_and_later_resigns_it(backend, sign_in):
    room = (await backend.create("ur"))["id"]
    eve, ann, bob = [await sign_in(player) for player in ("eve", "ann", "bob")]
    await eve.join(room)
    await backend.announce(room, "Not you")
    await backend.kick(room, 0)
    assert [(await player.join(room))["seat"] for player in (eve, ann, bob)] == [None, 0, 1]
    await play_move(room, ann, bob)
    await backend.announce(room, "Nor you")
    await backend.kick(room, 1)
    await backend.announce(room, "That is all")
    record = await backend.record(room)
    assert record["room"]["result"] == {"winners": [0], "how": "resigned"}
    assert record["updates"][-1]["events"] == [{"type": "announced", "text": "That is all"}]
    verify(record)
    shown = describe(Event(record["updates"][-1]["events"][0]), record)
    assert shown.plain == "Announcement: That is all"


@pytest.mark.parametrize(("start", "winners"), [(True, [1]), (True, []), (True, [0, 1]), (False, [])])
async def test_an_adjudicated_record_passes_the_check(backend, start, winners):
    room = (await backend.create("ur", seats=PAIR, start=start))["id"]
    await backend.finish(room, winners)
    record = await backend.record(room)
    assert record["room"]["result"] == {"winners": winners, "how": "adjudicated"}
    verify(record)
    with pytest.raises(NotPlaying):
        await backend.finish(room, winners)


@pytest.mark.parametrize(
    ("route", "body", "named"),
    [
        ("", {}, "game"),
        ("", {"game": "ur", "seets": []}, "seets"),
        ("", {"game": "ur", "start": "yes"}, "start"),
        ("", {"game": "ur", "start": True, "seats": [{"player": "ann"}, None]}, "start"),
        ("", {"game": "ur", "seats": [{"player": "ann"}]}, "seats"),
        ("", {"game": "ur", "seats": [{"player": "ann"}, {"player": "ann"}]}, "seats"),
        ("", {"game": "ur", "seats": [{"player": "bot:easy"}, None]}, "player"),
        ("", {"game": "ur", "seats": [{"player": 7}, None]}, "seats[0].player"),
        ("", {"game": "ur", "options": {"first_to": "two"}}, "first_to"),
        ("", b'{"game": "ur", "meta": %b}' % (b"[" * 300 + b"]" * 300), "nested"),
        ("", b'{"game": "\\ud800"}', "JSON"),
        ("", b"[]", "object"),
        ("/actions", {"action": {"type": "resign"}}, "gift"),
        ("/actions", {"action": {"type": "gift", "seat": 0}}, "coins"),
        ("/finish", {"winners": [2]}, "winners"),
        ("/finish", b"", "winners"),
        ("/kick", {"seat": -1}, "seat"),
        ("/kick", {"seat": 2}, "seat"),
        ("/announce", {"text": " "}, "text"),
        ("/announce", {"text": "x" * 501}, "text"),
    ],
    ids=lambda given: str(given)[:40],
)
async def test_a_bad_body_gets_400_naming_the_field(managed, route, body, named):
    if route:
        opened = await post(managed, "rooms", {"game": "quest", "seats": PAIR, "start": True})
        route = f"/{opened.json()['id']}{route}"
    reply = await post(managed, f"rooms{route}", body)
    assert (reply.status, named in reply.json()["message"]) == (400, True), reply.text


@pytest.mark.parametrize("query", [{"seat": 2}, {"seq": 0}, {"seq": 2}, {"seat": "x"}])
async def test_a_view_that_never_was(backend, query):
    room = (await backend.create("quest", seats=PAIR, start=True))["id"]
    with pytest.raises(BadRequest, match=next(iter(query))):
        await backend.get(room, **query)


@pytest.mark.parametrize(
    "head",
    [b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA", b"Expect: 100-continue"],
)
async def test_a_post_keeps_its_body_whatever_its_client_offers(managed, head):
    reader, writer = await asyncio.open_connection("127.0.0.1", managed.port)
    for _ in range(2):
        token = b"Authorization: Bearer " + BACKEND.encode()
        writer.write(b"POST /api/rooms HTTP/1.1\r\n%b\r\n%b\r\nContent-Length: 13\r\n\r\n{" % (head, token))
        if b"Expect" in head:
            assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 100")
        writer.write(b'"game":"ur"}')
        assert (await reader.readuntil(b"}")).startswith(b"HTTP/1.1 201")
    writer.close()


async def test_a_repeat_gets_the_first_answer_and_another_body_422(managed, backend):
    first = await post(managed, "rooms", b'{"game": "ur", "meta": 1}', key="once")
    again = await post(managed, "rooms", b'\xef\xbb\xbf{"meta":1,\r\n"game":"ur"}', key="once")
    assert (first.status, again.status, again.body) == (201, 201, first.body)
    assert (await post(managed, "rooms", {"game": "ur"}, key="once")).status == 422

    room = first.json()["id"]
    await backend.delete(room)
    assert (await backend.create("ur", meta=1, key="deleted")) != first.json()
    assert (await post(managed, "rooms", {"game": "ur", "meta": 1}, key="once")).body == first.body
    with pytest.raises(NoRoom):
        await backend.get(room)


async def test_a_refusal_is_an_answer_too_but_a_bad_request_leaves_its_key_unused(backend, sign_in):
    room = (await backend.create("ur"))["id"]
    with pytest.raises(BadRequest):
        await backend.kick(room, 9, key=room)
    for _ in range(2):
        with pytest.raises(IllegalAction):
            await backend.kick(room, 0, key=room)
        await (await sign_in("ann")).join(room)


async def test_repeats_act_once_on_two_nodes_at_once_and_where_no_answer_was_stored(
    managed, backend, run, link
):
    other, used = run(managed_node(link.url, managed.prefix)), set()

    async def twice_on_each(path, body, key):
        requests, replies = [post(node, path, body, key=key) for node in (other, managed) * 2], []
        if key not in used:
            used.add(key)
            replies += await race(other, link, requests.pop(0), requests.pop(0), at='"receipt"')
        replies += await asyncio.gather(*requests)
        ((status, answer),) = {(r.status, r.json().get("id") or r.json().get("seq")) for r in replies}
        assert status < 300
        return answer

    async def everything():
        room = await twice_on_each("rooms", {"game": "quest", "seats": PAIR, "start": True}, "open")
        seqs = [
            await twice_on_each(f"rooms/{room}/actions", {"action": GIFT}, f"gift {n}") for n in range(12)
        ]
        return room, [*seqs, await twice_on_each(f"rooms/{room}/finish", {"winners": [0]}, "end")]

    room, seqs = await everything()
    assert seqs == list(range(2, 15))
    with redis.Redis.from_url(
        managed.redis_url
    ) as client:  # As a node leaves it that dies before it answers.
        for key in client.scan_iter(f"{managed.prefix}:*:request:*"):
            assert 0 < client.ttl(key) <= 86_400
            client.hdel(key, "status", "body")
    assert await everything() == (room, seqs)
    assert (await backend.get(room))["state"]["game"]["coins"] == [60, 0]

    room = (await backend.create("ur"))["id"]
    assert await twice_on_each(f"rooms/{room}/announce", {"text": "hi"}, "hi") == 2
    with redis.Redis.from_url(managed.redis_url) as client:
        for key in client.scan_iter(f"{managed.prefix}:*:request:*"):
            client.hdel(key, "status", "body")
    assert await twice_on_each(f"rooms/{room}/announce", {"text": "hi"}, "hi") == 2
    assert (await backend.get(room))["seq"] == 2


def test_the_plain_client_turns_to_a_node_that_answers(managed):
    dead = f"127.0.0.1:{free_port()}"
    with Backend([dead, managed.url], token=lambda: BACKEND) as backend:
        room = backend.create("ur", key="für alle")
        assert backend.create("ur", key="für alle") == room
        with pytest.raises(AstragalError) as refusal:
            backend.create("quest", key="für alle")
        assert refusal.value.code == "key_reused"
        with pytest.raises(TypeError, match="`key` must be text, not int"):
            backend.create("ur", key=7)
        for read, other in ((backend.events, backend.results), (backend.results, backend.events)):
            with pytest.raises(BadRequest, match="`cursor`"):
                read(other()["cursor"])
    with Backend(dead, token=BACKEND, patience=0) as backend, pytest.raises(Unavailable, match=dead):
        backend.get(room["id"])


async def test_a_player_s_own_key_gives_the_same_room_in_another_client(managed):
    ids = set()
    for _ in range(2):
        async with Client(managed.url, token=issue(SECRET, "ann")) as ann:
            ids.add((await ann.create("ur", key="table 1")).id)
    assert len(ids) == 1


async def test_a_closed_deployment(managed, backend, sign_in, run):
    older = (await backend.create("ur", {"listed": True}, seats=PAIR, start=True))["id"]
    flags = ("--who-creates", "backend", "--only-game", "ur", "--private-rooms", "--rate-limit", "10")
    node = run(managed_node(managed.redis_url, managed.prefix, *flags, "--address-rooms", "1"))
    ann, eve = await sign_in("ann", node), await sign_in("eve", node)
    assert [game["name"] for game in (await eve.request("games"))["games"]] == ["ur"]
    assert (await eve.request("join", room=older))["code"] == "forbidden"
    assert (await ann.join(older))["seat"] == 0
    await ann.act(older, "resign")
    refused = [await eve.request(kind, game="ur") for kind in ("create", "quickplay")]
    assert {each["code"] for each in (*refused, await ann.act(older, "rematch"))} == {"forbidden"}
    record = f"{node.http}/api/rooms/{older}/record"
    assert [(await get(record, token=each)).status for each in (None, eve.token, ann.token)] == [
        401,
        403,
        200,
    ]
    assert (await get(f"{node.http}/api/rooms?status=finished")).json()["rooms"] == []

    async with AsyncBackend(node.http, token=BACKEND) as unlimited:
        assert len({(await unlimited.create("ur"))["id"] for _ in range(30)}) == 30
