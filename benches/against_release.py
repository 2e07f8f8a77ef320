"""Time this checkout and another install of Stipule side by side, on the paths that products take.

git worktree add ../release 1fa16b8
python3 -m venv .venv-release && .venv-release/bin/pip install ../release
python benches/against_release.py .venv-release [--replies FILE] [--chats FILE] [--pages FILE]
"""

import argparse
import json
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = HERE / "corpus" / "replies.jsonl"
FEWEST_TEXTS = 2000


def ask(worker, work, records):
    print(json.dumps([work, records]), file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def compare(workers, work, path, turn):
    """Print the two mean times, and their ratio over the whole file."""
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    batches = [records[at : at + turn] for at in range(0, len(records), turn)]
    batches *= -(-FEWEST_TEXTS // len(records))
    for worker in workers:
        ask(worker, work, batches[0])
    turns = [[ask(worker, work, batch) for worker in workers] for batch in batches]
    ours, theirs = (sum(side) / sum(map(len, batches)) * 1e6 for side in zip(*turns, strict=True))
    median = statistics.median(other / own for own, other in turns)
    print(f"{work:7}{ours:9.1f} µs{theirs:9.1f} µs  x{theirs / ours:.2f} (median x{median:.2f})")
    return records


def compare_lag(workers, records):
    """Print how far the text that a stream has released is behind the other's, piece by piece."""
    ahead = behind = pieces = late = 0
    for record in records:
        ours, theirs = (ask(worker, "shown", [record]) for worker in workers)
        leads = [own - other for own, other in zip(ours, theirs, strict=True)]
        ahead += sum(lead > 0 for lead in leads)
        behind += sum(lead < 0 for lead in leads)
        pieces, late = pieces + len(leads), late + (min(leads, default=0) < 0)
    print(f"of {pieces:,} pieces, ahead at {ahead:,}; behind at {behind:,}, in {late} replies")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="a virtual environment")
    for name, work in (("replies", "check"), ("chats", "stream"), ("pages", "scrub")):
        parser.add_argument(f"--{name}", type=Path, default=CORPUS, help=f"JSON Lines to {work}")
    parser.add_argument("--turn", type=int, default=20, help="texts before the other side's turn")
    options = parser.parse_args()
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers = [
            stack.enter_context(subprocess.Popen([python, HERE / "workloads.py"], **pipes))
            for python in (sys.executable, options.release / "bin" / "python")
        ]
        print(f"{'':7}{'this':>12}{'release':>12}")
        compare(workers, "check", options.replies, options.turn)
        compare_lag(workers, compare(workers, "stream", options.chats, options.turn))
        compare(workers, "scrub", options.pages, options.turn)


if __name__ == "__main__":
    main()
