"""Add lines to a private log that several processes share, and that a crash may have cut."""

import os
import stat

from stipule.io.files import StrPath
from stipule.runtime.errors import InputError


def append_lines(path: StrPath, lines: bytes, opening: bytes) -> None:
    """Write through to the disk, or fail. A file that doesn't begin with `opening` is refused."""
    try:
        _append(path, lines, opening)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write the audit log {os.fspath(path)}: {cause}") from None


def _append(path: StrPath, lines: bytes, opening: bytes) -> None:
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a regular file")
        if not opening.startswith(os.pread(descriptor, len(opening), 0).partition(b"\n")[0]):
            raise ValueError("it holds something other than an audit log of this kind")
        if status.st_mode & 0o077:
            os.fchmod(descriptor, 0o600)
        # A writer that was killed leaves half a line, which must not swallow this record.
        if status.st_size and os.pread(descriptor, 1, status.st_size - 1) != b"\n":
            lines = b"\n" + lines
        while lines:
            lines = lines[os.write(descriptor, lines) :]
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
