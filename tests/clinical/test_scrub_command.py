"""`stipule scrub`."""

import json

import pytest
from click.testing import CliRunner

from stipule.cli import main
from stipule.clinical import original_text, read_audit_log


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["scrub", *map(str, arguments)], input=stdin)


def test_a_softened_reply_passes_with_its_report():
    result = run("-", stdin="Zinc cures colds.")
    assert result.exit_code == 0
    assert "Zinc effectively treats colds." in result.stdout
    assert "VALIDATION STATUS: PASSED (with modifications)" in result.stdout


def test_a_flag_exits_with_one_and_is_logged(tmp_path):
    patient, log = tmp_path / "patient.json", tmp_path / "log.jsonl"
    patient.write_text('{"medications": ["warfarin"]}')
    result = run("-", "--patient", patient, "--audit-log", log, stdin="Take Advil.")
    assert result.exit_code == 1
    assert list(map(original_text, read_audit_log(log))) == ["Take Advil."]


def test_no_text_is_shown_when_the_log_cannot_be_written(tmp_path):
    result = run("-", "--audit-log", tmp_path, stdin="Take Advil.")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"patient": {"age_years": "abc"}}, "must be a number"),
        ({"pateint": {}}, "did you mean `patient`"),
        ({"allergies": ["sulfa"]}, "inside `patient`"),
        ({"text": None}, "no `text`"),
    ],
)
def test_a_bad_record_is_reported_and_the_run_goes_on(fields, cause):
    records = [{"text": "Rest."} | fields, {"id": 7, "text": "Rest.", "patient_id": 3}]
    result = run("-", "--jsonl", "--format", "jsonl", stdin="\n".join(map(json.dumps, records)))
    bad, good = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, bad["line"], good["id"], good["status"]) == (2, 1, 7, "passed")
    assert cause in bad["error"]


def test_an_error_in_the_patient_file_names_that_file(tmp_path):
    patient = tmp_path / "patient.json"
    patient.write_text('{"egfr": "22"}')
    result = run("-", "--patient", patient, stdin="Take Advil.")
    assert result.exit_code == 2
    assert f"{patient}: `patient.egfr` must be a number" in result.stderr
