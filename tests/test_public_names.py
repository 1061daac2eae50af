"""Whatever is public stays for good, so it changes only on purpose.

After adding to it: python -m tests.test_public_names > tests/public_names.txt
No line of that file may be removed, and a parameter may only be added where it has a default.
"""

import importlib
import inspect
import re
from importlib.resources import files
from pathlib import Path

import click

from astragal.cli import main

MODULES = [
    "astragal.game",
    "astragal.testing",
    "astragal.rules.dice",
    "astragal.rules.gear",
    "astragal.rules.score",
    "astragal.rules.ur",
    "astragal_client",
    "astragal_client.records",
]
ONLY_HANDED_OUT = {"Room", "Event", "Update", "DiceCheck"}


def parameters(function):
    if not inspect.isfunction(function):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}{parameters(value)}"
            if inspect.isclass(value) and value.__module__.startswith("astragal"):
                for member in {*vars(value), *inspect.get_annotations(value)}:
                    if member == "__init__" or not member.startswith("_"):
                        found = getattr(value, member, None)
                        shown = parameters(getattr(found, "__func__", found))
                        if member != "__init__" or (shown and name not in ONLY_HANDED_OUT):
                            yield f"{module.__name__}.{name}.{member}{shown}"


def command_names(command, path):
    yield path
    for parameter in command.params:
        yield " ".join([path, *parameter.opts, *parameter.secondary_opts])
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_names(command.get_command(context, name), f"{path} {name}")


def javascript_names():
    source = (files("astragal_client") / "web" / "astragal.js").read_text("utf-8")
    return [
        f"astragal.js {name}" for name in re.findall(r"^export (?:async )?\w+ (\w+)", source, re.MULTILINE)
    ]


def public_names():
    return sorted([*python_names(), *command_names(main, "astragal"), *javascript_names()])


def test_the_public_names_are_those_that_were_promised():
    assert public_names() == Path(__file__).with_name("public_names.txt").read_text().splitlines()


if __name__ == "__main__":
    print(*public_names(), sep="\n")
