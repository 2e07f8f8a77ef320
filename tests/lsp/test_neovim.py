"""The lines of docs/editors.md, in a real Neovim."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from stipule.authoring.project import start_project


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not on the PATH")
def test_editing_in_neovim(tmp_path):
    page = (ROOT / "docs" / "editors.md").read_text(encoding="utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", page, re.DOTALL)[1])
    start_project(project := tmp_path / "my rules")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [
            "nvim",
            "--headless",
            "-u",
            tmp_path / "init.lua",
            "-l",
            Path(__file__).with_name("neovim.lua"),
        ],
        cwd=project,
        env=os.environ | homes | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["marks"] == [
        ["failing-example", 'fails "😀 We hope so."'],
        ["unknown-name", "tiket"],
    ]
    assert "Words that commit the company." in seen["hover"]
    assert seen["formatted"]
    assert seen["definition"] == ["pii.stip", "rules mask_pii {"]
