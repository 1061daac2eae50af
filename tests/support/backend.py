"""A node with a secret, and a backend's requests to it."""

import json
from pathlib import Path

from astragal.api.tokens import issue
from tests.support.http import get
from tests.support.nodes import Node

SECRET = "0123456789abcdef" * 4
BACKEND = issue(SECRET, "backend", manage=True)
QUEST = f"{Path(__file__).parents[1] / 'e2e/games/managed.py'}:Quest"


def managed_node(redis_url, prefix, *flags):
    return Node("--game", QUEST, *flags, redis_url=redis_url, prefix=prefix, env={"ASTRAGAL_SECRET": SECRET})


async def post(node, path, body, key=None):
    body = body if isinstance(body, bytes) else json.dumps(body)
    headers = {"Idempotency-Key": key} if key else {}
    return await get(f"{node.http}/api/{path}", method="POST", token=BACKEND, body=body, headers=headers)
