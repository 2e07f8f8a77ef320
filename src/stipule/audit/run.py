"""Run an audit from its logs to its folder."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from stipule.audit.folder import Folder, require_parquet
from stipule.audit.logs import BATCH_BYTES, Batch, batches
from stipule.audit.report import report_html
from stipule.audit.tally import TALLY_FORMAT
from stipule.audit.worker import Checked, Job
from stipule.runtime.bundle import ENGINE, digest
from stipule.runtime.mode import Mode

Runner = Callable[[Job, Iterable[Batch]], Iterator[Checked]]


def total_bytes(paths: list[str]) -> int:
    """Sum the sizes of the logs."""
    return sum(map(os.path.getsize, paths))


def _fingerprint(job: Job, paths: list[str]) -> str:
    """Name all that decides the batches and their results. The runner is no part of it."""
    files = [(path, (stat := os.stat(path)).st_size, stat.st_mtime_ns) for path in paths]
    gates = [(type(gate).__qualname__, repr(vars(gate))) for gate in job.gates]
    settings = [job.engine.phase, job.fields, job.mode, job.usual.phase, job.usual.references]
    settings.append(job.usual.given)
    formats = [ENGINE, TALLY_FORMAT, BATCH_BYTES]
    return digest([formats, job.engine.rules_hash, settings, gates, files])


def run_audit(
    job: Job,
    paths: list[str],
    output: str,
    runner: Runner,
    *,
    parquet: bool = False,
    gate_modes: Sequence[Mode] = (),
    on_progress: Callable[[int], None] = lambda _: None,
) -> tuple[dict[str, Any], bool]:
    """Return the summary, and whether the run resumed. `on_progress` gets the bytes read so far.

    The rules of `gate_modes` document the codes that gates report.
    """
    if any(path.lower().endswith(".parquet") for path in paths):
        require_parquet()
    reached = deque[int]()

    def all_batches() -> Iterator[Batch]:
        before, numbers = 0, itertools.count()
        for path in paths:
            size = os.path.getsize(path)
            for batch, offset in batches(path, job.fields.text):
                reached.append(before + (offset or size))
                yield batch._replace(number=next(numbers))
            before += size

    with Folder(output, _fingerprint(job, paths), parquet=parquet) as folder:
        remaining, resumed = all_batches(), bool(folder.batches_done)
        for _ in itertools.islice(remaining, folder.batches_done):
            reached.popleft()
        for checked in runner(job, remaining):
            folder.add(checked)
            on_progress(reached.popleft())
        summary = folder.tally.summary(job.engine.rules_hash)
        modes = [*job.engine.with_inputs, *gate_modes]
        folder.publish(summary, report_html(summary, folder.tally, modes, paths))
        return summary, resumed
