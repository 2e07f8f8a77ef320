"""`stipule init`."""

import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from stipule.cli import main

OURS = {"rules": "contract.stip", "mode": "support"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    done = CliRunner().invoke(main, shlex.split(command, comments=True))
    assert done.exit_code == status, done.output
    return done.output


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_what_it_writes_passes_every_tool(monkeypatch):
    assert "cd 'new/my rules'\n" in run("init 'new/my rules'")
    monkeypatch.chdir("new/my rules")
    assert "0 failed, 0 warnings" in run("test --strict")
    run("fmt --check")
    assert run("check replies/good.txt") == "1 valid, 0 invalid\n"
    assert "PII_CARD" in run("check replies/bad.txt", status=1)
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "4 passed" in done.stdout


def test_a_second_run_changes_nothing():
    run("init")
    before = files()
    assert run("init").count("Kept") == len(before)
    assert files() == before


@pytest.mark.parametrize("name", ["contract.stip", "replies", "tests/test_contract.py"])
def test_nothing_is_written_if_a_file_is_in_the_way(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    assert run("init", status=2).startswith(f"error: {name}: already there")
    assert files() == {Path(name): b"mine"}


def test_a_dangling_link_is_not_written_through():
    Path("contract.stip").symlink_to("elsewhere")
    run("init", status=2)
    assert files() == {}


@pytest.mark.parametrize(
    "old", [b"", b'# Mine.\n[project]\nname = "x"', b"[tool.ruff]\r\nline-length = 9\r\n"]
)
def test_the_settings_are_added_after_what_is_there(old):
    Path("pyproject.toml").write_bytes(old)
    assert "Added [tool.stipule] to pyproject.toml" in run("init")
    new = Path("pyproject.toml").read_bytes()
    assert new.startswith(old)
    assert tomllib.loads(new.decode())["tool"]["stipule"] == OURS
    assert new.count(b"\r") == (new.count(b"\n") if b"\r" in old else 0)


@pytest.mark.parametrize(
    "old",
    [
        b'[tool.stipule]\nmode = "role-play"\n',
        b"tool = { a = 1 }\n",
        b"[oops",
        "a = 1".encode("utf-16"),
    ],
)
def test_settings_that_cannot_be_added_are_printed(old):
    Path("pyproject.toml").write_bytes(old)
    said = run("init")
    assert Path("pyproject.toml").read_bytes() == old
    assert 'rules = "contract.stip"' in said
    [step] = [line for line in said.splitlines() if "stipule check" in line]
    assert "UNBACKED_PROMISE" in run(step.replace("stipule", "", 1), status=1)


def test_a_folder_that_cannot_be_made_is_an_error():
    Path("file").write_text("")
    assert "is a file" in run("init file", status=2)
    assert "file: already there" in run("init file/below", status=2)
