"""The kernel, cross-compiled for 64-bit Arm and run under qemu, answers as this machine's does.

`STIPULE_ARM_CORPUS` may name one more file of JSON Lines, whose records have a `text`.
"""

import json
import os
import platform
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from remote_kernel import RemoteKernel
from support import ROOT, cases

from stipule import Context
from stipule.compiler import compile_text
from stipule.compiler.builtin import builtin_roots
from stipule.runtime.builtin import builtin_bundle
from stipule.runtime.engine import Engine
from stipule.runtime.kernel.build import builder, c_files
from stipule.runtime.program import UNITS

HERE, KERNEL = Path(__file__).parent, ROOT / "runtime" / "kernel"
COMPILER, QEMU = "aarch64-linux-gnu-gcc", "qemu-aarch64"
needs_arm = pytest.mark.skipif(
    not (shutil.which(COMPILER) and shutil.which(QEMU)), reason=f"needs {COMPILER} and {QEMU}"
)

PIECES = [
    *map(chr, range(128)),
    *"éßİıЖ中。•’“”…\u00a0\u200b\u2028\ufeff\ud800😀ａ",
    *("www.a.com", "http://b.c/d?e", "a@b.co", "**bold**", "a*b*c", "`c`", "\n```\n", "&amp;"),
    *("[1]", "[a](b)", "![é](//c)", "[HIV-A-1]", "\n- ", "\n1. ", "\n> ", "\n# ", "a | b\n-|-\n"),
    *("<coach>", "</coach>", "<think>", "</think>", '{"a": ["é\\u00e9", -1.5e3]}', "Dr. ", "e.g. "),
    *("You should ", "the doctor ", "Challenge: ", "aspirin 81 mg ", "4111 1111 1111 1111"),
    *(" ", ". ", "\n\n", "\\*"),
]
OTHER_RULES = r"""
import builtin "pii"
import builtin "secrets"
import builtin "promotion"
terms t = "a b", "é", "***", "中", exactly "Ж"
tool f
mode other {
  error A { forbid t anywhere or /(\d+|é\w*\b|^x$)[^a]?/m fix mask }
  error B { forbid repeated word or (url or link or image) not on "a.com" }
  error C { each (word or key of f) require is one of t or is json message "{match} {key}" }
  error D { each item of f.a require is string or value > 1 message "{match} {characters}" }
}
mode packs { use mask_pii, mask_secrets, promotion }"""
NUMBER_RULES = """mode numbers {
  warning VALUE { each line forbid value >= 0 or value < 0 message "{value}" }
  warning WHOLE { each line require is integer }
}"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Give a function that compiles a program with the flags that the package is built with."""
    work = tmp_path_factory.mktemp("arm")
    flags = builder(KERNEL, work).distutils_extension(str(work), verbose=False).extra_compile_args

    def compiled(compiler, main, *more):
        options = [*flags, f"-I{KERNEL}", f"-I{work}", "-static", "-o", work / main]
        subprocess.run([compiler, *options, HERE / f"{main}.c", *more, "-lm"], check=True)
        return work / main

    return compiled


@pytest.fixture(scope="module")
def arm(build):
    command = [QEMU, build(COMPILER, "driver", *c_files(KERNEL))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield RemoteKernel(process)


def compare(arm, bundle, records):
    """Try each record in each mode that needs nothing of Python. Count what is found."""
    found = 0
    for compiled, mode in zip(bundle.modes, Engine(bundle).with_inputs, strict=True):
        if mode.spec.schemas or any(rule.needs for rule in mode.spec.rules):
            continue
        arm.open(compiled, mode.spec)
        levels = mode.grading().levels
        for number, record in enumerate(records):
            given = record.get("blocks") or {}
            blocks = {tag: given[tag] for tag in mode.spec.tags if tag in given}
            text, calls, edits = record["text"], record.get("calls"), number % 2 == 1
            arm.read(text, blocks, calls)
            with mode.scan(text, Context(blocks=blocks, tool_calls=calls)) as scan:
                report = scan.report(levels, edits)
                assert arm.report(levels, edits) == report, (mode.name, record)
                for index, name in enumerate(UNITS) if compiled is bundle.modes[0] else ():
                    assert arm.unit(index) == scan.unit(name), (name, record)
                for name, node in mode.spec.exposed.items():
                    spans = scan.select(node)
                    assert arm.select(node) == spans, (name, record)
                    found += bool(spans)
            found += bool(report)
    return found


def corpus():
    paths = [ROOT / "benches" / "corpus" / "replies.jsonl", os.environ.get("STIPULE_ARM_CORPUS")]
    lines = [line for path in paths if path for line in Path(path).read_bytes().splitlines()]
    return [json.loads(line) for line in lines if line.strip()] + cases("modes")


def odd_texts():
    """Marks, control characters and wide ones, at every place in a word of the bitmaps."""
    chance = random.Random(1)

    def text(length):
        return "x" * chance.randrange(65) + "".join(chance.choices(PIECES, weights, k=length))

    weights = [1 if len(piece) == 1 and piece.isascii() else 4 for piece in PIECES]
    calls = [[{"name": "f", "arguments": json.dumps({"a": [text(9), n]})}] for n in range(50)]
    return [{"text": text(60), "calls": each} for each in calls + [None] * 100]


@needs_arm
@pytest.mark.parametrize("name", [*builtin_roots(), "other"])
def test_the_findings_are_the_same(arm, name):
    bundle = compile_text(OTHER_RULES) if name == "other" else builtin_bundle(name)
    assert compare(arm, bundle, corpus() + odd_texts()) > 100


@needs_arm
def test_numbers_are_rounded_alike(arm):
    chance = random.Random(1)

    def number():
        whole, digits = chance.randrange(10 ** chance.randrange(1, 17)), chance.randrange(3, 20)
        return f"{whole}.{chance.randrange(10**digits)}"

    texts = [{"text": "\n".join(number() for _ in range(90))} for _ in range(100)]
    assert compare(arm, compile_text(NUMBER_RULES), texts) == len(texts)


def words_that_agree(build, compiler, *runner):
    program = build(compiler, "classifier", "-ffunction-sections", "-Wl,--gc-sections")
    return subprocess.run([*runner, program], capture_output=True, text=True).stdout.strip()


@needs_arm
def test_neon_classifies_as_the_portable_code_does(build):
    assert words_that_agree(build, COMPILER, QEMU) == str(7 * 64 * 256)


@needs_arm
def test_avx2_classifies_as_the_portable_code_does(build):
    if platform.machine() != "x86_64" or "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("needs AVX2")
    assert words_that_agree(build, "cc") == str(7 * 64 * 256)
