"""msgspec's complaints, worded for whoever sent the request."""

import re

import msgspec
from msgspec import inspect

_BAD_CHOICE = re.compile(r"Invalid enum value .* - at `\$\.([\w.]+)`")


def explain(error: msgspec.ValidationError, shape: type) -> str:
    message = str(error).replace("`$.", "`")
    if wrong := _BAD_CHOICE.fullmatch(str(error)):
        choices = _choices(inspect.type_info(shape), wrong[1].split("."))
        if choices:
            return f"{message}; it must be one of {', '.join(map(str, choices))}"
    return message


def _choices(kind: inspect.Type, path: list[str]) -> list[object]:
    match kind:
        case inspect.Metadata():
            return _choices(kind.type, path)
        case inspect.UnionType():
            return [choice for member in kind.types for choice in _choices(member, path)]
        case inspect.StructType() if path:
            fields = (field for field in kind.fields if field.encode_name == path[0])
            return [choice for field in fields for choice in _choices(field.type, path[1:])]
        case inspect.LiteralType() if not path:
            return list(kind.values)
        case inspect.EnumType() if not path:
            return [member.value for member in kind.cls]
    return []
