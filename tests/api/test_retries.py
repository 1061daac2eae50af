from tests.support.client import play_move, start_ur


def chat(text="hi"):
    return {"type": "chat", "text": text}


async def test_a_repeated_key_is_a_duplicate_on_any_node_before_any_other_rule(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob = await connect(first), await connect(first)
    room = await start_ur(ann, bob, first="light")
    original = await ann.act(room, "resign", key="k")
    elsewhere = await connect(second, token=ann.token)
    for client, action in ((ann, "resign"), (elsewhere, "no_such_action")):
        repeat = await client.act(room, action, key="k")
        assert (repeat["type"], repeat["duplicate"], repeat["seq"]) == ("ok", True, original["seq"])
    assert (await bob.act(room, chat(), key="k"))["type"] == "update"


async def test_a_retry_whose_key_may_have_been_forgotten_is_stale(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    seen = ann.seq[room]
    for number in range(8):
        await ann.act(room, chat(), key=f"k{number}", seen=ann.seq[room])
    assert (await ann.act(room, chat(), key="k0", seen=seen))["duplicate"]
    await ann.act(room, chat(), key="k8", seen=ann.seq[room])
    assert (await ann.act(room, chat(), key="k0", seen=seen))["code"] == "stale"
    assert (await ann.act(room, chat(), key="new", seen=seen + 1))["type"] == "update"


async def test_keys_that_look_alike_are_told_apart(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    for keys in (["a b", "a", "b", "a%20b", "a%2520b", "", " ", "#"], ["x 9 #y", "y", "x", "9", "11", "\n"]):
        updates = [await ann.act(room, chat(), key=key) for key in keys]
        assert [update["type"] for update in updates] == ["update"] * len(keys)
        repeats = [await ann.act(room, chat(), key=key) for key in keys]
        assert [(repeat["type"], repeat["seq"]) for repeat in repeats] == [("ok", u["seq"]) for u in updates]


async def test_a_refused_request_leaves_its_key_and_entropy_unused(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    assert (await ann.act(room, chat(""), key="k", entropy="lost"))["code"] == "bad_request"
    update = await ann.act(room, chat(), key="k")
    assert (update["seq"], [event["type"] for event in update["events"]]) == (3, ["chat"])


async def test_a_repeated_create_gives_the_same_room_to_that_player_alone(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob = await connect(first), await connect(second)
    elsewhere = await connect(second, token=ann.token)
    room = await ann.create(key="k")
    assert await ann.create(key="k") == await elsewhere.create(key="k") == room
    assert (elsewhere.seq[room], elsewhere.seat(room)) == (1, 0)
    assert await bob.create(key="k") != room


async def test_resuming_gives_exactly_what_was_missed(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    last_seen, *missed = [await play_move(room, ann, bob) for _ in range(5)]
    back = await connect(server, token=ann.token)
    joined = await back.join(room, since=last_seen["seq"], version=last_seen["version"])
    assert joined["updates"] == [{"seq": update["seq"], "events": update["events"]} for update in missed]
    assert joined["state"] == ann.state[room]
    assert (await back.join(room, since=joined["seq"], version=joined["version"]))["updates"] == []


async def test_resuming_from_a_point_that_is_not_in_the_history_resets(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob)
    for point in ({"since": 1, "version": "other"}, {"since": 2, "version": "other"}, {"since": 3}):
        joined = await ann.join(room, **point)
        assert joined["reset"] is True
        assert "updates" not in joined


async def test_resuming_from_far_back_gives_the_newest_thousand(server, connect):
    ann = await connect(server)
    created = await ann.ask("create", game="ur")
    for _ in range(1005):
        await ann.act(created["room"], chat())
    joined = await ann.join(created["room"], since=1, version=created["version"])
    assert joined["truncated"] is True
    assert [update["seq"] for update in joined["updates"]] == list(range(7, 1007))
