"""A backend's view of the whole deployment."""

from typing import Any, Literal, NotRequired, TypedDict

import orjson

from astragal.api.http.reading import RoomsQuery, Seat
from astragal.api.http.route import Call, Routes
from astragal.api.load import NodeLoad
from astragal.node import listing
from astragal.node.relay import Failure

routes = Routes()


class AnyRoom(TypedDict):
    """A room's `room` section, and more. One that cannot be read has little but its id."""

    id: str
    game: str
    status: Literal["waiting", "playing", "finished", "unreadable"]
    seats: list[Seat | None]
    seq: NotRequired[int]
    at: NotRequired[float]
    meta: NotRequired[Any]


class EveryRoom(TypedDict):
    rooms: list[AnyRoom]
    cursor: str | None


class Consumer(TypedDict):
    name: str
    lag: float
    set_aside: int
    latest: list[Failure]
    last_failure: Failure | None


class Status(TypedDict):
    nodes: list[NodeLoad]
    consumers: list[Consumer]


@routes.add("GET", "/api/admin/rooms", "backend", answer=EveryRoom)
async def every_room(call: Call, query: RoomsQuery) -> dict[str, Any]:
    """A page of every room, listed or not. A page may be empty before the last, whose cursor is null."""
    return await listing.page(call.gateway.node.context, query.game, query.status, query.cursor)


@routes.add("GET", "/api/admin/status", "backend", answer=Status)
async def status(call: Call) -> dict[str, Any]:
    """The nodes and their load, and how far behind each consumer of events is."""
    node = call.gateway.node
    loads = await node.context.store.nodes.loads()
    nodes = [{"id": node_id, **orjson.loads(load)} for node_id, load in sorted(loads.items())]
    lags: dict[str, float] = {}
    failures: list[dict[str, Any]] = []
    for each in nodes:  # Nodes need not have the same consumers, and an operator's command runs none.
        for name, lag in each.pop("lags", {}).items():
            lags[name] = max(lags.get(name, 0), lag)
        failures += each.pop("failures", {}).values()
    last = {failure["consumer"]: failure for failure in sorted(failures, key=lambda failure: failure["at"])}
    consumers = [{**each, "last_failure": last.get(each["name"])} for each in await node.relay.status(lags)]
    return {"nodes": nodes, "consumers": consumers}
