"""Threads for work that may take long: few, with a time limit, and stopped when no one waits."""

import asyncio
import contextvars
import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from stipule.gateway.errors import NO_RETRY, ApiError

T = TypeVar("T")

#: Up to this many bytes, a check costs less than handing it to a thread.
QUICK_SIZE = 1 << 15
# Python runs one thread at a time, so more would only slow the event loop.
_THREADS = 2
_MOST_WAITING = 256


class _Abandoned(BaseException):
    """Raised inside work that nobody waits for."""


def _raise_in(thread: int, error: type[BaseException] | None) -> None:
    """Have a thread raise at its next instruction. Without an error, call that off."""
    given = ctypes.py_object(error) if error else None
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), given)


class _Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self._work, self._context = work, contextvars.copy_context()
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._is_stopped = False

    def run(self) -> T:
        """The exception of `stop` can arrive only in here, and never in the pool's own code."""
        try:
            with self._lock:
                if self._is_stopped:
                    raise _Abandoned
                self._thread = threading.get_ident()
            return self._context.run(self._work)
        finally:
            with suppress(_Abandoned), self._lock:
                self._thread = None
                _raise_in(threading.get_ident(), None)

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            if self._thread is not None:
                _raise_in(self._thread, _Abandoned)


class HeavyPool:
    """Work waits its turn, and the wait counts towards its time limit."""

    def __init__(self, seconds: float) -> None:
        self._threads, self._seconds = ThreadPoolExecutor(_THREADS, "heavy"), seconds
        self._under_way = 0

    async def run(self, work: Callable[[], T]) -> T:
        """Give the work's result. If the caller is cancelled, so is the work."""
        if self._under_way >= _MOST_WAITING:
            message = f"{_MOST_WAITING} checks are waiting already"
            raise ApiError(503, "overloaded", message, headers={"retry-after": "1"})
        job = _Job(work)
        self._under_way += 1
        try:
            async with asyncio.timeout(self._seconds):
                return await asyncio.wrap_future(self._threads.submit(job.run))
        except TimeoutError:
            message = f"the check took over {self._seconds:g} s (--check-timeout)"
            raise ApiError(504, "check_timeout", message, headers=NO_RETRY) from None
        finally:
            self._under_way -= 1
            job.stop()
