"""Checks for definitions and saves. Each returns the value in its plain form, or says what is wrong."""

import difflib
import math
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")

# A catalogue is sent to clients, and JSON carries whole numbers exactly only this far.
LARGEST_WHOLE = 2**53 - 1
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def mistake(what: str, wanted: str, value: object) -> ValueError:
    return ValueError(f"{what} must be {wanted}, not {reprlib.repr(value)}")


def printable(words: str) -> str:
    """For a message: with line breaks and a terminal's escape codes spelled out."""
    return words if words.isprintable() else repr(words)[1:-1]


def text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise mistake(what, "text", value)
    if _SURROGATE.search(value):
        raise mistake(what, "text that UTF-8 can hold", value)
    return value


def key(value: object, what: str) -> str:
    if not isinstance(value, str) or not value:
        raise mistake(what, "text that is not empty", value)
    return text(value, what)


def optional_key(value: object, what: str) -> str | None:
    return None if value is None else key(value, what)


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise mistake(what, "true or false", value)
    return value


def whole(value: object, what: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise mistake(what, "a whole number", value)
    if abs(value) > LARGEST_WHOLE:
        raise ValueError(f"{what} must be within ±{LARGEST_WHOLE}")
    return value


def count(value: object, what: str) -> int:
    if (checked := whole(value, what)) < 0:
        raise mistake(what, "0 or more", value)
    return checked


def number(value: object, what: str) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if not isinstance(value, int) or isinstance(value, bool):
        raise mistake(what, "a finite number", value)
    return float(whole(value, what))


def amount(value: object, what: str) -> float:
    if (checked := number(value, what)) < 0:
        raise mistake(what, "0 or more", value)
    return checked


def each(check: Callable[[object, str], T]) -> Callable[[object, str], tuple[T, ...]]:
    def check_list(values: object, what: str) -> tuple[T, ...]:
        if not isinstance(values, list | tuple):
            raise mistake(what, "a list", values)
        return tuple(check(value, f"{what}[{index}]") for index, value in enumerate(values))

    return check_list


def table(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise mistake(what, "a table", value)
    return value


def only(found: Iterable[object], known: Collection[str], what: str) -> None:
    for name in found:
        if name not in known:
            guesses = difflib.get_close_matches(str(name).lower(), known, n=1)
            hint = f"did you mean {guesses[0]!r}?" if guesses else f"it takes {', '.join(known)}"
            raise ValueError(f"{what} has an unknown key {name!r}; {hint}")


def json_data(value: object, what: str) -> Any:
    """A deep copy, as it would come back from JSON."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return text(value, what)
    if isinstance(value, int):
        return whole(value, what)
    if isinstance(value, float):
        return number(value, what)
    if isinstance(value, list | tuple):
        return list(each(json_data)(value, what))
    if isinstance(value, Mapping):
        return {text(k, f"a key of {what}"): json_data(v, f"{what}.{printable(k)}") for k, v in value.items()}
    raise mistake(what, "JSON data", value)
