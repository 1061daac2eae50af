"""Every setting as a flag and an environment variable."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from astragal import setting_checks
from astragal.cli import values
from astragal.cli.errors import CannotRun
from astragal.cli.values import Listed, Number, Text
from astragal.config import Settings

DEFAULTS = {field.name: field.default for field in dataclasses.fields(Settings)}


class Setting(click.Option):
    """`--some-flag` is also `ASTRAGAL_SOME_FLAG`, and a bad value is blamed on whichever gave it."""

    def __init__(self, flag: str, type: Any, help: str, name: str = "", also: str = "", **more: Any) -> None:
        word = flag.partition("/")[0].removeprefix("--").replace("-", "_")
        self.variables = [f"ASTRAGAL_{word.upper()}", *([also] if also else [])]
        name = name or word
        if DEFAULTS.get(name) not in (None, (), dataclasses.MISSING):
            more["default"] = DEFAULTS[name]
        more |= {"envvar": self.variables, "show_envvar": True, "show_default": True}
        super().__init__([flag, name], type=type, help=help, multiple=isinstance(type, Listed), **more)

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        value = super().type_cast_value(ctx, value)
        return tuple(item for items in value for item in items) if isinstance(self.type, Listed) else value

    def consume_value(self, ctx: click.Context, opts: Any) -> tuple[Any, ParameterSource]:
        value, source = super().consume_value(ctx, opts)
        ctx.meta[f"from environment {self.name}"] = source is ParameterSource.ENVIRONMENT
        return value, source

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        try:
            return super().process_value(ctx, value)
        except click.BadParameter as error:
            source = self.opts[0]
            if ctx.meta[f"from environment {self.name}"]:
                source = next(name for name in self.variables if os.environ.get(name))
            raise CannotRun(f"{source}: {error.message}") from None


def number(flag: str, help: str, unit: str = "N") -> Setting:
    """A number of `Settings`, within the range that it has there."""
    name = flag.removeprefix("--").replace("-", "_")
    return Setting(flag, Number(setting_checks.TYPES[name], *setting_checks.range_of(name), unit), help)


LISTENING = [
    Setting("--host", Text("ADDRESS"), "Where to listen; 0.0.0.0 or :: is everywhere.", default="127.0.0.1"),
    Setting("--port", values.Port(), "The port; 0 takes a free one.", also="PORT", default=8000),
    Setting("--workers", Number(int, 1, 1024), "Processes that share the port.", default=1),
    Setting("--log-format", click.Choice(["text", "json"], False), "How logs look.", default="text"),
    Setting(
        "--log-level",
        click.Choice(["debug", "info", "warning", "error"], False),
        "The least that is logged.",
        default="info",
    ),
    Setting("--require-redis", bool, "Refuse to start without a Redis URL.", is_flag=True),
]

REDIS = [
    Setting("--redis-url", Text("URL"), "The Redis to use. Without it, a private one.", also="REDIS_URL"),
    Setting("--redis-options", Text("QUERY"), "Added to the URL's query, where a platform sets the URL."),
    Setting(
        "--data-dir", values.folder, "The private Redis's folder.", default="astragal-data", metavar="PATH"
    ),
    Setting("--prefix", Text("WORD", setting_checks.prefix), "What every Redis key starts with."),
    Setting(
        "--database-url",
        Text("URL", setting_checks.database_url),
        "The archive of finished rooms: sqlite:///PATH or postgresql://...",
    ),
]

WAIT_REPLICAS = number("--wait-replicas", "Replicas that must have a move before it counts.")

KEEPING = [
    WAIT_REPLICAS,
    number("--waiting-ttl", "How long an idle waiting room is kept.", "SECONDS"),
    number("--playing-ttl", "How long an idle room in play is kept.", "SECONDS"),
    Setting(
        "--finished-ttl",
        values.Lifetime(*setting_checks.range_of("finished_ttl")),
        "How long a finished room is kept, in Redis and the archive together.",
    ),
    number("--archive-after", "How long an idle finished room stays in Redis.", "SECONDS"),
    number("--results-ttl", "How long a result is kept.", "SECONDS"),
]

SECRET = Setting(
    "--secret",
    Listed("SECRET", setting_checks.secret),
    "Signs tokens. Of several, the first signs.",
    "secrets",
)

ACCESS = [
    SECRET,
    Setting("--guests/--no-guests", bool, "Whether people without a token may play."),
    Setting("--jwks-url", Text("URL", setting_checks.jwks_url), "The keys of a hosted issuer of tokens."),
    Setting("--token-issuer", Text("ISS"), "The `iss` that its tokens must have."),
    Setting("--token-audience", Text("AUD"), "The `aud` that its tokens must name."),
    Setting("--token-prefix", Text("TEXT", setting_checks.token_prefix), "Put before its players' ids."),
    Setting("--who-creates", click.Choice(["anyone", "backend"], False), "Who may open rooms."),
    Setting("--private-rooms", bool, "Make every room private, whatever its options.", is_flag=True),
    Setting(
        "--allow-origin",
        Listed("ORIGIN", setting_checks.origin),
        "A site whose pages may use this server.",
        "allow_origins",
    ),
    Setting(
        "--trusted-proxy",
        Listed("ADDRESS|HOPS", setting_checks.proxy),
        "Believe X-Forwarded-For from this address or network, or through this many proxies.",
        "trusted_proxies",
    ),
    Setting("--metrics-token", Text("TOKEN"), "A bearer token that /metrics requires."),
]

EVENTS = [
    Setting("--webhook", Listed("URL", setting_checks.webhook), "Where to post each event.", "webhooks"),
    Setting(
        "--webhook-secret",
        Listed("whsec_...", setting_checks.webhook_secret),
        "Signs webhooks. Of several, each signs.",
        "webhook_secrets",
    ),
    number("--retry-for", "How old a failing event may get before it is set aside.", "SECONDS"),
    number("--events-ttl", "How long an event is kept.", "SECONDS"),
]

GAMES = [
    Setting("--game", Listed("GAME"), "A game of your own: path/to/file.py:Class, or module:Class.", "games"),
    Setting("--gear", Text("FILE"), "A TOML gear catalogue for Ur, in place of the default."),
]

RUNNING_GAMES = [
    Setting("--only-game", Listed("NAME"), "Serve this game, and none that is not named.", "only_games"),
    number("--game-timeout", "How long a game's code may run at a time.", "SECONDS"),
    number("--bot-delay", "How long a bot waits before it moves.", "SECONDS"),
    number("--bot-processes", "Processes in which each worker's bots think."),
]

LIMITS = [
    number("--rate-limit", "Requests a second on one connection. 0 lifts this and the limits per address."),
    number("--address-connections", "Open connections from one address."),
    number("--address-rooms", "New rooms a minute from one address."),
    number("--address-bytes", "Bytes of moves that one address may store in an hour."),
    number("--hello-timeout", "How long a hello may take.", "SECONDS"),
    number("--max-frame", "Bytes in a request."),
    number("--max-depth", "Levels of nesting in a request."),
    number("--max-name", "Characters in a name."),
    number("--max-chat", "Characters in a chat line."),
    number("--max-key", "Characters in a key or an entropy string."),
    number("--max-rooms", "Unfinished rooms that one connection may be in."),
    number("--max-unsent", "Bytes that may wait for a slow reader."),
    number("--max-updates", "Updates that the players of a room share."),
    number("--max-room-bytes", "Bytes that the players of a room share."),
    number("--max-update-bytes", "Bytes of events that one action may bring about."),
]


def settings_of(redis_url: str | None, redis_options: str | None, **fields: Any) -> Settings:
    """The settings of a command line. An empty `redis_url` stands for the private Redis."""
    if redis_url and redis_options:
        redis_url += ("&" if "?" in redis_url else "?") + redis_options.lstrip("?&")
    return Settings(redis_url=redis_url or "", **fields)


def with_settings(*settings: Setting) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        command.params.extend(settings)
        return command

    return add
