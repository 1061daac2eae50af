import dataclasses
import os
import re
from pathlib import Path

import click
import pytest

from astragal.cli.options import settings_of
from astragal.cli.serve import serve
from astragal.config import Settings
from tests.support.processes import clean_env

FIELDS = {field.name for field in dataclasses.fields(Settings)}


@pytest.fixture
def parse(monkeypatch):
    def parse(*flags, **env):
        monkeypatch.setattr(os, "environ", clean_env(env))
        return serve.make_context("serve", list(flags)).params

    return parse


def test_the_defaults_are_those_of_settings(parse):
    values = parse()
    fields = {name: values[name] for name in FIELDS}
    assert settings_of(redis_options=None, **fields) == Settings(redis_url="")
    assert (values["host"], values["port"], values["workers"]) == ("127.0.0.1", 8000, 1)


def test_the_manual_lists_every_flag_and_no_other():
    page = (Path(__file__).parents[2] / "docs/operations.md").read_text("utf-8")
    documented = set(re.findall(r"--[a-z-]+", " ".join(re.findall(r"^\| `--[^|]+", page, re.MULTILINE))))
    assert documented == {(option.secondary_opts or option.opts)[0] for option in serve.params}


@pytest.mark.parametrize(
    ("flags", "env", "name", "value"),
    [
        ([], {"PORT": "5000"}, "port", 5000),
        ([], {"PORT": "5000", "ASTRAGAL_PORT": "5001"}, "port", 5001),
        ([], {"PORT": "5000", "ASTRAGAL_PORT": ""}, "port", 5000),
        (["--port", "5002"], {"ASTRAGAL_PORT": "tcp://10.0.0.1:80"}, "port", 5002),
        ([], {"PORT": "5000\r"}, "port", 5000),
        ([], {"REDIS_URL": " redis://db\r\n"}, "redis_url", "redis://db"),
        ([], {"ASTRAGAL_SECRET": "new one, old,"}, "secrets", ("new one", "old")),
        ([], {"ASTRAGAL_SECRET": ""}, "secrets", ()),
        (["--no-guests"], {}, "guests", False),
        ([], {"ASTRAGAL_GUESTS": "False"}, "guests", False),
        (["--guests"], {"ASTRAGAL_GUESTS": "0"}, "guests", True),
        ([], {"ASTRAGAL_REQUIRE_REDIS": "1"}, "require_redis", True),
        ([], {"ASTRAGAL_REQUIRE_REDIS": "0"}, "require_redis", False),
        ([], {"ASTRAGAL_LOG_FORMAT": "JSON"}, "log_format", "json"),
        ([], {"ASTRAGAL_GAME": "my games/nim.py:Nim"}, "games", ("my games/nim.py:Nim",)),
        ([], {"ASTRAGAL_TRUSTED_PROXY": "10.0.0.0/8, ::1"}, "trusted_proxies", ("10.0.0.0/8", "::1")),
        (
            ["--allow-origin", "HTTPS://Example.com:443/", "--allow-origin", "http://localhost:3000"],
            {"ASTRAGAL_ALLOW_ORIGIN": "*"},
            "allow_origins",
            ("https://example.com", "http://localhost:3000"),
        ),
        (["--waiting-ttl", "0.5"], {}, "waiting_ttl", 0.5),
    ],
)
def test_a_value_is_read(parse, flags, env, name, value):
    assert parse(*flags, **env)[name] == value


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        (["--rate-limit", "nan"], {}, "--rate-limit: must be at least 0, not nan"),
        (["--bot-delay", "inf"], {}, "--bot-delay: must be at most 3600, not inf"),
        (["--max-updates", "-1"], {}, "--max-updates: must be at least 1, not -1"),
        (["--workers", "1.5"], {}, "--workers: '1.5' is not a whole number"),
        ([], {"ASTRAGAL_WAITING_TTL": "1d"}, "ASTRAGAL_WAITING_TTL: '1d' is not a number"),
        ([], {"PORT": "70000"}, "PORT: must be at most 65535"),
        ([], {"PORT": "1", "ASTRAGAL_PORT": "tcp://10.0.0.1:80"}, "ASTRAGAL_PORT: .*enableServiceLinks"),
        ([], {"ASTRAGAL_GUESTS": "perhaps"}, "ASTRAGAL_GUESTS: 'perhaps' is not a valid boolean"),
        (["--prefix", "a{b}"], {}, "--prefix: .* only letters"),
        (["--allow-origin", "example.com"], {}, "--allow-origin: .* https://example.com"),
        (["--allow-origin", "https://example.com/game"], {}, "--allow-origin: .* not an origin"),
        (["--trusted-proxy", "nginx"], {}, "--trusted-proxy: 'nginx' is not an address"),
        (["--secret", ","], {}, "--secret: must not be empty"),
        (["--secret", "ssh-rsa AAAA"], {}, "--secret: must be random text"),
        ([], {"ASTRAGAL_SECRET": 'new,{"kty":"oct"}'}, "ASTRAGAL_SECRET: must be random text"),
        (["--secret", "caf\udce9"], {}, "--secret: must be UTF-8 text"),
        (["--data-dir", ""], {}, "--data-dir: must not be empty"),
        (["--redis-url", ""], {}, "--redis-url: must not be empty"),
    ],
)
def test_a_bad_value_is_blamed_on_its_source(parse, flags, env, message):
    with pytest.raises(click.ClickException, match=f"^{message}"):
        parse(*flags, **env)


def test_a_tilde_is_the_home_folder(parse, tmp_path):
    assert parse("--data-dir=~/games", HOME=str(tmp_path))["data_dir"] == tmp_path / "games"


@pytest.mark.parametrize(
    ("url", "joined"),
    [("rediss://db", "rediss://db?a=1"), ("rediss://db?b=2", "rediss://db?b=2&a=1"), (None, "")],
)
def test_redis_options_join_the_url(url, joined):
    assert settings_of(redis_url=url, redis_options="?a=1").redis_url == joined
