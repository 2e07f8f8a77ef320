"""Break one line of the built-in rules or of the kernel at a time, and see if the tests notice.

Usage: python tests/fuzz/mutate.py rules|kernel COUNT [SEED]
It works on a copy, and prints each change that no test caught.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SWAPS = {
    "rules": [
        *(
            (r" >= ", " > "),
            (r" > ", " >= "),
            (r" < ", " <= "),
            (r" and ", " or "),
            (r" not ", " "),
        ),
        *((r"\berror ", "warning "), (r"\bwarning ", "error "), (r" from phase \d", "")),
        *(
            (r" outside \w+", ""),
            (r"\bunless \w+", ""),
            (r"\bfirst ", "last "),
            (r"(?<== )\d+$", r"1\g<0>"),
        ),
    ],
    "kernel": [
        *(
            (r" <= ", " < "),
            (r" < ", " <= "),
            (r" >= ", " > "),
            (r" == ", " != "),
            (r" != ", " == "),
        ),
        *(
            (r" && ", " || "),
            (r" \|\| ", " && "),
            (r" \+ 1\b", ""),
            (r" - 1\b", ""),
            (r"\btrue\b", "false"),
        ),
    ],
}
SKIPPED = re.compile(r'\s*(#|/\*|\* |passes|fails|message|instruct|reprompt|"|[A-Z•]\w* [a-z])')
TESTS = {
    "rules": ["modes", "thresholds", "fix"],
    "kernel": ["modes", "reading", "language", "stream", "fix", "differential", "api"],
}


def mutants(kind, package):
    for path in sorted(package.glob("rules/*.stip" if kind == "rules" else "runtime/kernel/*/*.c")):
        for number, line in enumerate(path.read_text().split("\n")):
            for pattern, new in [] if SKIPPED.match(line) else SWAPS[kind]:
                if (changed := re.sub(pattern, new, line, count=1)) != line:
                    yield path, number, changed


def build_kernel(package, changed):
    """Compile one file without optimisation, and link the extension anew."""
    objects = package.parent / "objects"
    if not objects.exists():
        from stipule.runtime.kernel.build import builder, c_files

        builder(package / "runtime" / "kernel", objects).emit_c_code(str(objects / "module.c"))
        changed = [objects / "module.c", *c_files(package / "runtime" / "kernel")]
    includes = [
        f"-I{p}" for p in (objects, package / "runtime" / "kernel", sysconfig.get_path("include"))
    ]
    subprocess.run(["cc", "-c", "-fPIC", "-w", *includes, *changed], cwd=objects, check=True)
    (library,) = package.glob(f"runtime/kernel/_kernel*{sysconfig.get_config_var('EXT_SUFFIX')}")
    subprocess.run(["cc", "-shared", *objects.glob("*.o"), "-o", library, "-lm"], check=True)


def passes(kind, package, changed):
    options = {"env": os.environ | {"PYTHONPATH": str(package.parent)}, "capture_output": True}
    if kind == "kernel":
        build_kernel(package, changed)
    elif subprocess.run(
        [sys.executable, "-m", "stipule.compiler.builtin", "modes"], **options
    ).returncode:
        return None
    tests = [next(ROOT.glob(f"tests/*/test_{name}.py")) for name in TESTS[kind]]
    try:
        command = [sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", *tests]
        return subprocess.run(command, timeout=90, **options).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def main(kind, count, seed="1"):
    with tempfile.TemporaryDirectory() as folder:
        package = Path(shutil.copytree(ROOT / "src" / "stipule", Path(folder, "stipule")))
        assert passes(kind, package, []), "the tests fail before any change"
        outcomes, restored = [], []
        for path, number, changed in random.Random(seed).sample(
            list(mutants(kind, package)), int(count)
        ):
            original = path.read_text()
            lines = original.split("\n")
            path.write_text("\n".join([*lines[:number], changed, *lines[number + 1 :]]))
            outcomes.append(passes(kind, package, [path, *restored]))
            path.write_text(original)
            restored = [path]
            if outcomes[-1]:
                print(f"missed {path.name}:{number + 1}: {changed.strip()}", flush=True)
        caught = outcomes.count(False)
        print(f"{caught} of {caught + outcomes.count(True)} caught")


if __name__ == "__main__":
    main(*sys.argv[1:])
