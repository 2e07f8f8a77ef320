"""The audit reads the answers of all three protocols, bare and in batch files."""

import json

import pytest
from click.testing import CliRunner
from support import ROOT

from stipule.cli import main

TEXT, CALL = "Chase pays more.", {"amount": 900, "currency": "USD"}
FUNCTION = {"name": "refund", "arguments": json.dumps(CALL)}
MESSAGE = {"role": "assistant", "content": TEXT, "tool_calls": [{"function": FUNCTION}]}
COMPLETION = {"choices": [{"message": MESSAGE}]}
SAID = {"type": "message", "content": [{"type": "output_text", "text": TEXT}]}
RESPONSE = {
    "object": "response",
    "text": {},
    "output": [SAID, {"type": "function_call"} | FUNCTION],
}
BLOCKS = [{"type": "text", "text": TEXT}, {"type": "tool_use", "name": "refund", "input": CALL}]
ANTHROPICS = {"type": "message", "role": "assistant", "content": BLOCKS}


@pytest.mark.parametrize(
    "record",
    [
        COMPLETION,
        RESPONSE,
        ANTHROPICS,
        {"custom_id": "a", "response": {"status_code": 200, "body": COMPLETION}, "error": None},
        {"custom_id": "a", "response": {"status_code": 200, "body": RESPONSE}, "error": None},
        {"custom_id": "a", "result": {"type": "succeeded", "message": ANTHROPICS}},
        {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": BLOCKS}]},
    ],
)
def test_the_text_and_the_calls_are_checked(tmp_path, record):
    (log := tmp_path / "log.jsonl").write_text(json.dumps(record))
    given = [f"--given={each}" for each in ("account=1", "rates=1", "system=Help")]
    rules = ["--rules", str(ROOT / "examples" / "agent.stip"), "--mode", "bank"]
    done = CliRunner().invoke(
        main, ["audit", str(log), *rules, *given, "-o", str(tmp_path / "out")]
    )
    assert done.exit_code == 1, done.output
    summary = (tmp_path / "out" / "summary.json").read_text()
    assert ("RIVAL" in summary, "REFUND_LIMIT" in summary) == (True, True)
