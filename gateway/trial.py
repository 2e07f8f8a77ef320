"""Try a reply for the playground. Run as a module, this is the child that compiles a page's rules.

The child reads `{source, text, mode}` on standard input, and writes the outcome as JSON.
"""

import json
import sys
from contextlib import suppress
from typing import Any

from stipule.enforcement.loading import loads
from stipule.enforcement.rules import Rules
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.errors import StipuleError
from stipule.runtime.inputs import References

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
    asked = json.load(sys.stdin)
    try:
        outcome = try_reply(loads(asked["source"]), asked["text"], asked["mode"])
    except CompileError as error:
        outcome = {"diagnostics": [found._asdict() for found in error.diagnostics]}
    except StipuleError as error:
        outcome = {"diagnostics": [{"message": str(error)}]}
    if len(output := json.dumps(outcome)) > _MOST_OUTPUT:
        sys.exit(1)
    sys.stdout.write(output)


if __name__ == "__main__":
    _main()
