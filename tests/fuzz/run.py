"""Fuzz the kernel (libFuzzer, under ASan and UBSan), the bundle loader or the compiler (atheris).

Usage: python tests/fuzz/run.py kernel|bundle|compiler [OPTIONS]
The options are libFuzzer's, such as -max_total_time=1200.
An input that fails is saved in the current folder.
"""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TEXT = 'Notes: a b. "Hi" [1] <d>{"xs": [1]}</d>\n- é 12?'
MARKED = [
    '<think>a</think> {"a": ["b\\n\\u00e9 `c`", 1, true]}',
    "```md\n> 1. ```py\n>    x\n>    ```\na | b\n-|-\n`c` | &amp; \\* d**e**\n```",
    '[![a](<b c> "d")](/e) [f][1] <a href="//g">h</a> <ij:k>\n\n[1]: /l "m"\nn</think>',
]

# With the bytes that attach its last two lines as a call, and give its first words as values.
CALL = b"a.b\x1f12 34\x1fb c d\x1f 1234 a b c d https://x@a.b/ 1.5e1\nf\n"
CALL += b'{"u": "//a.b\\n[1] `http://c`", "u": 2}\n'
CALL_HEADER = bytes([0b100110, CALL.index(b"\n"), 1, 0, 16, *[0] * 6])


def write_seeds(folder, seeds):
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


def fuzz_kernel(work, corpus, options):
    from stipule.compiler import compile_path
    from stipule.runtime.builtin import MODES, builtin_bundle
    from stipule.runtime.kernel.build import c_files, write_generated

    modes = [*builtin_bundle(MODES).modes, *compile_path(HERE / "every_operation.stip").modes]
    for number, mode in enumerate(modes):
        (work / f"{number}.program").write_bytes(mode.program)
    lines = (ROOT / "tests" / "cases" / "modes.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [text for text in (TEXT, *MARKED) for _ in modes]
    texts += [json.loads(line)["text"][-600:] for line in lines]
    seeds = [bytes([n % 256, *[0] * 11]) + text.encode() for n, text in enumerate(texts)]
    write_seeds(corpus, seeds + [bytes([n]) + CALL_HEADER + CALL for n in range(len(modes))])

    write_generated(work)
    kernel = ROOT / "runtime" / "kernel"
    flags = ["-g", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    sources = [HERE / "kernel.c", *(f for f in c_files(kernel) if f.name != "kernel.c")]
    subprocess.run(
        ["clang", *flags, f"-I{kernel}", f"-I{work}", *sources, "-o", work / "fuzzer"], check=True
    )
    command = [work / "fuzzer", "-max_len=700", "-timeout=20", *options, corpus]
    return subprocess.run(command, env=os.environ | {"STIPULE_PROGRAMS": str(work)}).returncode


def exercise(rules):
    for mode in rules.modes:
        calls = [{"name": "f", "arguments": {"u": TEXT}}]
        rules.fix(TEXT, mode, references={"A-B-1": {"title": "One"}}, tool_calls=calls).to_dict()
        rules.fix(TEXT, mode, role="user", given={"g": ["a b", 12]})
        for fixes in (False, True):
            rules.stream(mode, fix=fixes).feed(TEXT)
        rules.instructions(mode)


def compiler_target():
    import stipule
    from stipule.compiler import compile_text

    def target(data):
        try:
            source = data.decode("utf-8", "surrogateescape")
            exercise(stipule.Rules(compile_text(source, files={"every_operation.json": "{}"})))
        except stipule.StipuleError as error:
            str(error)

    paths = [
        *ROOT.glob("tests/compiler/errors/*.stip"),
        *ROOT.glob("examples/*.stip"),
        *HERE.glob("*.stip"),
    ]
    return target, [path.read_bytes() for path in paths]


def bundle_target():
    import stipule
    from stipule.compiler import compile_text
    from stipule.runtime.bundle import MAGIC, Bundle

    # The checksum is made to fit, so the mode has no database: Hyperscan trusts what it loads.
    source = 'mode m { block d error E { each bullet forbid words > 0 fix remove reprompt "No" } }'
    body = compile_text(source).to_bytes()[len(MAGIC) + 32 :]

    def target(data):
        with contextlib.suppress(stipule.StipuleError):
            bundle = Bundle.from_bytes(MAGIC + hashlib.sha256(data).digest() + data, "fuzz")
            exercise(stipule.Rules(bundle))

    return target, [body]


def fuzz_python(build, corpus, options):
    import atheris

    with atheris.instrument_imports(include=["stipule"]):
        import stipule.compiler  # noqa: F401
    target, seeds = build()
    write_seeds(corpus, seeds)
    atheris.Setup([sys.argv[0], "-max_len=2000", "-timeout=60", *options, str(corpus)], target)
    atheris.Fuzz()


def main(name, *options):
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        if name == "kernel":
            return fuzz_kernel(Path(folder), corpus, options)
        return fuzz_python(
            {"bundle": bundle_target, "compiler": compiler_target}[name], corpus, options
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
