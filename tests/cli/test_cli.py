import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import ROOT, SALES_REPLY

from stipule.cli import main

SUPPORT = str(ROOT / "examples" / "support.stip")
CRAMPED = SALES_REPLY.replace("\n\nImpact", "\nImpact")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def test_a_finding_shows_its_line_with_the_span_marked():
    done = run("check", "-", "--mode", "role-play", input="I see.\n日本 \x1b(2) you should have?")
    assert done.exit_code == 1
    assert done.stdout.splitlines()[:3] == [
        '<stdin>:2:9: error RP_COACHING_LANGUAGE: "you should have" coaches the rep',
        " 2 | 日本 \ufffd(2) you should have?",
        "   |           ^^^^^^^^^^^^^^^",
    ]
    assert "\x1b[31m" in run("check", "-", "-m", "role-play", input="The rep.", color=True).stdout


def test_a_folder_and_json(tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "a.txt").write_text("I agree.", encoding="utf-16")
    (tmp_path / "in" / "sub" / "b.md").write_text("The rep.")
    done = run("check", "in", "-m", "role-play", "--format", "json")
    assert [(r["file"], r["valid"]) for r in json.loads(done.stdout)] == [
        ("in/a.txt", True),
        ("in/sub/b.md", False),
    ]
    assert json.loads(run("check", "in/a.txt", "-m", "role-play", "--format", "json").stdout)[
        "valid"
    ]
    assert run("check", "in/a.txt", "-m", "role-play").exit_code == 0


def test_one_bad_line_loses_no_other(tmp_path):
    good = b'{"id": 7, "text": "I agree\\ud800 \xe2\x80\xa8now.", "mode": "role-play"}'
    bad = [
        b"{oops",
        b'{"text": "\xff"}',
        b"[1]",
        b"[" * 100_000,
        b'{"text": 1, "mode": "role-play"}',
        b'{"Text": "a"}',
        b'{"text": "a", "mode": "x"}',
        b"9" * 5000,
    ]
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([good, *bad, b"", good]))
    done = run("check", "a.jsonl", "--format", "jsonl")
    first, *middle, last = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, first["id"], first["valid"], last) == (2, 7, True, first)
    assert [(answer["line"], "error" in answer) for answer in middle] == [
        (n, True) for n in range(2, 10)
    ]


def test_records_on_standard_input():
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "stipule.cli",
            "check",
            "-",
            "--jsonl",
            "-m",
            "role-play",
            "--format",
            "jsonl",
        ],
        input='{"text": "I do."}\n{"text": "The doc.", "phase": 1}\n',
        capture_output=True,
        text=True,
    )
    assert [json.loads(line)["phase"] for line in done.stdout.splitlines()] == [3, 1]
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "absent.txt", "-m", "role-play"], "cannot read absent.txt"),
        (["check", "latin.txt", "-m", "role-play"], "latin.txt, line 1: byte 0xe9 is not UTF-8"),
        (["check", "empty.jsonl"], "empty.jsonl has no record"),
        (["check", "-"], "choose a mode with --mode"),
        (["check", "-", "-m", "roleplay"], "did you mean `role-play`"),
        (["check", "-", "--rules", "latin.stipc"], "is not a Stipule bundle"),
        (["check", "-", "--set", "X"], "CODE=off"),
        (["chek"], "did you mean `check`"),
        (
            ["compile", str(ROOT / "tests/compiler/errors/keyword.stip")],
            "did you mean `forbid`",
        ),
        (["compile", SUPPORT, "-o", "absent/a.stipc"], "cannot write absent/a.stipc"),
        (["compile", SUPPORT, "-o", "a.stip"], "would be taken for a rule file"),
        (["fix", "-", "-m", "role-play", "--write"], "--write takes text files"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(tmp_path, arguments, message):
    for name in ("latin.txt", "latin.stipc"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbfcaf\xe9")
    (tmp_path / "empty.jsonl").touch()
    done = run(*arguments, input="Hello.")
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_compile_then_check_with_overrides():
    assert run("compile", SUPPORT, "-o", "s.stipc").exit_code == 0
    assert run("check", "-", "--rules", "s.stipc", input="We guarantee it.").exit_code == 1
    relaxed = ("--set", "UNBACKED_PROMISE=warning")
    assert (
        run("check", "-", "--rules", "s.stipc", *relaxed, input="We guarantee it.").exit_code == 0
    )


def test_fix_prints_the_text_or_a_diff():
    done = run("fix", "-", "-m", "sales-coach", input=CRAMPED)
    assert (done.exit_code, done.stdout) == (0, SALES_REPLY)
    assert "\n+\n Impact" in run("fix", "-", "-m", "sales-coach", "--diff", input=CRAMPED).stdout
    done = run("fix", "-", "-m", "role-play", input="The doc nods.")
    assert (done.exit_code, done.stdout, "RP_THIRD_PERSON" in done.stderr) == (
        1,
        "The doc nods.",
        True,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_write_keeps_encoding_line_ends_permissions_and_links(tmp_path, encoding):
    path = tmp_path / "a.txt"
    path.write_text(CRAMPED, encoding=encoding, newline="\r\n")
    path.chmod(0o640)
    (tmp_path / "link.txt").symlink_to(path)
    assert run("fix", "link.txt", "-m", "sales-coach", "--write").exit_code == 0
    assert path.read_bytes() == SALES_REPLY.replace("\n", "\r\n").encode(encoding)
    assert (path.stat().st_mode & 0o777, sorted(os.listdir())) == (0o640, ["a.txt", "link.txt"])


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("r.json", '{"AB-CD-001": {"title": "Label, 2024", "url": "https://x.org"}}'),
        ("r.json", '[{"id": "AB-CD-001", "title": "Label, 2024", "url": "https://x.org"}]'),
        ("r.csv", 'id,title,url\nAB-CD-001,"Label, 2024",https://x.org\n'),
        (
            "r.csv",
            "\ufeffSources;;\r\n;;\r\nFact ID; Title ;URL\r\nAB-CD-001;Label, 2024;https://x.org\r\n",
        ),
    ],
)
def test_a_table_of_references(tmp_path, name, table):
    (tmp_path / name).write_text(table, encoding="utf-8")
    done = run("fix", "-", "-m", "general-knowledge", "--references", name, input="A [AB-CD-001].")
    assert done.stdout == "A [1].\n\nReferences:\n1. Label, 2024 (https://x.org)"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,title\nA-B-1,x\nA-B-1,y\n", "line 3: A-B-1 is listed twice"),
        ("id,title\nA-B-1,x,y\n", "line 2: 3 cells under 2 columns"),
        ("id,title\nA-B-1,\n", "line 2: the reference A-B-1 must have"),
        ("a,b\n1,2\n", "no header row"),
    ],
)
def test_a_bad_table_names_the_row(tmp_path, table, message):
    (tmp_path / "r.csv").write_text(table)
    assert message in run("fix", "-", "-m", "role-play", "--references", "r.csv", input="a").stderr
