"""What each setting may be, whether it comes from the command line or from `Server`."""

import dataclasses
import difflib
import ipaddress
import os
import re
import urllib.parse
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from astragal.config import FOREVER, Settings, SetupError

TYPES: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(Settings)}

_TTL = (0.001, int(FOREVER))
_COUNT = (1, 2**40)
_RANGES: dict[str, tuple[float, float]] = {
    "wait_replicas": (0, 1000),
    "game_timeout": (0.1, 3600),
    "bot_delay": (0, 3600),
    "bot_processes": (1, 1024),
    "waiting_ttl": _TTL,
    "playing_ttl": _TTL,
    "finished_ttl": _TTL,
    "results_ttl": _TTL,
    "events_ttl": _TTL,
    "retry_for": _TTL,
    "archive_after": _TTL,
    "rate_limit": (0, 10**9),
    "max_depth": (2, 200),
    "hello_timeout": (0.001, 3600),
}


def range_of(name: str) -> tuple[float, float]:
    """The least and the most that a number may be."""
    return _RANGES.get(name, _COUNT)


def check_range(number: float, least: float, most: float, shown: object) -> None:
    if not number >= least:  # Which also refuses nan.
        raise ValueError(f"must be at least {least}, not {shown}")
    if number > most:
        raise ValueError(f"must be at most {most}, not {shown}")


def secret(text: str) -> str:
    """A node would start with any secret, and then fail at every token."""
    import jwt

    try:
        jwt.get_algorithm_by_name("HS256").prepare_key(text)
    except UnicodeError:
        raise ValueError("must be UTF-8 text") from None
    except jwt.InvalidKeyError:
        raise ValueError(
            "must be random text, not a PEM, SSH or JSON key: use openssl rand -hex 32"
        ) from None
    return text


def prefix(text: str) -> str:
    # Braces would choose the Cluster slot, and *, ? or [ would spoil a key pattern.
    if not re.fullmatch(r"[\w.:-]+", text, re.ASCII):
        raise ValueError(f"{text!r} may hold only letters, digits and . : _ -")
    return text


def origin(text: str) -> str:
    """As a browser sends it: in lower case, with no path and no default port."""
    if not re.fullmatch(r"\*|null|[a-z][a-z0-9+.-]*://[^\s/?#@*]+/?", text, re.IGNORECASE):
        raise ValueError(f"{text!r} is not an origin such as https://example.com, or *")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", text.lower().removesuffix("/"))


def proxy(text: str) -> str:
    if not re.fullmatch(r"[0-9]+", text):
        try:
            ipaddress.ip_network(text, strict=False)
        except ValueError:
            raise ValueError(f"{text!r} is not an address, a network or a number of proxies") from None
    return text


def database_url(text: str) -> str:
    """The message never quotes it, as it may hold a password."""
    if not re.fullmatch(r"(sqlite:///(?!:memory:)[^?]|postgres(ql)?(\+psycopg)?://).*", text, re.IGNORECASE):
        raise ValueError("must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE")
    return text


def jwks_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", text, re.IGNORECASE):
        raise ValueError(f"{text!r} is not a URL such as https://example.com/.well-known/jwks.json")
    return text


def token_prefix(text: str) -> str:
    if len(text) > 32 or any(taken.startswith(text[: len(taken)]) for taken in ("guest:", "bot:")):
        raise ValueError(f"{text!r} must have 1 to 32 characters, and not begin as guest: or bot: does")
    return text


def check_issuer(settings: Settings) -> None:
    """Without all three, a token that the issuer made for any other application would do."""
    given = [settings.jwks_url, settings.token_issuer, settings.token_audience]
    if any(given) and not all(given):
        raise SetupError("give --jwks-url, --token-issuer and --token-audience together")


def webhook(text: str) -> str:
    parts = urllib.parse.urlsplit(text)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or not text.isprintable()
    ):
        raise ValueError("must be a URL that begins with https:// or http://")
    return text


def webhook_secret(text: str) -> str:
    if not re.fullmatch(r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", text):
        raise ValueError(
            "must be whsec_ and 24 or more bytes in base64: use whsec_$(openssl rand -base64 32)"
        )
    return text


def check_webhooks(settings: Settings) -> None:
    if settings.webhooks and not settings.webhook_secrets:
        raise SetupError(
            "--webhook needs --webhook-secret, by which the receiver knows that we sent an event"
        )


_TEXT_CHECKS: dict[str, Callable[[str], str]] = {
    "prefix": prefix,
    "database_url": database_url,
    "secrets": secret,
    "webhooks": webhook,
    "webhook_secrets": webhook_secret,
    "jwks_url": jwks_url,
    "token_prefix": token_prefix,
    "allow_origins": origin,
    "trusted_proxies": proxy,
}


def checked_settings(given: Mapping[str, object]) -> Settings:
    """Raises SetupError, which names the setting at fault."""
    fields = {}
    for name, value in given.items():
        if name not in TYPES:
            guess = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, TYPES, 1))
            raise SetupError(f"there is no setting {name}{guess}")
        try:
            plain = os.fspath(value) if isinstance(value, os.PathLike) else value
            if (name, plain) == ("finished_ttl", "forever"):
                plain = FOREVER
            fields[name] = _checked(name, msgspec.convert(plain, TYPES[name]))
        except (ValueError, msgspec.ValidationError) as error:
            raise SetupError(f"{name}: {error}") from None
    settings = Settings(**fields)
    check_issuer(settings)
    check_webhooks(settings)
    if len(settings.trusted_proxies) > 1 and any(map(str.isdigit, settings.trusted_proxies)):
        raise SetupError("trusted_proxies: give either addresses or one number of proxies")
    return settings


def _checked(name: str, value: Any) -> Any:
    if type(value) is tuple:
        return tuple(_checked(name, item) for item in value)
    if type(value) is str:
        if not value.strip():
            raise ValueError("must not be empty")
        return _TEXT_CHECKS.get(name, str)(value)
    if type(value) in (int, float):
        check_range(value, *range_of(name), shown=value)
    return value
