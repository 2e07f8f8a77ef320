"""Time the packs `pii` and `secrets` against Presidio, and count the values that each finds.

    python benches/personal_data.py replies.jsonl --labelled labelled.jsonl

Each line has a `text`. A labelled one also has `expect.hidden`, the list of its personal values.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from common import HERE, fastest, read_replies

import stipule

PRIVATE = """
import builtin "pii"
import builtin "secrets"
mode private { use mask_pii, mask_secrets }
"""
BATCH = 100


class Presidio:
    """Its six matching recognisers, in a process of the peers' own environment."""

    def __init__(self, process):
        self._process = process

    def read(self, texts):
        """Give the processor time for these texts, and the spans found in each."""
        print(json.dumps(texts), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            sys.exit("Presidio did not answer: install benches/peers/requirements.txt for --peers")
        return json.loads(answer)


def compare_times(rules, presidio, texts):
    """The two take turns, batch by batch, so that both meet the same noise."""
    ours = theirs = 0
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]

        def run(batch=batch):
            for text in batch:
                _ = rules.check(text, "private").errors

        ours += fastest(run, rounds=3, repeats=1)[0]
        theirs += min(presidio.read(batch)[0] for _ in range(3))
    print(f"{len(texts):,} replies of {sum(map(len, texts)) / len(texts):,.0f} characters")
    for name, seconds in (("Stipule", ours), ("Presidio", theirs)):
        print(f"{name:9} {1e6 * seconds / len(texts):9,.1f} µs  x{seconds / ours:.0f}")


def is_covered(value, text, spans):
    """Tell whether every letter and digit of the value lies in a span."""
    start = text.index(value)
    places = (start + offset for offset, character in enumerate(value) if character.isalnum())
    return all(any(low <= place < high for low, high in spans) for place in places)


def compare_findings(rules, presidio, cases):
    texts, values = [case["text"] for case in cases], [case["expect"]["hidden"] for case in cases]
    ours = [[(f.start, f.end) for f in rules.check(text, "private").findings] for text in texts]
    for name, found in (("Stipule", ours), ("Presidio", presidio.read(texts)[1])):
        rows = list(zip(texts, values, found, strict=True))
        covered = [is_covered(v, text, spans) for text, hidden, spans in rows for v in hidden]
        alarms = [bool(spans) for _, hidden, spans in rows if not hidden]
        print(
            f"{name:9} finds {sum(covered)} of {len(covered)} values "
            f"({sum(covered) / len(covered):.1%}), "
            f"and flags {sum(alarms)} of {len(alarms)} other texts"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--labelled", type=Path)
    parser.add_argument(
        "--peers", type=Path, default=HERE.parent / ".venv-peers", help="a virtual environment"
    )
    options = parser.parse_args()
    if not (python := options.peers / "bin" / "python").exists():
        parser.error("install benches/peers/requirements.txt in the environment that --peers names")
    rules, command = stipule.loads(PRIVATE), [python, HERE / "peers" / "presidio.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        presidio = Presidio(peer)
        compare_times(rules, presidio, [reply["text"] for reply in read_replies(options.replies)])
        if options.labelled:
            compare_findings(rules, presidio, read_replies(options.labelled))


if __name__ == "__main__":
    main()
