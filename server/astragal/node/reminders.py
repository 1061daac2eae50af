"""The `turn` event of a player who was in the room when their turn began, and has left without playing.

A change of presence has the room looked at a little later, by any node. That needs no game's code.
"""

from astragal.node.context import Context
from astragal.node.presence import StoredPresence
from astragal.redis.errors import Damaged
from astragal.room.effects import as_stored
from astragal.room.events import of_turn, turns_told
from astragal.room.state import State, StoredConfig
from astragal.store.keys import RoomKeys
from astragal.store.rooms import Stored

_WATCH_PAUSE = 60.0


async def remind(
    context: Context, keys: RoomKeys, stored: Stored, config: StoredConfig, state: State
) -> None:
    indexes, now, seating = context.store.indexes, context.heartbeat.now(), state.seating
    (card,) = await indexes.cards([keys])
    try:
        present = StoredPresence(card.presence).total(context.heartbeat).players
    except (ValueError, TypeError, AttributeError) as error:
        raise Damaged("the room's presence cannot be read") from error
    people = {number: seat.player for number in seating.people() if (seat := seating.seats[number])}
    # Where anyone may act at any time, the game waits for nobody.
    awaited = {people[number]: number for number in state.seats_to_act() if state.turn and number in people}
    events = [of_turn(config, state, seat, who, now) for who, seat in awaited.items() if who not in present]
    turns = [
        (*told, event)
        for told, event in zip(turns_told(state, events).items(), as_stored(events), strict=True)
    ]
    # If one who thinks alone loses their node, nobody is there to notice.
    thinks_alone = len(events) < len(awaited) and not {*people.values()} <= {*present}
    look_at = min(stored.expiry, now + _WATCH_PAUSE) if thinks_alone else stored.expiry
    await indexes.remind(keys, stored.version, card.presence, turns, look_at)
