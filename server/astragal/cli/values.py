"""The kinds of value that settings take."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from astragal.config import FOREVER
from astragal.setting_checks import check_range


class Number(click.ParamType[float]):
    """A number within bounds. Unlike click's ranges, it refuses nan."""

    def __init__(self, kind: type[float], least: float, most: float, name: str = "N") -> None:
        self.kind, self.least, self.most, self.name = kind, least, most, name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = self.kind(value)
        except ValueError:
            self.fail(f"{value!r} is not a {'whole ' if self.kind is int else ''}number")
        try:
            check_range(number, self.least, self.most, shown=value)
        except ValueError as error:
            self.fail(str(error))
        return number


class Lifetime(Number):
    def __init__(self, least: float, most: float) -> None:
        super().__init__(float, least, most, "SECONDS|forever")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        return FOREVER if str(value).strip().lower() == "forever" else super().convert(value, param, ctx)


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
