"""Whatever changes a room is a command, and the history keeps each so that it can be played again."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache, reduce
from operator import or_
from typing import TYPE_CHECKING, Self

import msgspec

import astragal.room
from astragal.game import _snake_case
from astragal.room.state import Loan

if TYPE_CHECKING:
    from astragal.room.draft import Draft


class Command(msgspec.Struct, tag=_snake_case, omit_defaults=True, kw_only=True, gc=False):
    """Its name and fields are stored data. Given the same room and time, it must do the same."""

    loans: Mapping[str, Loan] | None = None
    """The kept gear of those whom it seats. The node adds them."""

    def __call__(self, draft: "Draft") -> None:
        raise NotImplementedError

    def recorded(self) -> Self:
        """Without what playing it again does not need."""
        return self

    def public(self) -> Self | None:
        """What a record may show of it, once that shows commands at all."""
        return self


def decode_command(data: bytes) -> Command:
    return _decoder().decode(data)


@cache
def _decoder() -> msgspec.json.Decoder[Command]:
    for module in pkgutil.iter_modules(astragal.room.__path__, "astragal.room."):  # Which define them all.
        importlib.import_module(module.name)
    return msgspec.json.Decoder(reduce(or_, Command.__subclasses__()))
