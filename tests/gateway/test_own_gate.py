"""One toy gate runs in `enforce`, the gateway and the audit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from gateway_process import Gateway
from gateway_support import complete
from scripted_upstream import ScriptedUpstream
from toy_gate import MANNERS, Manners

import stipule
from stipule.cli import main

LOUD, NAMED, MODE = "WE SHIP TODAY.", "We ship Falcon today.", "general-knowledge"
FLAGS = ("--gate", "toy_gate:MANNERS", "--mode", MODE)
PATH = {"PYTHONPATH": str(Path(__file__).parent)}


def enforce(answers, gates):
    asked = []

    def generate(messages, **options):
        asked.append(messages)
        return answers.pop(0)

    return stipule.load().enforce(generate, [], MODE, gates=gates), asked


def test_in_enforce():
    outcome, asked = enforce([LOUD, NAMED], [MANNERS])
    assert outcome.text == "We ship it today."
    assert "- Do not shout" in asked[1][-1]["content"]
    assert outcome.attempts[0].problems == ["SHOUTING: Do not shout"]
    [finding] = outcome.attempts[1].reviews["manners"].findings
    assert (finding.code, finding.line, finding.column) == ("CODE_NAME", 1, 9)


def test_in_the_gateway(tmp_path):
    log = tmp_path / "log.jsonl"
    with ScriptedUpstream() as upstream:
        options = ("--upstream", upstream.url, "--audit-log", log, *FLAGS)
        with Gateway(*options, **PATH) as gateway:
            upstream.will(LOUD, NAMED)
            [only] = complete(gateway).json["choices"]
            upstream.will(LOUD)
            assert complete(gateway).error["codes"] == ["SHOUTING"]
    assert only["message"]["content"] == "We ship it today."
    assert only["stipule"]["manners"] == {"status": "deliver", "codes": ["CODE_NAME"]}
    statuses = [json.loads(line)["manners"] for line in log.read_text().splitlines()]
    assert statuses == ["retry", "deliver", "retry", "retry"]


def test_in_the_audit(tmp_path):
    # Two files are two batches, so the gate also travels to the workers.
    for name, text in (("a", LOUD), ("b", NAMED)):
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"text": text}))
    command = [sys.executable, "-m", "stipule.cli", "audit", "a.jsonl", "b.jsonl", "-o", "out"]
    done = subprocess.run([*command, "--workers", "2", *FLAGS], cwd=tmp_path, env=os.environ | PATH)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (done.returncode, summary["invalid"]) == (1, 1)
    assert summary["codes"] == {"CODE_NAME": 1, "SHOUTING": 1}


class Final(Manners):
    final = True


@pytest.mark.parametrize(
    ("gates", "cause"),
    [([Manners], "`gates` must be"), ([MANNERS] * 2, "same `name`"), ([Final()], "no edits")],
)
def test_a_gate_that_cannot_work_is_explained(gates, cause):
    with pytest.raises(stipule.InputError, match=cause):
        enforce([NAMED], gates)


@pytest.mark.parametrize("name", ["absent_module:GATE", "toy_gate:ABSENT", "toy_gate:Manners", "?"])
def test_a_name_that_is_no_gate_is_explained(name):
    done = CliRunner().invoke(main, ["audit", "a.jsonl", "-o", "out", "--gate", name])
    assert (done.exit_code, f"--gate {name}: " in done.output) == (2, True)
