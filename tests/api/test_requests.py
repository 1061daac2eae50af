"""The one-pass reader of plain acts against the general reader that takes every other request."""

import json
import random

from astragal.api.ws import requests
from astragal.config import Settings

SETTINGS = Settings(redis_url="", max_depth=2, max_key=4)
USUAL = {"type": b'"act"', "id": b"7", "room": b'"r"', "key": b'"k"', "seen": b"2", "entropy": b'"e"'}
ODD = [
    *b'null true 0 -0 -1 1.0 1e2 NaN 01 "" "act" "join" "12345" [] {} [[1]] {"a":{}}'.split(),
    *(b"%d" % number for number in (2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64, -(2**63), -(2**63) - 1)),
    *'"é" "\\u00e9" "😀😀😀😀" "\\ud83d\\ude00" "\\ud800" "\\u0000" "\\"" "\\x" "\n"'.encode().split(b" "),
    *(b'"\xff"', b'"\xed\xa0\x80"', b'"\xc0\x80"'),
]


def as_object(fields):
    return b"{%b}" % b",".join(b'"%b":%b' % (name.encode(), value) for name, value in fields.items())


def odd_act(rng):
    action = {"type": b'"move"', "from": rng.choice([b'"hand"', *ODD])}
    fields = USUAL | {"action": as_object(action)}
    for name in rng.sample([*fields, "extra"], rng.randrange(3)):
        fields[name] = rng.choice(ODD)
        if rng.random() < 0.2:
            del fields[name]
    return as_object(fields)


def test_whatever_is_read_as_a_plain_act_is_read_the_same_in_general():
    rng, plain = random.Random(1), 0
    for _ in range(10_000):
        text = odd_act(rng)
        if quick := requests.read_plain_act(text, SETTINGS):
            plain += 1
            message = requests.read_object(text)
            general = requests.read_request(message, text, SETTINGS)
            assert type(general) is requests.Act, text
            assert json.loads(requests.id_as_json(quick.id) or "null") == message.get("id"), text
            for field in requests.Act.__struct_fields__:
                assert repr(getattr(quick, field)) == repr(getattr(general, field)), text
    assert 1000 < plain < 9000
