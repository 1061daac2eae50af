"""A Redis that fills up."""

import pytest

from tests.faults.test_redis_urls import add_documented_user
from tests.support.client import play_move, start_ur
from tests.support.http import get
from tests.support.play import readiness_becomes
from tests.support.redis_servers import Cluster, RedisServer
from tests.support.waiting import eventually


@pytest.mark.parametrize("kind", [RedisServer, Cluster])
async def test_new_rooms_are_refused_first_and_a_full_redis_is_not_ready(run, start_node, connect, kind):
    setup = run(kind())
    servers = getattr(setup, "masters", [setup])
    url, *_ = map(add_documented_user, getattr(setup, "servers", servers))
    node = start_node(redis_url=url, prefix="astragal")
    light, dark = await connect(node), await connect(node)
    playing, finished = await start_ur(light, dark), await start_ur(light, dark)
    await light.act(finished, "resign")
    filled = setup.owner_of("ballast") if kind is Cluster else setup
    filled.call("SETRANGE", "ballast", 40_000_000, "x")
    used = filled.call("INFO", "memory")["used_memory"]

    filled.call("CONFIG", "SET", "maxmemory", int(used * 1.05))
    await eventually(lambda: "new rooms are refused" in node.log())
    for reply in (
        await light.request("create", game="ur"),
        await light.request("quickplay", game="ur"),
        await light.act(finished, "rematch"),
    ):
        assert (reply["code"], reply["reason"]) == ("unavailable", "full")
    await play_move(playing, light, dark)
    assert (await get(f"{node.http}/readyz")).status == 200

    filled.call("CONFIG", "SET", "maxmemory", used // 2)
    await readiness_becomes(node, 503)

    filled.call("DEL", "ballast")
    await readiness_becomes(node, 200)
    await eventually(lambda: "new rooms are accepted" in node.log())
    await light.create()
