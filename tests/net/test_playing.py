from tests.support.client import play_to_the_end, start_ur


async def test_a_match_across_two_nodes_is_one_history_for_everyone(start_node, connect):
    first, second = start_node(), start_node()
    ann, bob, eve = await connect(first, "Ann"), await connect(second, "Bob"), await connect(second, "Eve")
    room = await start_ur(ann, bob, first_to=2, rules={"pieces": 2})
    watching = await eve.join(room)
    result = await play_to_the_end(room, ann, bob, eve)

    assert watching["seat"] is None
    assert ann.state[room] == bob.state[room] == eve.state[room]
    histories = [
        [(u["seq"], u["version"], u["events"]) for u in c.received("update")] for c in (ann, bob, eve)
    ]
    assert histories[0][1:] == histories[1] == histories[2]
    assert [seq for seq, _, _ in histories[0]] == list(range(2, ann.seq[room] + 1))
    victory, defeat, finished = histories[0][-1][2][-3:]
    assert (victory["type"], victory["seat"], victory["score"]) == ("victory", result["winners"][0], 2)
    assert (defeat["type"], defeat["seat"]) == ("defeat", 1 - result["winners"][0])
    assert finished["type"] == "finished"
