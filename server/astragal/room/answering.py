"""The commands with which nodes carry out a game's requests. Each passes over a request that has gone."""

from collections.abc import Callable, Collection
from copy import deepcopy

from msgspec.structs import replace

from astragal.room import asking
from astragal.room.clock import rounded
from astragal.room.commands import Command
from astragal.room.draft import Draft
from astragal.room.state import Reply, Request, Result

LEASE = 8.0
"""How long other nodes leave a request to the one that took it, or that last said it was still at work."""
_FIRST_RETRY, _FIRST_LOOK, _LONGEST_WAIT = 1.0, 60.0, 3600.0


class _Private:
    __slots__ = ()

    def public(self) -> None:
        """A call's key and its answer are secret, and so may be a room's id."""


class TakeRequests(_Private, Command):
    """A node sets to work, and the room's timer is put off until that should be over."""

    ids: tuple[str, ...]

    def __call__(self, draft: Draft) -> None:
        _change(draft, self.ids, lambda each: replace(_put_off(draft, each), tries=each.tries + 1))


class RenewLease(_Private, Command):
    id: str

    def __call__(self, draft: Draft) -> None:
        _change(draft, [self.id], lambda each: _put_off(draft, each))


class NoteOpened(_Private, Command):
    """These rooms exist, and so are never created again."""

    ids: tuple[str, ...]

    def __call__(self, draft: Draft) -> None:
        def opened(request: Request) -> Request:
            request = replace(request, opened=True, tries=0)
            return request if request.ending else _put_off(draft, request)

        _change(draft, self.ids, opened)
        if draft.finished:
            draft.state.requests = asking.left_at_the_end(draft.state)


class Answer(_Private, Command):
    """It counts once, because it removes the request."""

    id: str
    reply: Reply
    keep: bool = False
    """Store it for a later try, because the game has failed to take it."""

    def __call__(self, draft: Draft) -> None:
        state, reply = draft.state, self.reply
        if self.keep or state.seating.paused:
            kept = {"reply": reply, "tries": 0, "due": rounded(draft.now + _FIRST_RETRY)}
            _change(draft, [self.id], lambda each: replace(each, **kept))
            return
        for name in [name for name, request in state.requests.items() if request.id == self.id]:
            draft.sender = state.requests[name].payer
            state.requests = {other: request for other, request in state.requests.items() if other != name}
            if not draft.finished:
                assert draft.game is not None
                draft.call_game(draft.game.on_result, name, deepcopy(reply.value), reply.error)


class EndForParent(Command):
    """For a room that its parent has asked to end."""

    result: Result

    def __call__(self, draft: Draft) -> None:
        draft.finish(self.result.winners, self.result.how)


def _put_off(draft: Draft, request: Request) -> Request:
    if request.reply or (request.opened and not request.ending):
        first = _FIRST_RETRY if request.reply else _FIRST_LOOK
        wait = min(first * 2 ** min(request.tries, 12), _LONGEST_WAIT)
    else:
        wait = LEASE
    return replace(request, due=rounded(draft.now + wait))


def _change(draft: Draft, ids: Collection[str], change: Callable[[Request], Request]) -> None:
    requests = draft.state.requests.items()
    draft.state.requests = {name: change(each) if each.id in ids else each for name, each in requests}
