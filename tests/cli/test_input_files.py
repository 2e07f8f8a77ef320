"""Records and texts, however they were saved or piped."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from stipule.cli import main

RECORDS = [{"id": "a", "text": "I agree."}, {"id": "b", "text": "It always works, the rep says."}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
MASK = 'mode m { error E { forbid "café" fix mask%s } }'


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def ids(done):
    return [json.loads(line).get("id") for line in done.stdout.splitlines()]


@pytest.mark.parametrize("command", [("check", "-m", "role-play"), ("scrub",)])
@pytest.mark.parametrize("text", [json.dumps(RECORDS, indent=1), LINES], ids=["list", "lines"])
@pytest.mark.parametrize("path", ["-", "replies.json"])
def test_records_are_read_as_records(command, text, path):
    Path("replies.json").write_text(text, "utf-16")
    assert ids(run(*command, path, "--format", "jsonl", input=text)) == ["a", "b"]


@pytest.mark.parametrize("value", [{"text": "a", "b": 1}, [{"text": "a"}, {"b": 1}], [], ["a"]])
def test_other_json_is_one_reply(value):
    done = run("check", "-", "-m", "role-play", "--format", "jsonl", input=json.dumps(value))
    assert ids(done) == [None]


def test_a_list_of_records_that_is_not_json_is_refused():
    Path("replies.json").write_text(f"// Exported\n{json.dumps(RECORDS)}")
    done = run("check", "replies.json", "-m", "role-play")
    assert (done.exit_code, done.stderr[:29]) == (2, "error: replies.json: not JSON")


def test_a_bad_line_on_standard_input_is_named():
    done = run("check", "-", "-m", "role-play", input=f'{LINES}{{"text": \n')
    assert (done.exit_code, done.stderr[:26]) == (2, "error: <stdin>:3: not JSON")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_is_read_and_rewritten_in_its_own_encoding(encoding):
    Path("m.stip").write_text(MASK % ' with "–"', encoding)
    Path("a.txt").write_text("It is a “café” here.", encoding)
    Path("a.jsonl").write_text('{"text": "a"}\n{"text": "café"}\n', encoding)
    assert run("check", "a.jsonl", "--rules", "m.stip").stdout.endswith("1 valid, 1 invalid\n")
    assert run("fix", "a.txt", "--rules", "m.stip", "--write").exit_code == 0
    assert Path("a.txt").read_bytes() == "It is a “–” here.".encode(encoding)


def test_one_line_in_another_encoding_changes_no_other():
    Path("m.stip").write_text(MASK % "", "utf-8")
    Path("a.jsonl").write_bytes(
        b"".join('{"text": "café"}\n'.encode(e) for e in ("utf-8", "cp1252"))
    )
    assert run("check", "a.jsonl", "--rules", "m.stip").stdout.endswith("0 valid, 2 invalid\n")


def test_a_mask_that_the_encoding_lacks_loses_nothing():
    Path("m.stip").write_text(MASK % "", "utf-8")
    Path("a.txt").write_text("A café.", "cp1252")
    done = run("fix", "a.txt", "--rules", "m.stip", "--write")
    assert (done.exit_code, Path("a.txt").read_text("cp1252")) == (2, "A café.")
    assert "CP1252 has no '█'; save it as UTF-8" in done.stderr


@pytest.mark.parametrize("option", ["--patient", "--evidence"])
def test_an_error_in_an_option_names_that_file(option):
    Path("given.json").write_text("[7]")
    assert run("scrub", "-", option, "given.json", input="Rest.").stderr.startswith(
        "error: given.json: "
    )
