"""Short, seeded runs of the fuzzers beside this file."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("target", "runs"), [("kernel", 1500), ("bundle", 10000), ("compiler", 1000)]
)
def test_a_short_run_is_clean(target, runs, tmp_path):
    if not (shutil.which("clang") if target == "kernel" else importlib.util.find_spec("atheris")):
        pytest.skip("the kernel's fuzzer needs clang, and the others atheris")
    command = [sys.executable, ROOT / "tests/fuzz" / "run.py", target, "-seed=1", f"-runs={runs}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert (done.returncode, f"Done {runs} runs" in done.stderr) == (0, True), done.stderr[-3000:]
