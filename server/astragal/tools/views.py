"""The fields of a game's view, as far as its annotations tell."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import inspect as types
from msgspec import structs

from astragal.game import Game


def view_fields(game: type[Game]) -> tuple[list[types.Field], bool]:
    """Those of `view` and of `secrets`, which a spectator lacks; and whether there can be no others."""
    public, secret = _returned_by(game.view, game), _returned_by(game.secrets, game)
    is_complete = public is not None and secret is not None
    public = public or []
    seated = {field.name: field for field in [*public, *(secret or [])]}
    return _either([public, list(seated.values())]), is_complete


def _returned_by(method: Callable[..., Any], game: type[Game]) -> list[types.Field] | None:
    annotation = inspect.get_annotations(method).get("return", Any)
    if isinstance(annotation, str):  # Not `get_type_hints`, as the parameters' types may not be imported.
        annotation = eval(annotation, inspect.unwrap(method).__globals__, dict(vars(game)))
    shape = types.type_info(annotation)
    alternatives = shape.types if isinstance(shape, types.UnionType) else [shape]
    declared = [each.fields for each in alternatives if isinstance(each, types.TypedDictType)]
    return _either(declared) if len(declared) == len(alternatives) else _written_out(method, game)


def _written_out(method: Callable[..., Any], game: type[Game]) -> list[types.Field] | None:
    """If it only ever returns `{"name": value, ...}`, the names. A `self.field` has that field's type."""
    try:
        source = ast.parse(textwrap.dedent(inspect.getsource(method)))
    except (OSError, SyntaxError):
        return None
    own = {f"self.{field.name}": field.type for field in structs.fields(game)}
    alternatives = []
    for returned in (node.value for node in ast.walk(source) if isinstance(node, ast.Return)):
        if not isinstance(returned, ast.Dict):
            return None
        fields = []
        for key, value in zip(returned.keys, returned.values, strict=True):
            if not (isinstance(key, ast.Constant) and isinstance(key.value, str)):
                return None
            fields.append(
                types.Field(key.value, key.value, types.type_info(own.get(ast.unparse(value), Any)))
            )
        alternatives.append(fields)
    return _either(alternatives) if alternatives else None


def _either(alternatives: Sequence[Sequence[types.Field]]) -> list[types.Field]:
    """The fields of something that is one of these."""
    by_name: dict[str, list[types.Field]] = {}
    for fields in alternatives:
        for field in fields:
            by_name.setdefault(field.name, []).append(field)
    return [
        structs.replace(
            found[0],
            type=types.UnionType(tuple(field.type for field in found)),
            required=sum(field.required for field in found) == len(alternatives),
        )
        for found in by_name.values()
    ]
