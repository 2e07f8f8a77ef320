"""What all workers must agree on: counts in a moving window, and marks that expire.

They lie in SQLite, which needs nothing installed. With Redis they hold across machines too, and
while Redis is down each machine goes by its own.
"""

import sqlite3
import time
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, TypeVar

from limits import RateLimitItemPerSecond
from limits.aio.storage import RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter
from limits.errors import StorageError

from stipule.gateway import log

T = TypeVar("T")

_MINUTE = 60
_MONTH = 30 * 86_400  # as long as providers keep a response
_MARK = RateLimitItemPerSecond(1, _MONTH)
_REDIS_SECONDS, _SECONDS_WITHOUT_REDIS = 1, 5
_TABLES = """
    pragma journal_mode = wal; pragma synchronous = off;
    create table if not exists hits (name text, expires real);
    create index if not exists by_name on hits (name, expires);
    create index if not exists by_time on hits (expires);
"""


class Windows:
    """One machine's hits, by name. `path` is a file where there are several workers."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._connect().close()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, isolation_level=None)
        database.executescript(_TABLES)
        return database

    # Opened on first use, since a connection must not cross a fork.
    _database = cached_property(_connect)

    def hit(self, name: str, most: int, seconds: float) -> float:
        """Count one for some time and give 0. If there are `most`, say when the first expires."""
        now, run = time.time(), self._database.execute
        run("delete from hits where expires <= ?", [now])
        counted = (
            "insert into hits select ?1, ?2 where (select count(*) from hits where name = ?1) < ?3"
        )
        if run(counted, [name, now + seconds, most]).rowcount:
            return 0
        return run("select min(expires) from hits where name = ?", [name]).fetchone()[0] or now

    def has(self, name: str) -> bool:
        """Tell whether a name has a hit."""
        found = "select 1 from hits where name = ? and expires > ?"
        return bool(self._database.execute(found, [name, time.time()]).fetchone())

    def clear(self, name: str) -> None:
        """Forget a name's hits."""
        self._database.execute("delete from hits where name = ?", [name])


class Shared:
    """The gateway's rate limits and marks."""

    def __init__(self, path: str, redis_url: str | None) -> None:
        self.local, self._redis_url = Windows(path), redis_url
        self._redis_is_back_at = 0.0

    @cached_property
    def _redis(self) -> MovingWindowRateLimiter:
        limits: Any = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _REDIS_SECONDS)
        url = f"async+{self._redis_url}"
        storage = RedisStorage(
            url, wrap_exceptions=True, implementation="redispy", key_prefix="stipule", **limits
        )
        return MovingWindowRateLimiter(storage)

    async def _ask(self, question: Callable[[], Awaitable[T]]) -> T | None:
        """Give the answer of Redis, or None while there is no Redis to ask."""
        if self._redis_url is None or time.monotonic() < self._redis_is_back_at:
            return None
        try:
            return await question()
        except StorageError as error:
            # Its message may hold the URL, and so a password.
            kind = type(error.storage_error).__name__
            log.error("Redis failed (%s); this machine counts alone", kind)
            self._redis_is_back_at = time.monotonic() + _SECONDS_WITHOUT_REDIS
            return None

    async def hit(self, name: str, per_minute: int) -> float:
        """Count a request and give 0, or say at what time the next one may come."""
        opens = await self._ask(lambda: self._hit(name, per_minute))
        return self.local.hit(name, per_minute, _MINUTE) if opens is None else opens

    async def _hit(self, name: str, per_minute: int) -> float:
        rate = RateLimitItemPerSecond(per_minute, _MINUTE)
        if await self._redis.hit(rate, name):
            return 0
        return (await self._redis.get_window_stats(rate, name)).reset_time

    async def mark(self, name: str) -> None:
        """Set a mark, for a month."""
        self.local.hit(name, 1, _MONTH)
        await self._ask(lambda: self._redis.hit(_MARK, name))

    async def unmark(self, name: str) -> None:
        """Take a mark away."""
        self.local.clear(name)
        await self._ask(lambda: self._redis.clear(_MARK, name))

    async def is_marked(self, name: str) -> bool:
        """Tell whether any worker has set a mark."""
        if self.local.has(name):
            return True
        return await self._ask(lambda: self._redis.test(_MARK, name)) is False
