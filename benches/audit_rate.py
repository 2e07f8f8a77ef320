"""Time `stipule audit` on generated logs, with one worker and two, and watch its memory.

With `--release VENV`, time it on two workers in turns with the Stipule installed there.
"""

import argparse
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import read_replies

REPLY_BYTES = 1500
PADDING = "We can go through the rest of the details together at the next visit. "


def write_log(path, count):
    """Write the corpus over and over, each reply padded to the usual size. Half are invalid."""
    records = []
    for reply in read_replies():
        padding = PADDING * max(0, round((REPLY_BYTES - len(reply["text"])) / len(PADDING)))
        fields = {"mode": reply["mode"], "text": f"{padding}\n\n{reply['text']}".lstrip()}
        records.append(
            json.dumps(fields | ({"blocks": reply["blocks"]} if "blocks" in reply else {}))[1:]
        )
    with open(path, "w") as file:
        for n, record in zip(range(count), itertools.cycle(records)):
            file.write(f'{{"id": "r{n}", "time": {1767225600 + n * 7}, {record}\n')


def audit_command(python: str | Path, log: Path, output: Path, workers: int) -> list[str]:
    arguments = ["-m", "stipule.cli", "audit", log, "-o", output, "--workers", workers]
    return [str(each) for each in (python, *arguments)]


def take_count(output: Path) -> int:
    """Give the number of replies in a summary, and remove it so that it cannot count twice."""
    summary = json.loads((output / "summary.json").read_text())
    shutil.rmtree(output)
    return summary["records"]


def run(log, output, workers):
    """Give the seconds, and the most megabytes that all of the processes held together."""
    command = audit_command(sys.executable, log, output, workers)
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        except psutil.Error:
            continue
        time.sleep(0.25)
    return time.perf_counter() - start, peak / 2**20


def rates(log: Path, output: Path, replies: int) -> None:
    for count, worker_counts in ((replies // 10, [2]), (replies, [2, 1])):
        write_log(log, count)
        for workers in worker_counts:
            seconds, megabytes = run(log, output, workers)
            assert take_count(output) == count
            print(
                f"{count:>9,} replies, {workers} workers: "
                f"{count / seconds:,.0f} a second, {megabytes:.0f} MB"
            )


def timed(command: list[str]) -> tuple[float, float]:
    """Give a command's seconds by the clock, and those of the processor in all its processes."""
    start, work = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - work


def against(release: Path, log: Path, output: Path, count: int, pairs: int) -> None:
    write_log(log, count)
    pythons, ratios = (release / "bin" / "python", sys.executable), []
    # An installed release has its bytecode. A clone gets it here, or would compile at every start.
    caching = {
        name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    subprocess.run(
        audit_command(sys.executable, log, output, 2), stdout=subprocess.DEVNULL, env=caching
    )
    assert take_count(output) == count
    for pair in range(pairs):
        times = {}
        for side in (1, 0) if pair % 2 else (0, 1):
            times[side] = timed(audit_command(pythons[side], log, output, 2))
            assert take_count(output) == count
        ratios.append([theirs / ours for theirs, ours in zip(times[0], times[1], strict=True)])
        print(f"release {count / times[0][0]:,.0f} a second, this {count / times[1][0]:,.0f}")
    clock, processor = map(statistics.median, zip(*ratios, strict=True))
    print(f"{clock:.2f} times the release's speed by the clock, {processor:.2f} by processor time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, metavar="VENV")
    parser.add_argument("--replies", type=int, help="a million, or 100,000 with --release")
    parser.add_argument("--pairs", type=int, default=7, help="of runs, with --release")
    options = parser.parse_args()
    if options.release and not (options.release / "bin" / "python").exists():
        parser.error(f"{options.release} is no virtual environment")
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log.jsonl"), Path(folder, "out")
        if options.release:
            against(options.release, log, output, options.replies or 100_000, options.pairs)
        else:
            rates(log, output, options.replies or 1_000_000)


if __name__ == "__main__":
    main()
