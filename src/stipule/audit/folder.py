"""The output folder. Work stays out of sight until it is whole, and can be resumed."""

import fcntl
import importlib.util
import json
import os
import shutil
import time
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from stipule.audit.tally import Tally
from stipule.audit.worker import Checked
from stipule.io.files import write_atomically
from stipule.runtime.errors import InputError, missing_extra

_STREAMS = ("findings.jsonl", "unreadable.jsonl")
_SECONDS_BETWEEN_CHECKPOINTS = 1.0
_COLUMNS = ("file", "line", "id", "mode", "code", "severity", "message", "start", "end")


class Folder:
    """Takes checked batches in order. `fingerprint` says which run an earlier checkpoint is of."""

    def __init__(self, path: str, fingerprint: str, *, parquet: bool) -> None:
        self._path, self._fingerprint, self._parquet = Path(path), fingerprint, parquet
        self._work = self._path / ".unfinished"
        self.tally, self.batches_done = Tally(), 0
        self._saved_at = time.monotonic()
        if parquet:
            require_parquet()

    def __enter__(self) -> Self:
        self._work.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._files = [(self._work / f"{name}.part").open("ab") for name in _STREAMS]
        try:
            fcntl.flock(self._files[0], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._close()
            raise InputError(f"another audit is writing to {self._path}") from None
        for file, size in zip(self._files, self._resume(), strict=True):
            file.truncate(size)
            file.seek(size)
        return self

    def _resume(self) -> list[int]:
        checkpoint = self._work / "checkpoint"
        try:
            fingerprint, done, sizes, tally = json.loads(checkpoint.read_bytes())
            intact = all(file.tell() >= size for file, size in zip(self._files, sizes, strict=True))
            if fingerprint == self._fingerprint and intact:
                self.tally, self.batches_done = Tally.from_data(tally), done
                return list(sizes)
        except (OSError, ValueError, TypeError):
            pass  # with no usable checkpoint, the run starts over
        checkpoint.unlink(missing_ok=True)
        return [0] * len(_STREAMS)

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._close()

    def _close(self) -> None:
        for file in self._files:
            file.close()

    def add(self, checked: Checked) -> None:
        """Keep the next batch."""
        self._files[0].write(checked.findings)
        self._files[1].write(checked.unreadable)
        self.tally.add(checked.tally)
        self.batches_done += 1
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            self._save()

    def _save(self) -> None:
        for file in self._files:
            file.flush()
            os.fsync(file.fileno())
        sizes = [file.tell() for file in self._files]
        state = [self._fingerprint, self.batches_done, sizes, self.tally.to_data()]
        write_atomically(self._work / "checkpoint", json.dumps(state).encode())
        self._saved_at = time.monotonic()

    def publish(self, summary: dict[str, Any], page: str) -> None:
        """Put the results in place. `summary.json` goes first and comes last: it marks a whole."""
        self._save()
        names = list(_STREAMS)
        if self._parquet:
            names[0] = "findings.parquet"
            _write_parquet(self._work / "findings.jsonl.part", self._work / "findings.parquet.part")
        for stale in ("summary.json", "report.html", "findings.jsonl", "findings.parquet"):
            (self._path / stale).unlink(missing_ok=True)
        for name in names:
            os.replace(self._work / f"{name}.part", self._path / name)
        write_atomically(self._path / "report.html", page.encode("utf-8", "replace"))
        write_atomically(self._path / "summary.json", f"{json.dumps(summary, indent=2)}\n".encode())
        shutil.rmtree(self._work)


def require_parquet() -> None:
    """Fail early where Parquet cannot be read or written."""
    if not importlib.util.find_spec("pyarrow"):
        raise missing_extra("Parquet", "parquet")


def _write_parquet(source: Path, target: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    numbers = ("line", "start", "end")
    schema = pyarrow.schema((name, "int64" if name in numbers else "string") for name in _COLUMNS)
    with open(source, "rb") as lines, ParquetWriter(target, schema) as writer:
        while chunk := lines.readlines(8 << 20):
            rows = [json.loads(line) for line in chunk]
            for row, line in zip(rows, chunk, strict=True):
                if b"\\ud" in line:  # Parquet cannot hold a lone surrogate
                    row.update(
                        {
                            k: v.encode(errors="replace")
                            for k, v in row.items()
                            if isinstance(v, str)
                        }
                    )
            writer.write_table(pyarrow.Table.from_pylist(rows, schema))
