"""Each save gets a new process. The port and Redis stay with this one, so callers wait and rooms last."""

import multiprocessing
import socket
from collections.abc import Callable
from multiprocessing.process import BaseProcess

import watchfiles

from astragal.dev import node
from astragal.dev.project import Project

_TIME_TO_STOP = 2.0
_TICK_MILLISECONDS = 100


def keep_serving(
    project: Project,
    redis_url: str,
    listener: socket.socket,
    start_logs: Callable[[], None],
    is_stopping: Callable[[], bool],
) -> None:
    # Forked from a process that has imported all but the author's code, a node starts in a moment.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([node.__name__, "astragal.cli.logs"])

    def start(trouble: str = "") -> BaseProcess:
        process = processes.Process(target=node.run, args=(project, redis_url, listener, start_logs, trouble))
        process.start()
        return process

    saves = watchfiles.watch(
        *project.folders,
        watch_filter=lambda _, file: project.is_source(file),
        rust_timeout=_TICK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    next(saves)  # Only now is it watching.
    process = start()
    try:
        for saved in saves:
            if is_stopping():
                return
            if saved:
                _stop(process)
                process = start()
            elif (status := process.exitcode) is not None:
                process = start(
                    f"The game's process ended with status {status}. Save a file to start it again."
                )
    finally:
        _stop(process)


def _stop(process: BaseProcess) -> None:
    process.terminate()
    process.join(_TIME_TO_STOP)
    process.kill()  # Which loses no confirmed move.
    process.join()
