"""The codes of the compiler's diagnostics."""

import ast
import pickle

import pytest
from click.testing import CliRunner
from support import ROOT

import stipule
from stipule.cli import main


def test_no_mistake_gets_the_code_of_patterns_by_default():
    for path in (ROOT / "compiler" / "sources.py", *(ROOT / "compiler" / "analysis").glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
            if called.endswith(("mistake", "problems.add")):
                assert "code" in [each.arg for each in node.keywords], f"{path}:{node.lineno}"


def test_a_diagnostic_has_a_code_and_still_has_eight_fields():
    with pytest.raises(stipule.CompileError) as raised:
        stipule.loads("mode m { use nothing }")
    [found] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert isinstance(found, stipule.Diagnostic)
    assert (found.code, found._replace(file="x").code) == ("unknown-group",) * 2
    assert len(found) == 8


def test_the_commands_show_the_code_after_the_message(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.stip").write_text('terms t = "x"\nmode m { error A { forbid url fails "x" } }')
    text = CliRunner().invoke(main, ["test", "r.stip"]).output
    assert "r.stip:1:7: warning: `t` is never used [unused]\n" in text
    assert "(mode m) [failing-example]\n" in text
    github = CliRunner().invoke(main, ["test", "r.stip", "--format", "github"]).output
    assert "title=compiler::`t` is never used; use it, or remove it [unused]\n" in github
