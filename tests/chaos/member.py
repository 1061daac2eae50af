"""A player or spectator in one room of Ur after another, who notes in its ledger all that they are told."""

import asyncio
import contextlib
import math

from tests.chaos.caller import SETBACKS, Caller
from tests.chaos.ledger import Ledger

# Chat out of turn races with the opponent's move, often through another node.
_CHAT_SHARE = 0.08
_AFTER_A_REWIND = ("not_your_turn", "not_playing", "illegal_action", "stale")


class Member(Caller):
    def __init__(self, urls, rng, counts, token=None):
        super().__init__(urls, rng, counts, token)
        self._begin(None)

    async def create(self, options, may_rewind):
        """Open a room of Ur, and return its ledger."""
        joined = await self.insist({"type": "create", "game": "ur", "options": options, "key": self.fresh()})
        self._begin(Ledger(joined["room"], may_rewind=may_rewind))
        self._enter(joined)
        return self._ledger

    async def attend(self, ledger, role, moves=math.inf):
        """Play or watch until the room has finished. After so many `moves` of their own, a player resigns."""
        if ledger is not self._ledger:
            self._begin(ledger)
        self._moves_left = moves
        await self._reach_the_end(role)
        # A failover may yet lose an ending that is not confirmed, and one who has left is not reset.
        ending = None
        while ledger.may_rewind and (ledger.unanswered or ending != self._version):
            while ledger.unanswered:
                await asyncio.sleep(0.05)
            ending, self._inside = self._version, False
            await self._reach_the_end(role)
        ledger.endings.append((self._state["room"], self._state["game"]))
        self._begin(None)
        await self._leave(ledger.room)

    def hang_up(self):
        super().hang_up()
        self._inside = False

    def _begin(self, ledger):
        self._ledger = ledger
        self._inside = False
        self._seq, self._version, self._seat, self._state = 0, None, None, {}
        self._action = None

    async def _reach_the_end(self, role):
        while self._action or not self._inside or self._state["room"]["status"] != "finished":
            try:
                if not self._inside:
                    await self._join(role)
                elif self._action or self._choose():
                    await self._act()
                else:
                    await self._read()
            except SETBACKS as setback:
                await self._recover(setback)

    async def _join(self, role):
        request = {"type": "join", "room": self._ledger.room, "as": role, "since": self._seq}
        joined = await self._ask(request | ({"version": self._version} if self._version else {}))
        if not joined.get("reset"):
            for update in joined["updates"]:
                self._hear(update)
            if self._seq != joined["seq"]:
                raise self._ledger.broken(f"a member was resumed up to update {self._seq} of {joined['seq']}")
        self._enter(joined)

    def _enter(self, joined):
        if joined.get("reset"):
            self._ledger.rewind(self._seq)
        self._ledger.commitment = self._ledger.commitment or joined["state"]["room"]["commitment"]
        self._inside, self._seq, self._version = True, joined["seq"], joined["version"]
        self._seat, self._state = joined["seat"], joined["state"]

    async def _leave(self, room):
        # Some move on, or a restarted node would stay empty.
        if self._rng.random() < 0.5:
            with contextlib.suppress(*SETBACKS):
                await self._ask({"type": "leave", "room": room})
                return
        self.hang_up()

    def _choose(self):
        game = self._state["game"]
        if self._seat is None or game is None:
            return None
        if game["turn"] == self._seat:
            action = self._take_turn(game)
        elif self._rng.random() < _CHAT_SHARE:
            action = {"type": "chat", "text": self.fresh()}
        else:
            return None
        self._action = self.act(self._ledger.room, action) | {"seen": self._seq}
        self._ledger.unanswered += 1
        return self._action

    def _take_turn(self, game):
        shop = self._state["gear"][self._seat]["shop"] if self._state.get("gear") else []
        if kinds := [offer["kind"] for offer in shop if offer["can_buy"]]:
            return {"type": "buy", "kind": self._rng.choice(kinds)}
        self._moves_left -= 1
        if self._moves_left < 0:
            return {"type": "resign"}
        return {"type": "move", "from": self._rng.choice(game["moves"])["from"]}

    async def _act(self):
        reply = await self._ask(self._action, _AFTER_A_REWIND)
        if reply["type"] != "error":
            if reply["seq"] > self._seq:
                raise self._ledger.broken(f"update {reply['seq']} was confirmed to a member who never got it")
            action = self._action["action"]
            self._ledger.confirmed[self._action["entropy"]] = (reply["seq"], action)
            self._counts[f"{action['type']}s"] += 1
            self._counts["duplicates"] += "duplicate" in reply
        elif not self._ledger.rewound:
            raise self._ledger.broken(f"{self._action} was refused: {reply}")
        self._ledger.unanswered -= 1
        self._action = None

    async def _read(self):
        frame = await super()._read()
        if self._inside and frame.get("room") == self._ledger.room:
            if frame["type"] == "update":
                self._hear(frame)
                self._version = frame["version"]
                self._state |= frame["state"]
            elif frame.get("reset"):
                self._enter(frame)
            elif frame["type"] not in ("presence", "notice"):
                raise self._ledger.broken(f"a member was pushed `{frame['type']}` after update {self._seq}")
        return frame

    def _hear(self, update):
        self._ledger.tell(self._seq, update["seq"], update["events"])
        self._seq = update["seq"]
        self._counts["deliveries"] += 1
