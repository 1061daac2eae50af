"""A backend's view of players' kept gear."""

import json
from urllib.parse import quote

from astragal.api.tokens import issue
from astragal.store.keys import Keys
from tests.e2e.games import serving
from tests.e2e.games.shop import Shop
from tests.support.backend import BACKEND, SECRET, post
from tests.support.http import get
from tests.support.nodes import Node

KEPT = {"kept_gear": True}


def shop_node(redis_url, prefix, *flags):
    env = {"ASTRAGAL_SECRET": SECRET}
    return Node(*serving(Shop), *flags, redis_url=redis_url, prefix=prefix, env=env)


def token_of(player):
    return issue(SECRET, player)


def path(player, game="shop"):
    return f"players/{quote(player, safe='')}/gear/{game}"


async def gear(node, player, game="shop"):
    response = await get(f"{node.http}/api/{path(player, game)}", token=BACKEND)
    assert response.status == 200, response.text
    return response.json()


async def purse(node, player, game="shop"):
    """The money, and the room that has it."""
    shown = await gear(node, player, game)
    return shown["kit"]["money"], shown["lent_to"]


async def grant(node, player, game="shop", key=None, **amounts):
    response = await post(node, f"{path(player, game)}/grants", amounts, key)
    assert response.status == 200, response.text


async def do(client, room, *actions):
    for action in actions:
        reply = await client.act(room, action)
        assert reply["type"] == "update", reply


def buy(kind):
    return {"type": "buy", "kind": kind}


def stored_for(redis, prefix, player, game="shop"):
    """What Redis holds. Asking a node would itself fetch the kit back."""
    return json.loads(redis.hget(Keys(prefix).of_player(player, "gear")[1], game) or "{}")
