"""Keep the process in which the slow checks run."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import suppress

from stipule.lsp.marks import Mark

# With -P, a file of the user's project cannot stand in for a module.
_COMMAND = (sys.executable, "-P", "-m", "stipule.lsp.slow_checks")
_PATIENCE_SECONDS = 5


class Worker:
    """Runs one job at a time. The process ends with its input, so it cannot outlive the server."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._busy_since: float | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        """Start the process, unless it runs."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                _COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        return self._process

    async def check(self, name: str, buffers: dict[str, str]) -> list[Mark] | None:
        """Give the marks of a file, or None if the process has ended."""
        self._busy_since = time.monotonic()
        try:
            answer = await asyncio.to_thread(_ask, self.start(), json.dumps([name, buffers]))
        finally:
            self._busy_since = None
        if not answer.endswith(b"\n"):
            self.stop()
            return None
        return [
            Mark(*row)._replace(origin=row[-1] and tuple(row[-1])) for row in json.loads(answer)
        ]

    def abandon_if_slow(self) -> None:
        """End a job that is out of date, if waiting for it costs more than a new process."""
        if self._busy_since and time.monotonic() - self._busy_since > _PATIENCE_SECONDS:
            self.stop()

    def stop(self) -> None:
        """End the process."""
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _ask(process: "subprocess.Popen[bytes]", job: str) -> bytes:
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        process.stdin.write(f"{job}\n".encode())
        process.stdin.flush()
        return process.stdout.readline()
    except (OSError, ValueError):  # it has ended, or `stop` has closed the pipes
        return b""
