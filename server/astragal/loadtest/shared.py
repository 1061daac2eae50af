"""What the tables and bots of one process share: the plan, the figures, and who is connected."""

import asyncio
import math
import time
import traceback
from collections.abc import Mapping
from typing import Any

from astragal.loadtest.plan import LoadTestError, Plan, load_picker
from astragal.loadtest.stats import Outage, Stats


class Shared:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.stats = Stats()
        self.ends_at = math.inf
        self.present: set[object] = set()
        self.lost: set[object] = set()
        self.outages: list[Outage] = []
        self.arrival = asyncio.Event()
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._picker = load_picker(plan)

    def pick(self, state: Mapping[str, Any], seat: int) -> Mapping[str, Any] | None:
        try:
            action = self._picker(state, seat)
        except Exception:
            self.fail(f"{self.plan.pick} raised:\n{traceback.format_exc(limit=-3).rstrip()}")
            return None
        if action is None or isinstance(action, dict):
            return action
        self.fail(f"{self.plan.pick} must return an action as a dict, or None, not {action!r}")
        return None

    def note_present(self, bot: object) -> None:
        self.present.add(bot)
        self.arrival.set()
        if bot in self.lost:
            self.lost.remove(bot)
            outage, now = self.outages[-1], time.monotonic()
            outage.first_back = min(outage.first_back, now)
            if not self.lost:
                outage.settled = now

    def note_lost(self, bot: object) -> None:
        if bot in self.present:
            self.present.remove(bot)
            if not self.lost:
                self.outages.append(Outage(time.monotonic()))
            self.lost.add(bot)
            self.outages[-1].connections += 1

    def fail(self, why: str) -> None:
        if not self.failure.done():
            self.failure.set_exception(LoadTestError(why))
