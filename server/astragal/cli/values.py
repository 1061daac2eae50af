"""The kinds of value that settings take."""

import ipaddress
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


class Number(click.ParamType[float]):
    """A number within bounds. Unlike click's ranges, it refuses nan."""

    def __init__(self, kind: type[float], least: float, most: float, name: str = "N") -> None:
        self.kind, self.least, self.most, self.name = kind, least, most, name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = self.kind(value)
        except ValueError:
            self.fail(f"{value!r} is not a {'whole ' if self.kind is int else ''}number")
        if not number >= self.least:
            self.fail(f"must be at least {self.least}, not {value}")
        if number > self.most:
            self.fail(f"must be at most {self.most}, not {value}")
        return number


class Port(Number):
    def __init__(self) -> None:
        super().__init__(int, 0, 65_535, "PORT")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if str(value).startswith("tcp://"):
            self.fail(
                f"{value!r} is not a port. Kubernetes sets this variable for a Service named astragal: "
                "give the pod enableServiceLinks: false, or pass --port"
            )
        return super().convert(value, param, ctx)


class Text(click.ParamType[str]):
    """Text without surrounding space, as `check` returns it. A `ValueError` from `check` refuses it."""

    def __init__(self, name: str, check: Callable[[str], str] = str) -> None:
        self.name, self.check = name, check

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value.strip():
            self.fail("must not be empty")
        try:
            return self.check(value.strip())
        except ValueError as error:
            self.fail(str(error))


class Listed(click.ParamType[list[str]]):
    """Several texts: the flag may be repeated, and commas separate them."""

    def __init__(self, name: str, check: Callable[[str], str] = str) -> None:
        self.name, self.item = name, Text(name, check)

    def split_envvar_value(self, rv: str) -> list[str]:
        return [rv]

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[str]:
        items = [item for item in value.split(",") if item.strip()] or [""]
        return [self.item.convert(item, param, ctx) for item in items]


def folder(text: str) -> Path:
    """No shell has expanded a ~ that follows "=" or comes from a file of variables."""
    if not str(text).strip():
        raise ValueError("must not be empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises for a name such as ~games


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
