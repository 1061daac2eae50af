import asyncio

from astragal.api.ws.trickle import Trickle
from tests.support.client import play_to_the_end, start_ur


async def test_a_crowd_gets_every_update_in_order_and_its_replies_in_their_place(server, connect):
    ann, bob = await connect(server), await connect(server)
    room = await start_ur(ann, bob, rules={"pieces": 2})
    crowd = [await connect(server) for _ in range(40)]
    for spectator in crowd:
        await spectator.join(room)

    async def keep_joining():
        while ann.state[room]["room"]["status"] != "finished":
            await crowd[0].join(room)

    await asyncio.gather(play_to_the_end(room, ann, bob), keep_joining())
    last = max(ann.seq[room], bob.seq[room])
    for spectator in crowd:
        await spectator.until(lambda spectator=spectator: spectator.seq[room] == last)
        seqs = [frame["seq"] for frame in spectator.frames if "seq" in frame]
        assert seqs == sorted(seqs)
        updates = [frame["seq"] for frame in spectator.frames if frame["type"] == "update"]
        assert updates == list(range(3, last + 1))


async def test_other_work_is_done_between_the_writes_to_a_crowd(monkeypatch):
    done = []
    trickle = Trickle(done.append)
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: len(done) / 10_000)})
    monkeypatch.setattr("astragal.api.ws.trickle.time", clock)
    for number in range(100):
        trickle.add(number)
    progress = []
    while len(done) < 100:
        await asyncio.sleep(0)
        progress.append(len(done))
    assert done == list(range(100))
    assert len(progress) >= 9
