"""The worked example in docs/dice.md is true."""

import hashlib
import hmac
import json
import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "dice.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_output_is_what_the_command_prints(verify):
    assert verify("-", input=block("json")) == (0, block("text"))
    _, fault = verify("-", input=block("json").replace("[0, 1, 0, 1]", "[1, 1, 0, 1]"))
    assert f"`{fault.strip()}`" in PAGE


def test_the_table_follows_from_the_pages_own_recipe():
    record = json.loads(block("json"))
    seed, mix, rows = bytes(range(32)), bytes(32), []
    assert hashlib.sha256(seed).hexdigest() == record["room"]["commitment"]
    for event in (event for update in record["updates"] for event in update["events"]):
        if event["type"] == "entropy":
            mix = hashlib.sha256(mix + event["value"].encode()).digest()
            rows.append(f"| entropy `{event['value']}` | mix | `{mix.hex()}` | | |")
        elif event["type"] == "rolled":
            digest = hmac.digest(seed, mix + event["draw"].to_bytes(8, "big"), "sha256")
            drawn = int.from_bytes(digest, "big") % 16
            assert event["dice"] == [drawn >> die & 1 for die in range(4)]
            rows.append(f"| draw {event['draw']} | digest | `{digest.hex()}` | {drawn} | {event['dice']} |")
    assert len(rows) == 7
    assert "\n".join(rows) in PAGE
