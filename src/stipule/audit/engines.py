"""Map `check_batch` over batches, in order: on this machine's cores, or on Ray Data."""

import gc
import itertools
import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import lru_cache
from typing import Any

from stipule.audit.logs import Batch
from stipule.audit.worker import Checked, Job, check_batch
from stipule.runtime.errors import StipuleError, missing_extra

# Ray Data takes its input as a list, so it is fed in waves. Rows are held in memory; a stretch of
# a file is only its address.
_WAVE_OF_STRETCHES = 4096
_WAVE_OF_ROWS = 64
_BATCHES_PER_TASK = 4
# A batch allocates many objects and hardly a cycle.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


@lru_cache(maxsize=1)
def _unpickled(job: bytes) -> Job:
    loaded: Job = pickle.loads(job)  # written by this run's own driver
    return loaded


_jobs: list[Job] = []  # in a worker of the pool, its one job


def _run(batch: Batch) -> Checked:
    return check_batch(_jobs[0], batch)


def _start_worker(job: Job) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""
    _jobs.append(job)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start_method(job: Job) -> str:
    """Fork, which spares each worker 0.25 s of imports, where no thread or gate can hold state."""
    try:
        return "spawn" if job.gates or len(os.listdir("/proc/self/task")) > 1 else "fork"
    except OSError:
        return "spawn"


def on_this_machine(job: Job, batches: Iterable[Batch], workers: int) -> Iterator[Checked]:
    """Use a pool of processes, unless there is one worker or one batch."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    head = list(itertools.islice(batches := iter(batches), 2))
    if workers == 1 or len(head) < 2:
        yield from (check_batch(job, batch) for batch in itertools.chain(head, batches))
        return
    running = deque[Future[Checked]]()
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context(_start_method(job)), _start_worker, (job,)
    )
    try:
        for batch in itertools.chain(head, batches):
            running.append(pool.submit(_run, batch))
            if len(running) > 3 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor:
        raise StipuleError("a worker was killed; run the same command again to resume") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _waves(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    wave: list[Batch] = []
    held = 0
    for batch in batches:
        wave.append(batch)
        held += bool(batch.rows)
        if len(wave) >= _WAVE_OF_STRETCHES or held >= _WAVE_OF_ROWS:
            yield wave
            wave, held = [], 0
    if wave:
        yield wave


def _run_row(row: dict[str, Any], job: bytes, folder: str) -> dict[str, Any]:
    batch: Batch = pickle.loads(row["batch"])
    try:
        return {
            "checked": pickle.dumps(check_batch(_unpickled(job), batch._replace(folder=folder)))
        }
    except StipuleError as error:
        return {"checked": pickle.dumps(StipuleError(f"on a Ray node: {error}"))}


def on_ray(job: Job, batches: Iterable[Batch], address: str | None) -> Iterator[Checked]:
    """Use Ray Data, which also retries the batches of a worker that dies."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
        import ray.data
    except ImportError:
        raise missing_extra("--engine ray", "ray") from None
    try:
        ray.init(address, logging_level="error", log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError) as error:
        raise StipuleError(f"cannot reach Ray at {address}: {error}") from None
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    arguments = (pickle.dumps(job), os.getcwd())
    try:
        for wave in _waves(batches):
            rows = [{"batch": pickle.dumps(batch)} for batch in wave]
            dataset = ray.data.from_items(
                rows, override_num_blocks=-(-len(rows) // _BATCHES_PER_TASK)
            )
            for row in dataset.map(_run_row, fn_args=arguments).iter_rows():
                if isinstance(checked := pickle.loads(row["checked"]), StipuleError):
                    raise checked
                yield checked
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise StipuleError(f"Ray failed ({cause}); run the same command again to resume") from None
    finally:
        ray.shutdown()
