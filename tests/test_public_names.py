"""Whatever is public stays for good, so it changes only on purpose.

After adding to it: python -m tests.test_public_names > tests/public_names.txt
No line of that file may be removed, and a parameter may only be added where it has a default.
"""

import asyncio
import importlib
import inspect
import re
import subprocess
from pathlib import Path

import click

from astragal.cli import main
from tests.support.client import Client, close_code_without_hello
from tests.support.http import fetch
from tests.support.nodes import Node
from tests.support.tools import need

MODULES = [
    "astragal",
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
PROMISED = Path(__file__).with_name("public_names.txt")
PROTOCOL = Path(__file__).parents[1] / "docs/protocol.md"
JAVASCRIPT = """
const url = process.argv[1];
const source = await (await fetch(`${url}/astragal.js`)).text();
const sdk = await import(`data:text/javascript,${encodeURIComponent(source)}`);
const client = await sdk.connect({ url });
for (const name of Object.keys(sdk)) console.log(name);
for (const object of [client, await client.create("ur"), new sdk.AstragalError()]) {
  const { name, prototype } = object.constructor;
  for (const member of [...Object.keys(object), ...Object.getOwnPropertyNames(prototype)]) {
    const call = typeof object[member] === "function" ? "()" : "";
    if (member !== "constructor") console.log(`${name}.${member}${call}`);
  }
}
client.close();
"""


def parameters(function):
    if not inspect.isfunction(function):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def is_hidden_base(base):
    """Its members are public only through its subclasses."""
    return base.__module__.startswith("astragal") and base.__name__.startswith("_")


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}{parameters(value)}"
            if inspect.isclass(value) and value.__module__.startswith("astragal"):
                hidden = [base for base in value.__mro__ if is_hidden_base(base)]
                for member in {*vars(value), *inspect.get_annotations(value)}.union(*map(vars, hidden)):
                    if member == "__init__" or not member.startswith("_"):
                        found = getattr(value, member, None)
                        shown = parameters(getattr(found, "__func__", found))
                        if member != "__init__" or (shown and name not in ONLY_HANDED_OUT):
                            yield f"{module.__name__}.{name}.{member}{shown}"


def command_names(command, path):
    yield path
    for parameter in command.params:
        yield " ".join([path, *parameter.opts, *parameter.secondary_opts])
        variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or []
        yield from (f"variable {name} for {path} {parameter.opts[0]}" for name in variables)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_names(command.get_command(context, name), f"{path} {name}")


def documented(heading, page=PROTOCOL):
    """The quoted words in the first column of the first table of a section of the manual."""
    section = page.read_text("utf-8").split(f"\n## {heading}\n")[1]
    rows = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()
    return [word for row in rows for word in re.findall("`(.*?)`", row.split("|")[1])]


def route_names(node):
    """Those of the OpenAPI document; and the manual's pages, where the node serves them."""
    for path, methods in fetch(f"{node.http}/api/openapi.json").json()["paths"].items():
        yield from (f"api {method.upper()} {path}" for method in methods)
    for route in [
        "/ws",
        "/web/icon.svg",
        *documented("Pages and public routes", PROTOCOL.with_name("http-api.md")),
    ]:
        reply = fetch(node.http + route.partition("?")[0])
        if reply.status != 404 or reply.json()["code"] == "no_room":
            yield f"route GET {route}"


def metric_names(node):
    text = fetch(f"{node.http}/metrics").text
    for name, kind in re.findall(r"^# TYPE (astragal_\w+)(?<!_created) (\w+)", text, re.MULTILINE):
        labels = set(re.findall(r"(\w+)=", "".join(re.findall(rf"^{name}{{.*}}", text, re.MULTILINE))))
        yield " ".join(["metric", name, kind, *sorted(labels)])


async def request_names(node):
    client = await Client.open(node.url)
    await client.hello()
    unknown = (await client.request("nonsense"))["message"]
    names = []
    for request in documented("Requests"):
        kind, *fields = re.findall(r"\w+", request)
        if (await client.request(kind)).get("message") != unknown.replace("nonsense", kind):
            names += [f"request {kind}", *(f"request {kind}.{field}" for field in fields)]
    await client.drop()
    return set(names)


async def close_codes(node):
    """This stops the node."""
    wordy, last = [await Client.open(node.url) for _ in range(2)]
    await last.hello()
    await wordy.socket.send("x" * 20_000)
    codes = {"a frame too large": await wordy.wait_closed()}
    await asyncio.to_thread(node.terminate)
    codes["a restart"] = await last.wait_closed()
    with Node("--hello-timeout", 0.3) as impatient:
        codes["no hello"] = await close_code_without_hello(impatient)
    return [f"close {code} for {cause}" for cause, code in codes.items()]


async def server_names():
    with Node() as node:
        names = [*await request_names(node), *route_names(node), *metric_names(node)]
        names += await close_codes(node)
    return [*names, *(f"error {code}" for code in documented("Errors"))]


def javascript_names(node):
    command = [need("node"), "--experimental-websocket", "--input-type=module", "--eval", JAVASCRIPT]
    names = subprocess.check_output([*command, node.http], text=True).split()
    return [f"astragal.js {name}" for name in names]


def other_names():
    return [*python_names(), *command_names(main, "astragal"), *asyncio.run(server_names())]


def promised(javascript):
    return [
        name for name in PROMISED.read_text().splitlines() if name.startswith("astragal.js ") == javascript
    ]


def test_the_public_names_are_those_that_were_promised():
    assert sorted(other_names()) == promised(javascript=False)


def test_the_javascript_names_are_those_that_were_promised(server):
    assert sorted(javascript_names(server)) == promised(javascript=True)


if __name__ == "__main__":
    with Node() as node:
        print(*sorted([*other_names(), *javascript_names(node)]), sep="\n")
