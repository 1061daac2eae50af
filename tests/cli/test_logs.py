import json
import logging
import sys

import jwt
import pytest

from astragal.cli.logs import Formatter, Logs, redis_address, secrets_of
from astragal.config import Settings


def line(message, format="text", secrets=(), exc_info=None):
    record = logging.LogRecord("astragal.api", logging.WARNING, "", 0, "%s", (message,), exc_info)
    return Formatter(Logs(format, secrets=secrets)).format(record)


def raised(message):
    try:
        raise ValueError(message)
    except ValueError:
        return sys.exc_info()


def test_control_characters_are_spelt_out_and_letters_are_not():
    assert line("Zoë\n\x1b[2J\x9b\u202e\ud800").endswith(r"Zoë\n\x1b[2J\x9b\u202e\ud800")


def test_text_in_a_traceback_cannot_pass_for_a_log_line():
    first, *rest = line("failed", exc_info=raised("x\n2030-01-01 INFO forged\x1b")).split("\n")
    assert first.endswith("failed")
    assert rest[-1] == r"    2030-01-01 INFO forged\x1b"
    assert all(text.startswith("    ") for text in rest)


def test_json_is_one_object_on_one_line():
    text = line("a\nb\x9b", "json", exc_info=raised("why"))
    assert text.isascii()
    assert text.isprintable()
    entry = json.loads(text)
    assert (entry["level"], entry["logger"], entry["message"]) == ("warning", "astragal.api", "a\nb\x9b")
    assert entry["traceback"].endswith("ValueError: why")


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("token={}", jwt.encode({"sub": "ann"}, "k" * 32)),
        ("seed {}", "5e" * 32),
        ("redis://user:{}@db:6379", "q@Z"),
        ("unix:///r.sock?password={}&db=1", "qZ"),
        ("AUTH {}", "open sesame"),
        ("AUTH {}", "watchword"),
        ("signed with {}", "signing-key"),
    ],
)
def test_secrets_are_hidden(format, text, secret):
    url = "redis+sentinel://:open%20sesame@a:1,b:2/main?sentinel_password=watchword"
    secrets = secrets_of(Settings(redis_url=url, secrets=("signing-key",)))
    written = line(text.format(secret), format, secrets, raised(text.format(secret)))
    assert secret not in written
    assert written.count(text.format("***")) == 2


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("redis://db:6379/2", "redis://db:6379/2"),
        ("rediss://me:p@s?s@db:1?ssl_cert_reqs=none", "rediss://db:1"),
        ("redis://:pa&ss=word@db", "redis://db"),
        ("redis://:pa?ss=word@db", "redis://db"),
        ("unix:///r.sock?password=secret", "unix:///r.sock"),
        ("unix:///r.sock?password=sec@ret", "unix:///r.sock"),
        ("redis+sentinel://:p@a:1,b:2/main?sentinel_password=x@y", "redis+sentinel://a:1,b:2/main"),
    ],
)
def test_an_address_has_no_password(url, address):
    assert redis_address(url) == address
