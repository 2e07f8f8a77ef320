"""The commands and helpers for people who write rules."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, cases, options_of

import stipule
from stipule.authoring import assert_examples, assert_fires, assert_valid
from stipule.authoring.trace import Tracer
from stipule.cli import main
from stipule.enforcement.rules import engine_of
from stipule.grammar.parser import parser

RULES = """mode m {
  error SHORT { forbid words < 2 alone passes "a b" fails "a" }
  error FOO from phase 2 { forbid "foo" passes "a" fails "foo" }
  warning BAR { forbid "bar" unless FOO passes "foo bar" fails "a bar" }
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.stip").write_text(RULES)


def run(line, text=None, status=0):
    done = CliRunner().invoke(main, line.split(), input=text, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def test_an_example_speaks_of_its_own_rule_only():
    assert run("test r.stip --strict") == "3 rules: 6 examples passed, 0 failed, 0 warnings\n"


def test_a_wrong_example_and_a_rule_without_any():
    Path("r.stip").write_text('mode m {\nerror A { forbid "a" }\n}')
    assert "r.stip:2:1: warning: A has no examples" in run("test r.stip")
    run("test r.stip --strict", status=1)
    Path("r.stip").write_text('mode m {\nerror A { forbid "a"\nfails "b" } }')
    assert "r.stip:3:1: error: A does not fire" in run("test r.stip", status=1)
    with pytest.raises(AssertionError, match="A does not fire"):
        assert_examples(stipule.load("r.stip"))
    Path("r.stip").write_text("mode m { error A { forbid nope } }")
    assert run("test r.stip --format github", status=2).startswith("::error file=r.stip,line=1")


def test_compile_warns():
    Path("r.stip").write_text('terms t = "t"\n' + RULES)
    assert "`t` is never used" in run("compile r.stip --strict", status=1)
    assert not Path("r.stipc").exists()
    assert "Wrote r.stipc" in run("compile r.stip")


def test_explain():
    assert "FOO    error from phase 2" in run("explain --rules r.stip")
    assert 'fails "a bar"' in run("explain bar --rules r.stip")
    assert "did you mean `SHORT`" in run("explain SHORTS --rules r.stip", status=2)
    assert json.loads(run("explain role-play --format json"))["modes"][0]["name"] == "role-play"


def test_a_comment_is_no_part_of_a_clause():
    Path("r.stip").write_text('mode m { error A { forbid "#a" # why\n or /[/"]#/ } }')
    assert 'forbid "#a" or /[/"]#/\n' in run("explain A --rules r.stip")


def test_the_rule_reference_is_current():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    command = "explain --format markdown"
    assert page == run(command), f"run `stipule {command} > docs/rules.md`"


def test_exported_rules_judge_alike_and_edits_are_safe():
    run("export pinned")
    pinned = stipule.load("pinned")
    for case in cases("modes"):
        arguments, options = (case["text"], case["mode"]), options_of(case)
        ours, theirs = pinned.check(*arguments, **options), stipule.check(*arguments, **options)
        assert ours.findings == theirs.findings
    Path("pinned/common.stip").write_text("# mine")
    assert "--force" in run("export pinned", status=2)
    assert Path("pinned/common.stip").read_text() == "# mine"


@pytest.mark.parametrize(
    ("arguments", "text", "status", "said"),
    [
        ("FOO", "a foo", 1, "FOO fires as an error"),
        ("FOO --phase 1", "a foo", 1, "it is an error from phase 2"),
        ("FOO --set FOO=off", "a foo", 0, "is switched off, or it would fire"),
        ("FOO", "foo", 0, "SHORT is reported `alone`"),
        ("BAR", "foo bar", 0, "`unless FOO`"),
        ("SHORT", "a b \x1b[2Jc", 0, "words: 3"),
    ],
)
def test_a_trace_says_why(arguments, text, status, said):
    output = run(f"trace {arguments} - --rules r.stip", text, status)
    assert said in output
    assert "\x1b" not in output


def test_a_trace_shows_a_firing_unit_behind_each_finding():
    rules, tracers = stipule.load(), {}
    for case in cases("modes"):
        result = rules.check(case["text"], case["mode"], **options_of(case))
        for key in {(result.mode, finding.code) for finding in result.findings}:
            if key not in tracers and len(tracers) < 25:
                tracers[key] = Tracer(engine := engine_of(rules), engine.mode(key[0]), key[1])
            if key in tracers:
                trace = tracers[key].trace(case["text"], stipule.Context(**options_of(case)))
                assert any(unit.outcome == "fires" for c in trace.checks for unit in c.units), key
    assert len(tracers) == 25


def test_diff():
    Path("new.stip").write_text(RULES.replace('forbid "foo"', 'forbid "baz"'))
    texts = ["a foo", "a baz", "b baz", "fine text", "foo baz bar"]
    Path("log.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    report = json.loads(run("diff r.stip new.stip log.jsonl --examples 1 --format json", status=1))
    blocked = report["newly_blocked"]["codes"]["FOO"]
    assert (blocked["replies"], report["newly_allowed"]["replies"]) == (2, 1)
    assert [(e["line"], e["excerpt"]) for e in blocked["examples"]] == [(2, "baz")]
    assert "Newly blocked: 0" in run("diff r.stip r.stip log.jsonl")
    assert "Newly blocked: 2" in run("diff r.stip r.stip log.jsonl --old-phase 1", status=1)
    Path("log.jsonl").write_text('{"text": "a", "mode": "m"}\n')
    assert "log.jsonl:1: by the old rules" in run("diff builtin r.stip log.jsonl", status=2)


def test_settings(monkeypatch):
    Path("pyproject.toml").write_text('[tool.stipule]\nrules = "r.stip"\nset = { FOO = "off" }')
    Path("other.stip").write_text('mode o { error O { forbid "foo" } }')
    Path("below").mkdir()
    monkeypatch.chdir("below")
    run("check -", "a foo")
    run("check - --set FOO=error", "a foo", 1)
    run("check - --rules ../other.stip", "a foo", 1)
    assert "choose a mode" in run("check - --isolated", "a foo", 2)
    for line, said in (("mdoe = 1", "did you mean `mode`"), ("phase = 9", "1 to 3"), ("=", "TOML")):
        Path("pyproject.toml").write_text(f"[tool.stipule]\n{line}")
        assert said in run("check -", "a", 2)


def test_completion_in_bash():
    script = """eval "$(stipule completion bash)"
        COMP_WORDS=(stipule explain --rules r.stip SH); COMP_CWORD=4
        _stipule_completion stipule; echo "${COMPREPLY[@]}" """
    path = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    assert subprocess.check_output(["bash", "-c", script], env=path, text=True) == "SHORT\n"


def test_the_assertions_show_findings():
    rules = stipule.load("r.stip")
    with pytest.raises(AssertionError, match=r"2:3: error FOO: .*\n 2 \| a foo\n   \|   \^\^\^"):
        assert_valid("Hi.\na foo", "m", rules=rules)
    assert assert_fires("FOO", "a foo", "m", rules=rules, phase=1).valid
    with pytest.raises(AssertionError, match="BAR did not fire"):
        assert_fires("BAR", "a foo", "m", rules=rules)


def test_the_pre_commit_hooks():
    from pre_commit.clientlib import load_manifest

    fmt, test = load_manifest(str(ROOT / ".pre-commit-hooks.yaml"))
    assert all(re.search(hook["files"], "r.stip") for hook in (fmt, test))
    assert "1 file formatted" in run(fmt["entry"].removeprefix("stipule") + " r.stip")
    assert "6 examples passed" in run(test["entry"].removeprefix("stipule") + " r.stip")


def test_the_textmate_grammar():
    from babi.highlight import Grammars, highlight_line

    folder = ROOT / "editors" / "vscode" / "syntaxes"
    Path("source.stipule.json").write_bytes((folder / "stipule.tmLanguage.json").read_bytes())
    compiler = Grammars(".").compiler_for_scope("source.stipule")

    def scopes(line):
        _, regions = highlight_line(compiler, compiler.root_state, line + "\n", first_line=True)
        return {line[r.start : r.end]: r.scope[-1].partition(".")[0] for r in regions}

    found = scopes('forbid /[/#"]/i or "a#b" > 3 # why')
    wanted = {'/[/#"]/i': "string", "a#b": "string", "3": "constant", "# why": "comment"}
    assert wanted.items() <= found.items()
    for terminal in parser().terminals:
        if word := re.match(r"[a-z_]+", terminal.pattern.value):
            assert scopes(word[0])[word[0]] in ("keyword", "storage"), word[0]
