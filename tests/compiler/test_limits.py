# ruff: noqa: E501
"""Past a limit comes a clear refusal, in a process with a cap on memory and processor time."""

import subprocess
import sys

import pytest

CAPPED = """
import resource, pathlib, stipule
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
def rule(body, definitions=""):
    return stipule.loads(definitions + " mode m { error E { " + body + " } }")
def files(**texts):
    for name, text in texts.items():
        pathlib.Path(name + ".stip").write_text(text)
    return stipule.load("f0.stip")
try:
    %s
except stipule.StipuleError as error:
    print(str(error)[:2000])
"""
DOUBLING = '"let a0 = words > 1 " + "".join(f"let a{n + 1} = a{n} or a{n} " for n in range(40))'
REFUSALS = {
    "text": ('stipule.check("a" * (65 << 20), "role-play")', "limit of 64 MB"),
    "block": (
        'stipule.check("a", "role-play", blocks={"coach": "a" * (65 << 20)})',
        "limit of 64 MB",
    ),
    "stream": ('stipule.load().stream("role-play").feed("a" * (65 << 20))', "limit of 64 MB"),
    "endless file": ('stipule.load("/dev/zero")', "limit of 256 MB"),
    "rule file": ('stipule.loads("#" * (9 << 20))', "limit of 8,388,608 characters"),
    "nesting": ('rule("forbid " + "(" * 50_000 + "url" + ")" * 50_000)', "nests deeper than 40"),
    "chained names": (
        'rule("forbid a900", "let a0 = url " + "".join(f"let a{n + 1} = first a{n} " for n in range(900)))',
        "too large",
    ),
    "doubling names": (f'rule("forbid a40", {DOUBLING})', "too large"),
    "groups": ('rule("forbid /" + "(" * 5000 + "a" + ")" * 5000 + "/")', "nest deeper than 40"),
    "pattern": ('rule("forbid /((a{999}){999}){999}/")', "too large"),
    "term": ("""rule('forbid "' + "a" * 3000 + '"')""", "limit of 2,000 characters"),
    "terms": (
        """files(f0='terms t = file "f1.stip" mode m {}', f1="\\n".join(f"w{n}" for n in range(200_001)))""",
        "limit of 200,000 terms",
    ),
    "imports": (
        """files(**{f"f{n}": f'import "f{n + 1}.stip"' for n in range(40)})""",
        "deeper than 32",
    ),
    "circle": ("""files(f0='import "f1.stip"', f1='import "f0.stip"')""", "import each other"),
    "extends": (
        'stipule.loads("".join(f"mode m{n} extends m{n + 1} {{}} " for n in range(99)))',
        "deeper than 32",
    ),
    "response": ('stipule.ground("a " * 20_000_000, ["a"])', "limit"),
    "evidence": ('stipule.ground("a", ["a " * 20_000_000])', "limit"),
    "scrubbed text": ('stipule.scrub("a" * (65 << 20))', "limit"),
    "memory": (
        'resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20)); rule("forbid /./").check("a" * (30 << 20), "m")',
        "not enough memory",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("name", REFUSALS)
def test_past_a_limit(name, tmp_path):
    call, message = REFUSALS[name]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED % call], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, message in done.stdout) == (0, True), done.stdout + done.stderr[-800:]
