"""Ratings, gear, players' lists, events and the archive, as any release stored them, must open and go on."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from astragal_client import AsyncBackend
from tests.stored.capture import load
from tests.stored.capture_services import PLAYERS, RATED, answers, flags
from tests.stored.test_formats import holds
from tests.support.backend import BACKEND
from tests.support.redis_servers import RedisServer
from tests.support.waiting import eventually

FIXTURES = sorted(Path(__file__).parent.glob("services-*.json"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
async def test_a_backend_is_told_the_same_and_goes_on(run, start_node, tmp_path, path):
    stored, redis, database = json.loads(path.read_text()), run(RedisServer()), tmp_path / "archive.db"
    load(run(redis.client()), stored["redis"])
    with contextlib.closing(sqlite3.connect(database)) as archive:
        archive.executescript("\n".join(stored["archive"]))
    node, rooms = start_node(*flags(database), redis_url=redis.url, prefix="astragal"), stored["rooms"]

    async with AsyncBackend(node.http, token=BACKEND) as backend:
        now = await answers(backend, rooms)
        for name, then in stored["answers"].items():
            assert holds(now[name], then), name

        again = await backend.create("ur", RATED, seats=PLAYERS, start=True, meta=[7], key="match")
        assert again["id"] == rooms["archived"]
        await backend.grant("ann", "ur", money=30, rep=5, key="gift")
        await backend.finish(rooms["with kits"])

        async def kit_at_home():
            gear = await backend.gear("ann", "ur")
            return gear["lent_to"] is None and gear["kit"]

        assert (await eventually(kit_at_home))["money"] == 30
