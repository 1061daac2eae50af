"""Turning typed words into actions and options, with a game's JSON Schema as the only guide."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

Schema = Mapping[str, Any]

_WORD = re.compile(r'(?:([A-Za-z_]\w*)=)?(?:"([^"]*)"(?!\S)|(\S+))')
_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_NULLS = ("null", "none", "nothing")
_WANTED = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "on or off",
    "null": "none",
    "object": "a JSON object",
    "array": "a list",
}


class InputError(ValueError):
    """What was typed cannot be read. The message says what would do."""


class Actions:
    """A game's actions, typed by name: `subtract 20 5`, `run torch on`, `add 3 seat=1`."""

    def __init__(self, schema: Schema) -> None:
        self._definitions = schema.get("$defs", {})
        self._shapes = {shape["properties"]["type"]["enum"][0]: shape for shape in schema["anyOf"]}
        names = list(self._shapes)
        # Those of every room come last, from `start`. A game may have its own `pause` or `kick`.
        self.own = names[: names.index("start")]
        self.shared = names[names.index("start") :]

    def takes(self, name: str, field: str) -> bool:
        return field in self._fields(name)

    def find(self, word: str) -> str | None:
        spelled = word.lower().replace("-", "_")
        matches = (name for name in self._shapes if name.lower().replace("-", "_") == spelled)
        return word if word in self._shapes else next(matches, None)

    def usage(self, name: str) -> str:
        words = [name]
        for field, schema in self._fields(name).items():
            choices = [choice for form in self._forms(schema) for choice in form.get("enum", ())]
            word = "|".join(map(str, choices)) if 0 < len(choices) <= 5 else field.upper()
            word += "..." if self._takes(schema, "array") else ""
            words.append(word if field in self._shapes[name].get("required", ()) else f"[{field}={word}]")
        return " ".join(words)

    def spell(self, action: Mapping[str, Any]) -> str:
        """The shortest way to type an action."""
        given = {field: value for field, value in action.items() if value is not None and field != "type"}
        words = {field: _as_typed(value) for field, value in given.items()}
        for fields in (words.values(), (f"{field}={word}" for field, word in words.items())):
            line = " ".join([action["type"], *fields])
            with contextlib.suppress(InputError):
                if self.parse(line) == {"type": action["type"], **given}:
                    return line
        return orjson.dumps(action).decode()

    def parse(self, line: str) -> dict[str, Any]:
        if line.startswith("{"):
            return dict(_convert(line, {"type": "object"}, {}, "an action"))
        word, rest = first_word(line)
        if (name := self.find(word)) is None:
            raise InputError(f"There is no command {word!r}. Type help to see them.")
        try:
            action = {"type": name, **self._read_fields(self._fields(name), rest)}
            if missing := [field for field in self._shapes[name].get("required", ()) if field not in action]:
                raise InputError(f"{missing[0]} is missing")
        except InputError as error:
            raise InputError(f"{error}. Type: {self.usage(name)}") from None
        return action

    def _read_fields(self, fields: dict[str, Schema], text: str) -> dict[str, Any]:
        if text and [schema.get("type") for schema in fields.values()] == ["string"]:
            return dict.fromkeys(fields, text)  # a chat line keeps its spaces, quotes and equals signs
        values, words = {}, []
        for match in _WORD.finditer(text):
            field, word = match[1], match[3] or match[2]
            if field in fields:
                values[field] = _convert(word, fields[field], self._definitions, field)
            else:
                words.append(match[0] if field else word)
        unset = [field for field in fields if field not in values]
        for position, field in enumerate(unset):
            if not words:
                break
            schema = fields[field]
            is_last_text = self._takes(schema, "string") and not any(
                self._takes(fields[later], "string", "array") or not self._takes(fields[later], "null")
                for later in unset[position + 1 :]
            )
            count = len(words) if is_last_text or self._takes(schema, "array") else 1
            values[field] = _convert(" ".join(words[:count]), schema, self._definitions, field)
            del words[:count]
        if words:
            raise InputError(f"{words[0]!r} is one word too many")
        return values

    def _fields(self, name: str) -> dict[str, Schema]:
        return {
            field: schema for field, schema in self._shapes[name]["properties"].items() if field != "type"
        }

    def _forms(self, schema: Schema) -> list[Schema]:
        return _forms(schema, self._definitions)

    def _takes(self, schema: Schema, *kinds: str) -> bool:
        return any(form.get("type") in kinds for form in self._forms(schema))


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_as_typed, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def first_word(line: str) -> tuple[str, str]:
    word, rest, *_ = *line.split(maxsplit=1), "", ""
    return word, rest


def parse_options(settings: Iterable[str], schema: Schema) -> dict[str, Any]:
    """`first_to=3`, `players=Ada,Bob` and `clock.per_move=30` as a room's options."""
    definitions = schema.get("$defs", {})
    options: dict[str, Any] = {}
    for setting in settings:
        path, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"write an option as NAME=VALUE, not {setting!r}")
        *parents, last = path.split(".")
        place, shape = options, schema
        for parent in parents:
            if not isinstance(place.get(parent), dict):
                place[parent] = {}
            place, shape = place[parent], _property(shape, parent, definitions)
        place[last] = _convert(text, _property(shape, last, definitions), definitions, path)
    return options


def _property(schema: Schema, name: str, definitions: Schema) -> Schema:
    """An unknown one takes anything, so that the server can refuse it by name."""
    known = (
        form["properties"][name] for form in _forms(schema, definitions) if name in form.get("properties", ())
    )
    return next(known, {})


def _forms(schema: Schema, definitions: Schema) -> list[Schema]:
    """The plain alternatives that a schema allows."""
    if "$ref" in schema:
        return _forms(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return [form for each in schema["anyOf"] for form in _forms(each, definitions)]
    return [schema]


def _convert(text: str, schema: Schema, definitions: Schema, field: str) -> Any:
    """The value that `text` spells. Ranges and lengths are the server's to check."""
    forms = _forms(schema, definitions)
    kinds = {form.get("type"): form for form in forms if "enum" not in form}
    choices = [choice for form in forms for choice in form.get("enum", ())]
    lower = text.lower()
    for choice in choices:
        if str(choice).lower() == lower:
            return choice
    if "null" in kinds and lower in _NULLS:
        return None
    if "boolean" in kinds and lower in _BOOLEANS:
        return _BOOLEANS[lower]
    value = _json_or_text(text)
    fits = {int: {"integer", "number"}, float: {"number"}, list: {"array"}, dict: {"object"}}
    if None in kinds or fits.get(type(value), set()) & kinds.keys():
        return value
    if "string" in kinds:
        return text
    if "array" in kinds:
        return _convert_list(text, kinds["array"], definitions, field)
    wanted = [*map(str, choices), *(_WANTED[kind] for kind in kinds if kind)]
    raise InputError(f"{field} must be {' or '.join(wanted)}, not {text!r}")


def _convert_list(text: str, schema: Schema, definitions: Schema, field: str) -> list[Any]:
    item = schema.get("items") or {}
    is_text = any(form.get("type") == "string" for form in _forms(item, definitions))
    if not is_text and re.search(r"\d,\d", text):
        raise InputError(f"{text!r} is ambiguous: put spaces between numbers, and a point in a fraction")
    words = text.split(",") if is_text and "," in text else text.replace(",", " ").split()
    return [_convert(word.strip(), item, definitions, field) for word in words]


def _json_or_text(text: str) -> Any:
    if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
        return int(text)  # JSON has neither +5 nor 05
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text
