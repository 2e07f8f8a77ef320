"""The corpus, and a timer that shares out the machine's noise."""

import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path

import hyperscan
from workloads import RULES

from stipule.enforcement.rules import engine_of

HERE = Path(__file__).parent
CORPUS = HERE / "corpus" / "replies.jsonl"


def read_replies(path=CORPUS):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def fixer(replies):
    calls = [(reply["text"], reply["mode"], reply.get("blocks")) for reply in replies]

    def run():
        for text, mode, blocks in calls:
            RULES.fix(text, mode, blocks=blocks)

    return run


def bare_scanner(replies):
    """Scan each reply with its mode's own database, if it has one, and drop the matches."""
    databases = [engine_of(RULES).mode(reply["mode"]).database for reply in replies]
    calls = [
        (database.scan, reply["text"].encode(), hyperscan.Scratch(database), database)
        for reply, database in zip(replies, databases, strict=True)
        if database
    ]

    def run():
        for scan, data, scratch, _ in calls:
            scan(data, None, 0, None, scratch)

    return run


def word_counter(*texts):
    """Count the words of the texts: a yardstick for work that is mostly Python's."""
    return lambda: Counter(re.findall(r"\w+", " ".join(texts).lower()))


def fastest(*functions, rounds=25, repeats=20):
    """Give each function's best processor time in seconds. They take turns, round by round."""
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.thread_time()
            for _ in range(repeats):
                function()
            best[index] = min(best[index], (time.thread_time() - start) / repeats)
    return best


def cost_ratio(function, peer, rounds=200, repeats=10):
    """Give the median ratio of two processor times that are taken side by side.

    A ratio of best times would jump whenever only one side meets a quiet moment of the machine.
    """
    pairs = (fastest(function, peer, rounds=1, repeats=repeats) for _ in range(rounds))
    return statistics.median(ours / theirs for ours, theirs in pairs)
