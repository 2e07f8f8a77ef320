"""`stipule ground` and `stipule summaries`."""

import json

from click.testing import CliRunner

from stipule.cli import main
from stipule.grounding import verdict_schema

EVIDENCE = "The Brava K5 kettle costs $89."


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


def test_a_file_is_checked_against_evidence_files(tmp_path):
    (tmp_path / "page.txt").write_text(EVIDENCE)
    right = run("ground", "-", "-e", tmp_path / "page.txt", "--claims", stdin="It costs $89.")
    assert right.exit_code == 0
    assert f"evidence 1: {EVIDENCE}" in right.stdout
    wrong = run("ground", "-", "-e", tmp_path / "page.txt", stdin="It costs $98.")
    assert wrong.exit_code == 1
    assert "the evidence gives $89 here, not $98" in wrong.stdout


def test_a_bad_record_does_not_stop_the_run():
    records = [{"response": "Hi"}, {"id": 7, "response": EVIDENCE, "evidence": [EVIDENCE]}]
    result = run(
        "ground", "-", "--jsonl", "--format", "jsonl", stdin="\n".join(map(json.dumps, records))
    )
    bad, good = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 2
    assert "no `evidence`" in bad["error"]
    assert list(good) == ["id", *verdict_schema()["required"]]


def test_the_schema_is_printed():
    assert json.loads(run("ground", "--schema").stdout) == verdict_schema()


def test_summaries_end_with_checks_and_warnings():
    section = {"section_title": "Price", "section_text": EVIDENCE, "key_points": ["It costs $98."]}
    result = run("summaries", "-", stdin=json.dumps({"section_summaries": [section]}))
    notes = result.stdout.partition("Checks & Warnings")[2]
    assert result.exit_code == 1
    assert "Price: Section very short: summary may be incomplete." in notes
    assert 'Price: removed "It costs $98."' in notes


def test_a_records_threshold_wins_over_the_flag():
    record = {
        "response": "The Brava K5 kettle is cordless.",
        "evidence": [{"id": 1, "text": EVIDENCE}],
    }
    lines = "\n".join(map(json.dumps, [record, record | {"threshold": 0.9}]))
    result = run("ground", "-", "--jsonl", "--format", "jsonl", "--threshold", 0, stdin=lines)
    decisions = [json.loads(line)["decision"] for line in result.stdout.splitlines()]
    assert decisions == ["APPROVE", "REVISE"]
