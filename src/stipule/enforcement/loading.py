"""Load rules from wherever users keep them."""

import os
from functools import cache

from stipule.enforcement.rules import Rules, engine_of
from stipule.io.files import StrPath, read_bytes
from stipule.runtime.builtin import MODES, builtin_bundle
from stipule.runtime.bundle import MAGIC, Bundle
from stipule.runtime.context import Blocks, Given, References, ToolCalls
from stipule.runtime.engine import Engine
from stipule.runtime.errors import wrong_type
from stipule.runtime.result import Result


@cache
def _built_in() -> Rules:
    return Rules(builtin_bundle(MODES))


def load(path: StrPath | None = None) -> Rules:
    """Load a rule file, a folder of them or a compiled bundle; with no path, the built-in rules."""
    if path is None:
        return _built_in()
    if not isinstance(path, str | os.PathLike):
        raise wrong_type("path", "a path", path)
    name = os.fspath(path)
    if not os.path.isdir(name):
        data = read_bytes(name)
        if data.startswith(MAGIC) or name.lower().endswith(".stipc"):
            return Rules(Bundle.from_bytes(data, name))
    from stipule.compiler import compile_path

    return Rules(compile_path(name))


def load_engine(path: StrPath | None = None) -> Engine:
    """Do as `load` does, for the layers that work on the engine itself."""
    return engine_of(load(path))


def loads(source: str) -> Rules:
    """Compile rules from their text. They can import the built-in files, and read no other."""
    if not isinstance(source, str):
        raise wrong_type("source", "a string", source)
    from stipule.compiler import compile_text

    return Rules(compile_text(source))


def check(
    text: str,
    mode: str,
    *,
    blocks: Blocks | None = None,
    references: References | None = None,
    phase: int | None = None,
    finish_reason: str | None = None,
    given: Given | None = None,
    tool_calls: ToolCalls | None = None,
    role: str = "assistant",
) -> Result:
    """Check a reply against a built-in mode. The options are those of `Rules.check`."""
    return _built_in().check(
        text,
        mode,
        blocks=blocks,
        references=references,
        phase=phase,
        finish_reason=finish_reason,
        given=given,
        tool_calls=tool_calls,
        role=role,
    )
