"""`--workers N`: several processes on one port, each replaced if it dies."""

import contextlib
import logging
import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait

from prometheus_client.multiprocess import mark_process_dead

from astragal.cli.listening import step_aside
from astragal.cli.logs import Logs
from astragal.cli.stopping import Stopping
from astragal.cli.worker import run_node
from astragal.config import Settings, SetupError
from astragal.signals import signals_held

METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
WORKER_GRACE = 8.5
RESTART_PAUSE = 1.0
TICK = 0.1

log = logging.getLogger(__name__)


def run_workers(
    settings: Settings,
    listeners: list[list[socket.socket]],
    logs: Logs,
    stopping: Stopping,
    on_ready: Callable[[], None],
) -> None:
    """Run a worker on each set of listeners until asked to stop."""
    resource_tracker.ensure_running()  # Started on demand, it would undo `signals_held`.
    workers = [Worker(settings, own, logs) for own in listeners]
    with tempfile.TemporaryDirectory(prefix="astragal-metrics-", ignore_cleanup_errors=True) as metrics:
        os.environ[METRICS_FOLDER] = metrics
        try:
            for worker in workers:
                worker.start()
            if _all_started(workers, stopping):
                on_ready()
            while not stopping.asked:
                time.sleep(TICK)
                for worker in workers:
                    if not worker.is_alive() and worker.age() > RESTART_PAUSE and not stopping.asked:
                        worker.replace()
        finally:
            for worker in workers:
                worker.ask_to_stop()
            deadline = time.monotonic() + WORKER_GRACE + 2 * TICK
            for worker in workers:
                worker.end_by(deadline)


def _all_started(workers: list["Worker"], stopping: Stopping) -> bool:
    starting = {worker.report: worker for worker in workers}
    while starting and not stopping.asked:
        wait(starting, TICK)
        for report in [report for report in starting if report.poll()]:
            if failure := starting.pop(report).failure():
                raise SetupError(failure)
    return not stopping.asked


class Worker:
    """A place for one worker process. Its listeners outlive it, and pass to its replacement."""

    def __init__(self, settings: Settings, listeners: list[socket.socket], logs: Logs) -> None:
        self._arguments = (settings, listeners, logs)
        self._listeners = listeners
        self._process: multiprocessing.context.SpawnProcess | None = None

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.report, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_work, args=(*self._arguments, theirs))
        with theirs, signals_held():
            process.start()
        self._process, self._started = process, time.monotonic()
        self._failure: str | None = None

    def is_alive(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def age(self) -> float:
        return time.monotonic() - self._started

    def failure(self) -> str:
        """Why it could not start, or nothing if it did. It reports once, as soon as it knows."""
        if self._failure is None:
            try:
                self._failure = str(self.report.recv())
            except EOFError:
                self._failure = "a worker ended as it was starting"
        return self._failure

    def replace(self) -> None:
        assert self._process is not None
        # No worker can start while Redis is away, and callers must not queue for one meanwhile.
        for listener in self._listeners:
            step_aside(listener)
        cause = self.failure() or f"exit status {self._process.exitcode}"
        log.warning("worker %s has ended (%s); starting another", self._process.pid, cause)
        mark_process_dead(self._process.pid)  # type: ignore[no-untyped-call]
        self.report.close()
        self.start()

    def ask_to_stop(self) -> None:
        for listener in self._listeners:
            listener.close()
        if self._process is not None:
            self._process.terminate()

    def end_by(self, deadline: float) -> None:
        if self._process is not None:
            self._process.join(max(0, deadline - time.monotonic()))
            self._process.kill()


def _work(settings: Settings, listeners: list[socket.socket], logs: Logs, report: Connection) -> None:
    def tell(failure: str = "") -> None:
        with contextlib.suppress(BrokenPipeError):
            report.send(failure)

    logs.start()
    for listener in listeners:
        listener.set_inheritable(False)
    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    with Stopping(WORKER_GRACE) as stopping:
        try:
            run_node(settings, listeners, stopping, on_ready=tell)
        except SetupError as error:
            tell(str(error))
    if not _supervisor().is_alive():
        shutil.rmtree(os.environ[METRICS_FOLDER], ignore_errors=True)


def _supervisor() -> multiprocessing.process.BaseProcess:
    supervisor = multiprocessing.parent_process()
    assert supervisor is not None
    return supervisor


def _stop_when_orphaned() -> None:
    _supervisor().join()
    os.kill(os.getpid(), signal.SIGTERM)
