"""Time `stipule audit` on generated logs, with one worker and two, and watch its memory."""

import itertools
import json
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


def run(log, output, workers):
    """Give the seconds, and the most megabytes that all of the processes held together."""
    command = [
        sys.executable,
        "-m",
        "stipule.cli",
        "audit",
        log,
        "-o",
        output,
        "--workers",
        str(workers),
    ]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        except psutil.Error:
            continue
        time.sleep(0.25)
    return time.perf_counter() - start, peak / 2**20


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log.jsonl"), Path(folder, "out")
        for count, worker_counts in ((100_000, [2]), (1_000_000, [2, 1])):
            write_log(log, count)
            for workers in worker_counts:
                seconds, megabytes = run(log, output, workers)
                assert json.loads((output / "summary.json").read_text())["records"] == count
                print(
                    f"{count:>9,} replies, {workers} workers: "
                    f"{count / seconds:,.0f} a second, {megabytes:.0f} MB"
                )
