"""Who a connection is: a guest that we made, or a player whose token an application signed."""

import secrets
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jwt

from astragal.config import Settings
from astragal.refusal import Refused
from astragal.room.creating import BOT_PREFIX

GUEST_PREFIX = "guest:"
_ALGORITHM = "HS256"
_LONGEST_PLAYER_ID = 128
SHORTEST_SOUND_SECRET = 32


class Identity(NamedTuple):
    player: str
    name: str
    token: str


def issue(
    secret: str, player: str, name: str | None = None, expires_in: float | None = None, admin: bool = False
) -> str:
    """Raises ValueError for an id that no node would accept."""
    if fault := _fault_in_player_id(player):
        raise ValueError(f"the player id {fault}")
    claims: dict[str, Any] = {"sub": player}
    if name is not None:
        claims["name"] = name
    if expires_in is not None:
        claims["exp"] = round(time.time() + expires_in)
    if admin:
        claims["admin"] = True
    return jwt.encode(claims, _key(secret), _ALGORITHM)


class Tokens:
    def __init__(self, settings: Settings, shared_secret: Callable[[], str]) -> None:
        self._settings = settings
        self._shared_secret = shared_secret

    def identify(self, token: str | None, name: str | None) -> Identity:
        if name is not None:
            name = name.strip()
            if len(name) > self._settings.max_name:
                raise Refused("bad_request", f"`name` may have at most {self._settings.max_name} characters")
        claims = {"sub": GUEST_PREFIX + secrets.token_hex(8)} if token is None else self.verify(token)
        player, signed_name = claims["sub"], claims.get("name")
        if not player.startswith(GUEST_PREFIX):
            assert token is not None
            return Identity(player, (signed_name or name or player)[: self._settings.max_name], token)
        if not self._settings.guests:
            raise Refused(
                "unauthorized", "this server takes no guests: `token` must come from its application"
            )
        name = name or signed_name or f"Guest {player[-4:]}"
        # Signed afresh each time, so that guests who come back outlast a change of secret.
        token = jwt.encode({**claims, "name": name}, _key(self._secrets()[0]), _ALGORITHM)
        return Identity(player, name[: self._settings.max_name], token)

    def verify(self, token: str) -> dict[str, Any]:
        for secret in self._secrets():
            try:
                # The application's clock may be ahead of ours, and its tokens may name an audience.
                options: Any = {"require": ["sub"], "verify_iat": False, "verify_aud": False}
                claims = jwt.decode(token, _key(secret), [_ALGORITHM], options)
            except jwt.InvalidSignatureError:
                continue
            except jwt.ExpiredSignatureError:
                raise Refused("unauthorized", "the `token` has expired") from None
            except (jwt.InvalidTokenError, ValueError, TypeError, OverflowError, RecursionError):
                raise Refused(
                    "unauthorized", "the `token` is not a valid HS256 JWT with text as `sub`"
                ) from None
            if fault := _fault_in_player_id(claims["sub"]):
                raise Refused("unauthorized", f"the token's `sub` {fault}")
            if claims.get("name") is not None and not _is_text(claims["name"]):
                raise Refused("unauthorized", "the token's `name` is not text")
            return claims
        raise Refused("unauthorized", "the `token` was not signed with this server's secret")

    def _secrets(self) -> Sequence[str]:
        return self._settings.secrets or (self._shared_secret(),)


def _key(secret: str) -> bytes:
    """HMAC pads a key with zeros anyway. Doing it first spares a warning from PyJWT for every token."""
    return secret.encode().ljust(SHORTEST_SOUND_SECRET, b"\0")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.encode(errors="replace").decode() == value


def _fault_in_player_id(player: str) -> str | None:
    if not _is_text(player) or not 0 < len(player) <= _LONGEST_PLAYER_ID:
        return f"must be text of 1 to {_LONGEST_PLAYER_ID} characters"
    return f"may not start with {BOT_PREFIX!r}" if player.startswith(BOT_PREFIX) else None
