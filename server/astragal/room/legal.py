"""What a seat may play, in a game that lists it."""

from astragal.game import Action
from astragal.room.draft import Draft
from astragal.room.errors import GAME_ERRORS, GameFault


def legal_actions(draft: Draft, seat: int) -> list[Action]:
    """What the game lists, less the moves that are out of turn."""
    definition, was_read_only = draft.config.definition, draft.read_only
    draft.read_only = True
    try:
        listed = list(definition.hooks["legal_actions"](draft.game, draft, seat))
    except GAME_ERRORS as error:
        raise GameFault.raised(definition.name, "legal_actions", error) from error
    finally:
        draft.read_only = was_read_only
    if not set(map(type, listed)).issubset(definition.game.actions):
        raise GameFault(definition.name, "legal_actions() must give instances of its `actions`")
    return listed if seat in draft.turn else [action for action in listed if action.anytime]


def bot_choices(draft: Draft, seat: int) -> list[Action]:
    """Our bots act only in turn, and ask for no takeback or the like while they have a move."""
    listed = legal_actions(draft, seat)
    return [action for action in listed if not action.anytime] or listed


def due_bots(draft: Draft) -> list[int]:
    """The bots that are to act. One of ours waits until it has something to play."""
    seats, definition = draft.seats, draft.config.definition
    return [
        seat
        for seat in draft.state.turn or draft.turn
        if (level := seats[seat].bot)
        and (not definition.is_our_level(level, draft.options) or legal_actions(draft, seat))
    ]
