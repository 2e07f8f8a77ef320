"""The audit log."""

import subprocess
import sys

import pytest

from stipule import InputError, scrub
from stipule.clinical import original_text, read_audit_log

PATIENT = {"medications": ["warfarin"], "allergies": ["penicillin"]}
TEXTS = [
    "",
    "Rest.",
    "Café®: ibuprofen always works.\r\nIt is a cure for pain, and worked in 3 of 9 patients.",
    "Take amoxicillin.",
]
WRITER = """
import sys, stipule
for n in range(20):
    stipule.scrub(f"{sys.argv[2]} {n} " + "word " * 5000, audit_log=sys.argv[1])
"""


@pytest.mark.parametrize("edit", [True, False])
def test_the_original_is_rebuilt_from_each_record(tmp_path, edit):
    log = tmp_path / "log.jsonl"
    results = [scrub(text, patient=PATIENT, edit=edit, audit_log=log) for text in TEXTS]
    records = list(read_audit_log(log))
    assert [original_text(record) for record in records] == TEXTS
    assert {(r["version"], r["rules_hash"]) for r in records} == {(1, results[0].rules_hash)}


def test_an_altered_record_is_noticed(tmp_path):
    scrub("Rest.", audit_log=tmp_path / "log")
    (record,) = read_audit_log(tmp_path / "log")
    with pytest.raises(InputError, match="altered"):
        original_text(record | {"text": "Run."})


def test_only_the_owner_can_read_it(tmp_path):
    (tmp_path / "old").touch(0o644)
    for log in (tmp_path / "new", tmp_path / "old"):
        scrub("Rest.", audit_log=log)
        assert log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("kept", [3, 60])
def test_half_a_record_does_not_spoil_the_next(tmp_path, kept):
    log = tmp_path / "log"
    scrub("First.", audit_log=log)
    log.write_bytes(log.read_bytes()[:kept])
    scrub("Second.", audit_log=log)
    scrub("Third.", audit_log=log)
    torn, *whole = read_audit_log(log)
    assert (torn["line"], list(map(original_text, whole))) == (1, ["Second.", "Third."])


def test_concurrent_writers_lose_nothing(tmp_path):
    log = tmp_path / "log"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, log, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len({original_text(record) for record in read_audit_log(log)}) == 60


def test_the_call_fails_when_the_log_cannot_be_written(tmp_path):
    (tmp_path / "reply.txt").write_text("Not a log.")
    for path in (tmp_path, tmp_path / "missing" / "log", tmp_path / "reply.txt"):
        with pytest.raises(InputError, match="cannot write the audit log"):
            scrub("Rest.", audit_log=path)
    assert (tmp_path / "reply.txt").read_text() == "Not a log."
