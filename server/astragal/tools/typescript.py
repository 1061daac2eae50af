"""Games' options, actions and views as TypeScript."""

import enum
import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import inspect as types

from astragal.room.definition import GameDefinition
from astragal.room.vocabulary import RoomOptions
from astragal.tools.views import view_fields

_PLAIN: dict[type[types.Type], str] = {
    types.NoneType: "null",
    types.BoolType: "boolean",
    types.IntType: "number",
    types.FloatType: "number",
    types.AnyType: "any",
    types.RawType: "any",
    types.CustomType: "any",
}
"""JSON has a string for every other scalar: bytes, dates, decimals and so on."""

_Object = types.StructType | types.TypedDictType | types.DataclassType | types.NamedTupleType


def module(definitions: Iterable[GameDefinition]) -> str:
    """For each game a type of its class's name, which the SDK's generics take, and the types within it."""
    writer = _Writer()
    for definition in definitions:
        writer.add_game(definition)
    return "\n\n".join(["// Written by `astragal types`.", *writer.declarations.values()]) + "\n"


class _Writer:
    """A type that is `sent` may leave out its defaults. One that is shown has them, so a class may be two."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._names: dict[tuple[Any, bool], str] = {}

    def add_game(self, definition: GameDefinition) -> None:
        game = definition.game
        name = self._reserve(game.__name__)
        options, action, view = (self._reserve(name + part) for part in ("Options", "Action", "View"))
        parts = {"name": json.dumps(game.name), "options": options, "action": action, "view": view}
        self._declare(name, _block(f"{part}: {text};" for part, text in parts.items()))

        shared = [field for field in _fields(RoomOptions) if field.name in definition.room_options]
        self._declare(options, _block(self._members([*_fields(game.Options), *shared], sent=True)))

        actions = [self._type(each, sent=True) for each in types.multi_type_info(definition.actions.values())]
        self._declare(action, "".join(f"\n  | {each}" for each in actions))

        fields, is_complete = view_fields(game)
        members = self._members(fields, sent=False)
        self._declare(view, _block(members if is_complete else [*members, "[field: string]: any;"]))

    def _reserve(self, wanted: str) -> str:
        name = re.sub(r"\W", "", wanted[0].upper() + wanted[1:])
        while name in self.declarations:
            name += "_"
        self.declarations[name] = ""
        return name

    def _declare(self, name: str, body: str, doc: str | None = None) -> None:
        comment = f"/** {' '.join(doc.split()).replace('*/', '* /')} */\n" if doc else ""
        self.declarations[name] = f"{comment}export type {name} = {body};".replace("= \n", "=\n")

    def _type(self, shape: types.Type, sent: bool) -> str:
        match shape:
            case types.Metadata():
                return self._type(shape.type, sent)
            case types.UnionType():
                return " | ".join(dict.fromkeys(self._type(each, sent) for each in shape.types))
            case types.LiteralType():
                return " | ".join(map(json.dumps, shape.values))
            case types.EnumType() if issubclass(shape.cls, enum.Flag):
                return "number"
            case types.EnumType():
                return " | ".join(json.dumps(member.value) for member in shape.cls)
            case types.CollectionType():
                item = self._type(shape.item_type, sent)
                return f"({item})[]" if " | " in item else f"{item}[]"
            case types.TupleType():
                return f"[{', '.join(self._type(each, sent) for each in shape.item_types)}]"
            case types.DictType():
                return f"{{ [key: string]: {self._type(shape.value_type, sent)} }}"
            case types.StructType() | types.TypedDictType() | types.DataclassType() | types.NamedTupleType():
                return self._named(shape, sent)
        return _PLAIN.get(type(shape), "string")

    def _named(self, shape: _Object, sent: bool) -> str:
        if (shape.cls, sent) not in self._names:
            is_second = (shape.cls, not sent) in self._names
            suffix = ("Sent" if sent else "Shown") if is_second else ""
            name = self._names[shape.cls, sent] = self._reserve(shape.cls.__name__ + suffix)
            doc = vars(shape.cls).get("__doc__") if isinstance(shape, types.StructType) else None
            self._declare(name, self._body(shape, sent), doc)
        return self._names[shape.cls, sent]

    def _body(self, shape: _Object, sent: bool) -> str:
        fields, is_array = list(shape.fields), isinstance(shape, types.NamedTupleType)
        may_omit = sent or isinstance(shape, types.TypedDictType)
        if isinstance(shape, types.StructType):
            is_array, may_omit = shape.array_like, sent or shape.cls.__struct_config__.omit_defaults
            if shape.tag_field and shape.tag is not None:
                tag = types.LiteralType((shape.tag,))
                fields.insert(0, types.Field(shape.tag_field, shape.tag_field, tag))
        if not may_omit:
            fields = [msgspec.structs.replace(field, required=_is_always_shown(field)) for field in fields]
        if is_array:
            items = [(self._type(field.type, sent), field.required) for field in fields]
            return f"[{', '.join(item if required else f'({item})?' for item, required in items)}]"
        return _block(self._members(fields, sent))

    def _members(self, fields: Iterable[types.Field], sent: bool) -> list[str]:
        return [
            f"{_key(field.encode_name)}{'' if field.required else '?'}: {self._type(field.type, sent)};"
            for field in fields
        ]


def _is_always_shown(field: types.Field) -> bool:
    """Only a field that defaults to `UNSET` is not required and yet has no default."""
    has_default = field.default is not msgspec.NODEFAULT or field.default_factory is not msgspec.NODEFAULT
    return field.required or has_default


def _fields(struct: type) -> tuple[types.Field, ...]:
    shape = types.type_info(struct)
    assert isinstance(shape, types.StructType)
    return shape.fields


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name)


def _block(members: Iterable[str]) -> str:
    return "{\n" + "".join(f"  {member}\n" for member in members) + "}"
