"""Log lines for terminals and for collectors, with nothing secret in them."""

import json
import logging
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import unquote

from astragal.config import Settings

HIDDEN = "***"
# Hiding a shorter secret wherever it occurs would garble ordinary words, and so give it away.
SHORTEST_HIDDEN = 6
URL_PASSWORD = re.compile(
    r"(?P<before>://[^\s:/@]*:|password=)(?P<password>(?<=:)\S{0,1024}(?=@)|(?<==)[^\s&]*)"
)
TOKEN_OR_SEED = re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]*|\b[0-9a-f]{64}\b")


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would obey spelt out as an escape."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def redis_address(url: str) -> str:
    """A Redis URL without its user, password and options."""
    scheme, _, rest = re.sub(r"password=[^&]*", "", url).partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def secrets_of(settings: Settings) -> tuple[str, ...]:
    urls = f"{settings.redis_url} {settings.database_url}"
    passwords = [match["password"] for match in URL_PASSWORD.finditer(urls)]
    return (
        *settings.secrets,
        *settings.webhook_secrets,
        settings.metrics_token or "",
        *passwords,
        *map(unquote, passwords),
    )


def redact(text: str, secrets: tuple[str, ...]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST_HIDDEN:
            text = text.replace(secret, HIDDEN)
    return TOKEN_OR_SEED.sub(HIDDEN, URL_PASSWORD.sub(rf"\g<before>{HIDDEN}", text))


@dataclass(frozen=True)
class Logs:
    """How a process logs. It is handed to each worker."""

    format: str = "text"
    level: str = "info"
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def start(self) -> None:
        handler = logging.StreamHandler()
        handler.setFormatter(Formatter(self))
        # Libraries stay at warnings: below that, websockets logs whole frames.
        libraries = "ERROR" if self.level == "error" else "WARNING"
        logging.basicConfig(handlers=[handler], level=libraries, force=True)
        logging.getLogger("astragal").setLevel(self.level.upper())
        logging.captureWarnings(True)

    def announce(self, message: str) -> None:
        """Print a line on standard output, whatever the level."""
        record = logging.LogRecord("astragal", logging.INFO, "", 0, message, None, None)
        print(Formatter(self).format(record) if self.format == "json" else printable(message), flush=True)


class Formatter(logging.Formatter):
    def __init__(self, logs: Logs) -> None:
        super().__init__()
        self.logs = logs

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        message = redact(record.getMessage(), self.logs.secrets)
        trace = redact(self.formatException(record.exc_info), self.logs.secrets) if record.exc_info else ""
        if self.logs.format == "json":
            line = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            line |= {"message": message, **({"traceback": trace} if trace else {})}
            return json.dumps({**line, "pid": record.process})
        # A traceback is indented, so that no text inside it can pass for a line of its own.
        indented = "".join(f"\n    {printable(line)}" for line in trace.split("\n") if line)
        return f"{time} {record.levelname:<7} [{record.process}] {printable(message)}{indented}"
