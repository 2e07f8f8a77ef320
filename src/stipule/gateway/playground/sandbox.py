"""Try a reply for the playground. Run as a module, this is the child that compiles a page's rules.

The child reads a line of `{source, text, mode}` and writes a line with the outcome. After each line
may come the compiled rules, which the server keeps for the next keystroke and never loads itself.
"""

import json
import sys
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from stipule.enforcement.loading import loads
from stipule.enforcement.rules import engine_of
from stipule.runtime.bundle import Bundle
from stipule.runtime.context import Context
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StipuleError
from stipule.runtime.repair.fixing import fix

SECONDS = 10
MEMORY_BYTES = 1 << 30
_MOST_OUTPUT = 16 << 20


def try_reply(engine: Engine, text: str, name: str | None, context: Context) -> dict[str, Any]:
    """Check and fix a reply. The first mode stands in for one that an edit has taken away."""
    mode = next((mode for mode in engine.modes if mode.name == name), engine.modes[0])
    # The page has no place for given values, so each is an empty list.
    context = replace(context, given={name: [] for name, _ in mode.spec.givens})
    result, fixed = mode.check(text, context), fix(mode, text, context)
    return {"modes": engine.names, "result": result.to_dict(), "fix": fixed.to_dict()}


def _limit_resources() -> None:
    import resource

    for kind, most in (
        (resource.RLIMIT_AS, MEMORY_BYTES),
        (resource.RLIMIT_CPU, SECONDS),
        (resource.RLIMIT_FSIZE, 0),
        (resource.RLIMIT_CORE, 0),
    ):
        # It fails where the limit is lower already, and for memory on macOS.
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))


def _main() -> None:
    _limit_resources()
    asked, compiled = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read()
    try:
        compiled = compiled or engine_of(loads(asked["source"])).bundle.to_bytes()
        engine = Engine(Bundle.from_bytes(compiled, "rules"))
        outcome = try_reply(engine, asked["text"], asked["mode"], Context())
    except CompileError as error:
        outcome = {"diagnostics": [found._asdict() for found in error.diagnostics]}
    except StipuleError as error:
        outcome = {"diagnostics": [{"message": str(error)}]}
    if len(output := json.dumps(outcome).encode() + b"\n" + compiled) > _MOST_OUTPUT:
        sys.exit(1)
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    _main()
