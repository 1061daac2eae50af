"""How a process is asked to stop, and how long it may take."""

import atexit
import logging
import os
import signal
from collections.abc import Callable

from astragal.config import SetupError
from astragal.signals import SIGNALS

GRACE = 9.5
"""Just inside the 10 s that a node has to stop."""

log = logging.getLogger(__name__)


class Stopping:
    """Calls `action` on the first SIGTERM or SIGINT, and ends the process `grace` seconds later.

    Platforms send these signals more than once, so later ones change nothing. The handlers are Python's
    own and not the event loop's, so they also work when a game has blocked the loop.
    """

    def __init__(self, grace: float) -> None:
        self.asked = False
        # Start-up is not interrupted, which could strand a half-started child; it looks at `asked` after.
        self.action: Callable[[], object] = lambda: None
        self._grace = grace

    def __enter__(self) -> "Stopping":
        for number in SIGNALS:
            signal.signal(number, self.ask)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # The same signal may have ended a child that start-up needed. That is a stop, not a failure.
        return self.asked and isinstance(error, SetupError)

    def ask(self, *_: object) -> None:
        if not self.asked:
            self.asked = True
            signal.signal(signal.SIGALRM, self._give_up)
            signal.setitimer(signal.ITIMER_REAL, self._grace)
            # Python drops its handlers as it exits, and the alarm would then be fatal.
            atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)
            self.action()

    def _give_up(self, *_: object) -> None:
        try:
            log.warning("not stopped after %g s; exiting now, which loses no confirmed move", self._grace)
        finally:
            os._exit(0)
