"""One action of a bot: wait for a place, think, and play if the game is still the same."""

from astragal.node.bots import BotPool
from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room.bots import BotMove, StartClock
from astragal.room.config import Config
from astragal.room.errors import GameFault
from astragal.room.room import Room
from astragal.room.state import State
from astragal.room.thinking import question


async def play_for_bot(context: Context, pool: BotPool, live: LiveRoom, config: Config) -> None:
    """Raises Refused if the bot fails, and its clock is then running. Keep `live` open meanwhile."""
    async with pool.queue.place(config.origin, config.host):
        # The wait may have been long, so this is the latest copy, and another node may have moved already.
        room, heartbeat = live.cache.room, context.heartbeat
        if room is None or room.state.bot_due is None or room.state.bot_due > heartbeat.now():
            return
        basis, alone = room.state, len(heartbeat.live_nodes) == 1
        if not (alone or await context.store.rooms.claim_thinking(live.keys, live.cache.version)):
            return
        asked = question(room)
        thought = await pool.think(config.game, asked)

    start = StartClock(asked.seat, thought.seconds)

    def start_clock(latest: Room) -> StartClock | None:
        return start if _is_same(latest.state, basis) and start.is_needed(latest.state) else None

    async with live.queue:
        try:
            if thought.action is None:
                raise GameFault(config.game, thought.error) from RuntimeError(thought.traceback)
            move = BotMove(asked.seat, thought.action, thought.seconds)
            if thought.seconds >= asked.left:
                await live.play(start_clock)
            else:
                await live.play(lambda latest: move if _is_same(latest.state, basis) else None)
        except Refused as refusal:
            if not isinstance(refusal, Unavailable):
                await live.play(start_clock)
            raise


def _is_same(state: State, basis: State) -> bool:
    same_seats = state.seating.seats == basis.seating.seats  # Or a person has reclaimed theirs.
    return same_seats and (state.game, state.gear, state.bot_due) == (basis.game, basis.gear, basis.bot_due)
