"""`--workers`: fork the processes that serve, and replace each one that dies.

Forks share the compiled rules. The parent follows the files too, so that a new worker starts with
the last rules that loaded, whatever lies on the disk by then.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from stipule.gateway import log
from stipule.gateway.reloading import POLL_SECONDS, LivePolicy
from stipule.runtime.errors import StipuleError

#: Serves, and calls its argument once it is ready to.
Work = Callable[[Callable[[], None]], None]

_FORKS = multiprocessing.get_context("fork")


def supervise(
    work: Work, count: int, policies: Sequence[LivePolicy], on_ready: Callable[[], None]
) -> None:
    """Keep `count` workers going until a signal comes, and then wait for them to finish."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    workers: list[BaseProcess] = []
    try:
        for _ in range(count):
            workers.append(_start(work))
        on_ready()
        while True:
            wait([worker.sentinel for worker in workers], POLL_SECONDS)
            for policy in filter(LivePolicy.is_due, policies):
                policy.reload()
            for at, worker in enumerate(workers):
                if not worker.is_alive():
                    log.error("Worker %s ended (%s); starting another", worker.pid, worker.exitcode)
                    workers[at] = _start(work)
    finally:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _start(work: Work) -> BaseProcess:
    """Fork a worker, and wait until it is ready or has said why it can't be."""
    listening, saying = _FORKS.Pipe(duplex=False)
    with listening, saying:
        worker = _FORKS.Process(target=_run, args=(work, saying))
        worker.start()
        wait([listening, worker.sentinel])
        if listening.poll() and (fault := listening.recv()):
            raise StipuleError(fault)
    return worker


def _run(work: Work, saying: Connection) -> None:
    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        try:
            work(lambda: saying.send(None))
        except StipuleError as error:
            saying.send(str(error))
