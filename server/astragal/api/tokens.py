"""Who a connection is: a guest that we made, or a player whose token an application or an issuer signed."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jwt

from astragal.api.issuer import Issuer
from astragal.config import Settings
from astragal.names import clean_name
from astragal.refusal import Refused
from astragal.room.state import BOT_PREFIX

GUEST_PREFIX = "guest:"
_ALGORITHM = "HS256"
_ISSUERS_ALGORITHMS = ("RS256", "ES256")
_LONGEST_PLAYER_ID = 128
_CLOCK_SKEW = 60
"""Seconds by which an application's clock may be ahead of ours."""
SHORTEST_SOUND_SECRET = 32
_EXPIRED = "the `token` has expired"


class Identity(NamedTuple):
    player: str
    name: str
    token: str


def issue(
    secret: str,
    player: str,
    name: str | None = None,
    expires_in: float | None = None,
    admin: bool = False,
    manage: bool = False,
) -> str:
    """Raises ValueError for an id that no node would accept."""
    if fault := fault_in_player_id(player):
        raise ValueError(f"the player id {fault}")
    claims: dict[str, Any] = {"sub": player}
    if name is not None:
        claims["name"] = name
    if expires_in is not None:
        claims["exp"] = round(time.time() + expires_in)
    if admin:
        claims["admin"] = True
    if manage:
        claims["manage"] = True
    return jwt.encode(claims, _key(secret), _ALGORITHM)


class Tokens:
    def __init__(self, settings: Settings, shared_secret: Callable[[], str]) -> None:
        self._settings = settings
        self._shared_secret = shared_secret
        self.issuer = Issuer(settings.jwks_url) if settings.jwks_url else None

    async def identify(self, token: str | None, name: str | None) -> Identity:
        if name is not None and len(name.strip()) > self._settings.max_name:
            raise Refused("bad_request", f"`name` may have at most {self._settings.max_name} characters")
        claims = {"sub": GUEST_PREFIX + secrets.token_hex(8)} if token is None else await self.claims(token)
        player, signed_name = claims["sub"], claims.get("name")
        if not player.startswith(GUEST_PREFIX) or claims.get("adopted") is True:
            assert token is not None
            return Identity(player, self.first_visible(signed_name, name, player), token)
        if not self._settings.guests:
            raise Refused(
                "unauthorized", "this server takes no guests: `token` must come from its application"
            )
        name = self.first_visible(name, signed_name, f"Guest {player[-4:]}")
        kept = {claim: value for claim, value in claims.items() if claim not in ("manage", "adopted")}
        kept["name"] = name
        # Signed afresh while there are two secrets, so that guests who come back outlast the change.
        if token is None or kept != claims or len(self._secrets()) > 1:
            token = jwt.encode(kept, _key(self._secrets()[0]), _ALGORITHM)
        return Identity(player, name, token)

    async def claims(self, token: str) -> dict[str, Any]:
        """Those of a token of ours, or of the issuer's."""
        with _refusing(token):
            header = jwt.get_unverified_header(token) if self.issuer else {}
        if self.issuer and header.get("alg") in _ISSUERS_ALGORITHMS:
            return self._issuers_claims(token, await self.issuer.key(header.get("kid")))
        return self.verify(token)

    def verify(self, token: str) -> dict[str, Any]:
        """The claims of a token that was signed with our secret."""
        # An application's tokens may name an audience.
        options: Any = {"require": ["sub"], "verify_iat": False, "verify_aud": False}
        for secret in self._secrets():
            with _refusing(token), contextlib.suppress(jwt.InvalidSignatureError):
                claims = jwt.decode(token, _key(secret), [_ALGORITHM], options, leeway=_CLOCK_SKEW)
                if self.issuer and claims["sub"].startswith(prefix := self._settings.token_prefix):
                    raise Refused("unauthorized", f"only the issuer's players have ids that start {prefix!r}")
                return _checked(claims)
        raise Refused("unauthorized", "the `token` was not signed with this server's secret")

    def _issuers_claims(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        """Only who it is. Whatever else an issuer says gives no rights here."""
        settings = self._settings
        with _refusing(token):
            claims = jwt.decode(
                token,
                key,
                _ISSUERS_ALGORITHMS,
                {"require": ["sub"], "verify_iat": False},
                audience=settings.token_audience,
                issuer=settings.token_issuer,
                leeway=_CLOCK_SKEW,
            )
        kept: dict[str, Any] = {claim: claims[claim] for claim in ("name", "exp") if claim in claims}
        return _checked({**kept, "sub": claims["sub"] and settings.token_prefix + claims["sub"]})

    def first_visible(self, *names: str | None) -> str:
        # Cutting can leave a joiner at the end, or nothing to see.
        cut = (clean_name(clean_name(name)[: self._settings.max_name]) for name in names if name)
        return next(filter(None, cut), "Player")

    def _secrets(self) -> Sequence[str]:
        return self._settings.secrets or (self._shared_secret(),)


def _checked(claims: dict[str, Any]) -> dict[str, Any]:
    if "exp" in claims and int(claims["exp"]) <= time.time():  # The leeway is for `nbf` alone.
        raise Refused("unauthorized", _EXPIRED)
    if fault := fault_in_player_id(claims["sub"]):
        raise Refused("unauthorized", f"the token's `sub` {fault}")
    if claims.get("name") is not None and not _is_text(claims["name"]):
        raise Refused("unauthorized", "the token's `name` is not text")
    return claims


@contextlib.contextmanager
def _refusing(token: str) -> Iterator[None]:
    try:
        yield
    except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Refused("unauthorized", _cause(error, token)) from None


def _cause(error: Exception, token: str) -> str:
    """Why PyJWT refused a token, in words that say what to change."""
    match error:
        case jwt.ExpiredSignatureError():
            return _EXPIRED
        case jwt.ImmatureSignatureError():
            return f"the token's `nbf` is over {_CLOCK_SKEW} s ahead of this server's clock"
        case jwt.InvalidAlgorithmError():
            algorithm = jwt.get_unverified_header(token).get("alg")
            return (
                f"the token's `alg` is {algorithm!a:.20}, and this server takes only {_ALGORITHM} or, "
                f"for a key of its --jwks-url, that key's own: {' or '.join(_ISSUERS_ALGORITHMS)}"
            )
        case jwt.InvalidSignatureError():
            return "the `token` was not signed with the issuer's key"
        case jwt.InvalidIssuerError():
            return "the token's `iss` is not this server's --token-issuer"
        case jwt.InvalidAudienceError():
            return "the token's `aud` does not name this server's --token-audience"
        case jwt.MissingRequiredClaimError():
            return f"the token has no `{error.claim}`"
        case jwt.exceptions.InvalidSubjectError():
            return "the token's `sub` is not text: write a number in quotes"
    return f"the `token` is not a valid {_ALGORITHM} JWT: {str(error)!a:.120}"


def _key(secret: str) -> bytes:
    """HMAC pads a key with zeros anyway. Doing it first spares a warning from PyJWT for every token."""
    return secret.encode().ljust(SHORTEST_SOUND_SECRET, b"\0")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.encode(errors="replace").decode() == value


def fault_in_player_id(player: str) -> str | None:
    if not _is_text(player) or not 0 < len(player) <= _LONGEST_PLAYER_ID:
        return f"must be text of 1 to {_LONGEST_PLAYER_ID} characters"
    return f"may not start with {BOT_PREFIX!r}" if player.startswith(BOT_PREFIX) else None
