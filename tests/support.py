"""What several test files share."""

import json
from functools import cache
from pathlib import Path

import stipule

ROOT = Path(__file__).parent.parent


def cases(name):
    """Read a file of model-labelled cases."""
    lines = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def options_of(case):
    return {
        key: case[key] for key in ("blocks", "references", "phase", "finish_reason") if key in case
    }


def codes(lines):
    return {line.partition(":")[0] for line in lines}


@cache
def one_rule(body, definitions=""):
    return stipule.loads(f"{definitions}\nmode m {{ error E {{ {body} }} }}")


def found(selection, text, definitions=""):
    """List the texts of the spans that a selection finds."""
    result = one_rule(f"forbid {selection}", definitions).check(text, "m")
    return [text[finding.start : finding.end] for finding in result.findings]


SALES_REPLY = cases("modes")[0]["text"]
