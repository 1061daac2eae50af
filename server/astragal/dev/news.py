"""What every open page is told: which save is being served, and what last went wrong."""

import asyncio
import contextlib
import logging
import secrets
import sys

from starlette.websockets import WebSocket, WebSocketDisconnect

from astragal.config import SetupError
from astragal.tasks import Tasks
from astragal.tools.report import trace


class News(logging.Handler):
    """Whatever a node would log for its operator, the author sees in the page."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.save = secrets.token_hex(8)
        self.is_broken = False
        self._trouble = ""
        self._pages: set[WebSocket] = set()
        self._loop, self._tasks = asyncio.get_running_loop(), Tasks()

    def report_broken(self, error: BaseException) -> None:
        cause = error.__cause__ or error
        said = str(error) if isinstance(cause, SetupError) else trace(cause)
        self.is_broken = True
        self._note(f"The game did not load\n\n{said}")
        print(self._trouble, file=sys.stderr, flush=True)

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        text = record.getMessage() + (f"\n\n{trace(error)}" if error else "")
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._note, text)

    async def follow(self, page: WebSocket) -> None:
        """The one thing that a page says is that the trouble has been read."""
        await page.accept()
        self._pages.add(page)
        try:
            await self._tell(page)
            async for _ in page.iter_text():
                self._note("")
        finally:
            self._pages.discard(page)

    def _note(self, trouble: str) -> None:
        self._trouble = trouble
        for page in self._pages:
            self._tasks.spawn(self._tell(page))

    async def _tell(self, page: WebSocket) -> None:
        trouble = self._trouble.encode(errors="replace").decode()
        with contextlib.suppress(WebSocketDisconnect, OSError, RuntimeError):
            await page.send_json({"save": self.save, "broken": self.is_broken, "trouble": trouble})
