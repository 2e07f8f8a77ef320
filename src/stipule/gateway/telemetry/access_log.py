"""`--access-log`: a line of JSON for each request. It holds no text of a client or a model."""

import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import WatchedFileHandler
from typing import Any

from stipule.io.json import to_json
from stipule.runtime.errors import InputError


class AccessLog:
    """`-` is standard output. A file can be rotated by moving it."""

    def __init__(self, path: str) -> None:
        try:
            self._handler = (
                logging.StreamHandler(sys.stdout) if path == "-" else WatchedFileHandler(path)
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot write the access log {path}: {cause}") from None

    def append(self, fields: dict[str, Any]) -> None:
        """Write a line. A failure here never costs a reply."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = to_json({"time": now} | {k: v for k, v in fields.items() if v is not None}).decode()
        with suppress(OSError):
            self._handler.handle(logging.makeLogRecord({"msg": line}))
