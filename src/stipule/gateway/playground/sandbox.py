"""Try a reply for the playground. Run as a module, this is the child that compiles a page's rules.

The child reads a line of `{source, text, mode}` and writes a line with the outcome. After each line
may come the compiled rules, which the server keeps for the next keystroke and never loads itself.
"""

import json
import sys
from contextlib import suppress
from typing import Any

from stipule.enforcement.loading import loads
from stipule.enforcement.rules import Rules
from stipule.runtime.bundle import Bundle
from stipule.runtime.context import References
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.errors import StipuleError

SECONDS = 10
MEMORY_BYTES = 1 << 30
_MOST_OUTPUT = 16 << 20


def try_reply(
    rules: Rules, text: str, mode: str | None, references: References | None = None
) -> dict[str, Any]:
    """Check and fix a reply. The first mode stands in for one that an edit has taken away."""
    mode = mode if mode is not None and mode in rules.modes else rules.modes[0]
    return {
        "modes": rules.modes,
        "result": rules.check(text, mode, references=references).to_dict(),
        "fix": rules.fix(text, mode, references=references).to_dict(),
    }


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
        rules = Rules(Bundle.from_bytes(compiled, "rules")) if compiled else loads(asked["source"])
        compiled = compiled or rules._bundle.to_bytes()
        outcome = try_reply(rules, asked["text"], asked["mode"])
    except CompileError as error:
        outcome = {"diagnostics": [found._asdict() for found in error.diagnostics]}
    except StipuleError as error:
        outcome = {"diagnostics": [{"message": str(error)}]}
    if len(output := json.dumps(outcome).encode() + b"\n" + compiled) > _MOST_OUTPUT:
        sys.exit(1)
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    _main()
