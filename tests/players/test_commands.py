import asyncio
import json

from click.testing import CliRunner

from astragal.cli import main
from astragal.services.players.scrubbing import NAME
from tests.players.test_my_rooms import lists
from tests.support.client import start_ur


async def test_an_operator_does_what_a_backend_can(nodes, sign_in, connect):
    ann, bob = await sign_in(nodes[0], "Ann"), await sign_in(nodes[1], "Bob")

    async def players(command, *flags, player=ann.player, status=0):
        where = ["--redis-url", nodes[0].redis_url, "--prefix", nodes[0].prefix]
        result = await asyncio.to_thread(
            CliRunner().invoke, main, ["players", command, player, *flags, *where]
        )
        assert result.exit_code == status, result.output
        return result.output

    room = await start_ur(ann, bob)
    await lists(ann, room)
    assert (await players("rooms")).split() == [room, "ur", "playing", "Ann,", "Bob"]
    await players("mute", "--reason", "spam")
    shown = json.loads(await players("show"))
    assert (shown["name"], shown["ban"], shown["mute"]["reason"]) == ("Ann", None, "spam")
    assert "spam" in (await ann.act(room, {"type": "chat", "text": "hi"}))["message"]
    await players("unmute")
    await ann.ask("act", room=room, action={"type": "chat", "text": "hi"})
    await ann.act(room, "resign")
    await players("ban", "--seconds", "600")
    assert await ann.wait_closed() == 1008
    await players("unban")
    await connect(nodes[0], token=ann.token)
    await players("erase")
    assert (await bob.wait_frame("joined", reset=True))["state"]["room"]["seats"][0]["name"] == NAME
    assert await players("rooms", "--status", "finished") == ""
    assert "`player`" in await players("ban", player="x" * 129, status=1)
