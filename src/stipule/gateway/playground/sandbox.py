"""Run as a module, this is the child that compiles a page's rules and tries its draft on them.

The child reads a line with a `Draft` and its `source`, and writes a line with the outcome. After
each line may come the compiled rules, which the server keeps for the next keystroke and never loads
itself.
"""

import json
import sys
from contextlib import suppress

from stipule.enforcement.loading import loads
from stipule.enforcement.rules import engine_of
from stipule.gateway.playground.drafts import Draft, try_draft
from stipule.io.validation import read
from stipule.runtime.bundle import Bundle
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StipuleError

SECONDS = 10
MEMORY_BYTES = 1 << 30
_MOST_OUTPUT = 16 << 20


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
        outcome = try_draft(engine, read(Draft, asked), None, {})
    except CompileError as error:
        outcome = {"diagnostics": [found._asdict() for found in error.diagnostics]}
    except StipuleError as error:
        # Once the rules have compiled, the fault is the draft's.
        said = {"message": str(error)}
        outcome = {"error": said} if compiled else {"diagnostics": [said]}
    if len(output := json.dumps(outcome).encode() + b"\n" + compiled) > _MOST_OUTPUT:
        sys.exit(1)
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    _main()
