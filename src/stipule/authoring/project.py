"""Write a project to start from: a contract, two replies, a test and settings."""

import os
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from stipule.io.files import read_bytes
from stipule.runtime.errors import InputError

SETTINGS = "pyproject.toml"

_TEMPLATES = {
    "contract.stip": "contract.stip",
    "replies/good.txt": "good.txt",
    "replies/bad.txt": "bad.txt",
    "tests/test_contract.py": "test_contract.py.txt",
}


class Started(NamedTuple):
    """What was done to each file, and whether the settings now name the contract."""

    steps: list[tuple[str, Path]]
    is_configured: bool


def template(name: str) -> bytes:
    """Read one of the files that ship with the package."""
    return files("stipule.authoring").joinpath("starter", name).read_bytes()


def start_project(folder: Path) -> Started:
    """Write the files that are missing. If one of the user's is in the way, write nothing."""
    wanted = {folder / path: template(name) for path, name in _TEMPLATES.items()}
    if in_the_way := sorted({str(found) for p in wanted if (found := _obstacle(p, wanted[p]))}):
        raise InputError(
            f"{', '.join(in_the_way)}: already there, so nothing was written; "
            "name a new folder, as in `stipule init my-rules`"
        )
    steps = []
    for path, data in wanted.items():
        steps.append(("Kept" if path.exists() else "Wrote", path))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "xb") as file:
                file.write(data)
    verb, is_configured = _add_settings(folder / SETTINGS)
    return Started([*steps, (verb, folder / SETTINGS)], is_configured)


def _obstacle(path: Path, data: bytes) -> Path | None:
    if os.path.lexists(path):
        return None if path.is_file() and read_bytes(path) == data else path
    return next((p for p in path.parents if os.path.lexists(p) and not p.is_dir()), None)


def _add_settings(path: Path) -> tuple[str, bool]:
    """Append our table, unless the file has one or would not be valid TOML with it."""
    table = template("settings.toml")
    if not os.path.lexists(path):
        with open(path, "xb") as file:
            file.write(table)
        return "Wrote", True
    if not path.is_file():
        return "Kept", False
    old, ours = read_bytes(path), _settings_in(table) or {}
    if (theirs := _settings_in(old)) is not None:
        return "Kept", all(theirs.get(key) == value for key, value in ours.items())
    gap = b"" if not old else b"\n" if old.endswith(b"\n") else b"\n\n"
    added = (gap + table).replace(b"\n", b"\r\n" if b"\r\n" in old else b"\n")
    if _settings_in(old + added) != ours or not os.access(path, os.W_OK):
        return "Kept", False
    with open(path, "ab") as file:
        file.write(added)
    return "Added [tool.stipule] to", True


def _settings_in(data: bytes) -> dict[str, object] | None:
    try:
        return dict(tomllib.loads(data.decode("utf-8-sig"))["tool"]["stipule"])
    except (ValueError, KeyError, TypeError):
        return None
