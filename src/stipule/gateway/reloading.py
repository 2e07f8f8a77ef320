"""Follow the rule files and the facts file, and swap in each version that loads."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path

from stipule.gateway import log
from stipule.gateway.policy import Policy
from stipule.runtime.errors import StipuleError

POLL_SECONDS = 0.25
# A failed load may hang on a file that we don't know of yet, so it is tried again.
_POLLS_BETWEEN_RETRIES = 20

_Stamps = dict[str, tuple[int, int, int] | None]


class LivePolicy:
    """`current` is the last policy that loaded. `fault` says why the files on disk did not."""

    def __init__(
        self, load: Callable[[], Policy], rules_path: str | None, facts_path: str | None
    ) -> None:
        self._load, self._rules_path, self._facts_path = load, rules_path, facts_path
        self.current = load()
        self.fault: str | None = None
        self._loaded = self._seen = self._stamps()
        self._polls = 0

    async def follow(self) -> None:
        """Reload after each change, until cancelled."""
        while self._loaded:
            await asyncio.sleep(POLL_SECONDS)
            if self.is_due():
                await asyncio.to_thread(self.reload)

    def is_due(self) -> bool:
        """Look at the files. Half of one may compile, so it must first lie still for a look."""
        previous, self._seen, self._polls = self._seen, self._stamps(), self._polls + 1
        is_retry = self.fault and self._polls % _POLLS_BETWEEN_RETRIES == 0
        return bool(self._seen != self._loaded or is_retry) and self._seen == previous

    def reload(self) -> None:
        """Swap in the files as they were last seen, if they load."""
        self._loaded = stamps = self._seen
        try:
            policy = self._load()
        except Exception as error:  # whatever went wrong, the old rules must go on serving
            fault = str(error) if isinstance(error, StipuleError | OSError) else repr(error)
            if fault != self.fault:
                log.error("The old rules stay in force:\n%s", fault)
            self.fault = fault
            return
        if self._stamps() == stamps:
            self.current, self.fault = policy, None
            log.info("Loaded rules %s", policy.engine.rules_hash)

    def _stamps(self) -> _Stamps:
        paths = [path for path in (self._rules_path, self._facts_path) if path]
        if self._rules_path:
            folder = Path(self._rules_path)
            if os.path.isdir(folder):
                paths += map(str, folder.glob("*.[sS][tT][iI][pP]"))
                paths.remove(self._rules_path)  # a log in the folder is no change of rules
            else:
                folder = folder.parent
            paths += [str(folder / name) for name in self.current.engine.bundle.sources]
        return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
