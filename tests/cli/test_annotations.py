"""Findings as SARIF and as GitHub's annotations."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from stipule.cli import main

RULES = r"""mode m {
  ## No shouting.
  error LOUD {
    forbid /BANG[^.]*/
    message "Saw {match}"
    passes "BANG"
  }
}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.stip").write_text(RULES)
    Path("a, b.txt").write_text("Hi.\n😀 BANG 5% [x](y)\n::error::z.", encoding="utf-8")
    Path("log.jsonl").write_text('{"id": "k", "text": "BANG."}\nnot json\n')


def check(output):
    arguments = ["check", "a, b.txt", "log.jsonl", "--rules", "r.stip", "--format", output]
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == 2
    return done.stdout


def test_a_reply_cannot_write_a_workflow_command():
    trouble, text, record = check("github").splitlines()
    assert trouble.startswith("::error file=log.jsonl,line=2,title=input::not JSON")
    assert text.startswith("::error file=a%2C b.txt,line=2,endLine=3,title=LOUD::Saw BANG 5%25 ")
    assert record == "::error file=log.jsonl,line=1,title=LOUD::Saw BANG (k, at 1:1 of the reply)"


def test_sarif_places_a_finding_and_keeps_text_as_text():
    (run,) = json.loads(check("sarif"))["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b.txt"},
        "region": {"startLine": 2, "startColumn": 3, "endLine": 3, "endColumn": 11},
    }
    assert r"\[x\](y)" in run["results"][0]["message"]["text"]
    assert run["tool"]["driver"]["rules"][0]["shortDescription"] == {"text": "No shouting."}
    assert not run["invocations"][0]["executionSuccessful"]


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="no SARIF schema; run .ci/adapters")
def test_sarif_is_valid_against_its_schema():
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8-sig"))
    tested = CliRunner().invoke(main, ["test", "r.stip", "--format", "sarif"]).stdout
    for log in map(json.loads, (check("sarif"), tested)):
        assert log["runs"][0]["results"]
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
