"""The routes behind the playground. They are the page's own, and may change with it."""

import asyncio
import os
import sys
from functools import partial
from pathlib import Path

import msgspec
from starlette.responses import Response

from stipule.gateway.call import JSON, Call, json_response
from stipule.gateway.errors import ApiError
from stipule.gateway.playground import sandbox
from stipule.gateway.routes import Route
from stipule.io.json import to_json
from stipule.io.validation import read
from stipule.runtime.spec import Example

_MOST_CHILDREN = 2
# All that Python needs to start. The keys stay behind.
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_FILES = {
    "/": ("index.html", "text/html"),
    "/playground/page.css": ("page.css", "text/css"),
    "/playground/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class _Draft(msgspec.Struct, kw_only=True):
    text: str
    mode: str | None = None


class _DraftWithRules(_Draft):
    source: str


async def _file(name: str, kind: str, _: Call) -> Response:
    return Response(Path(__file__).with_name(name).read_bytes(), 200, _PAGE_HEADERS, kind)


async def _setup(call: Call) -> Response:
    """List the modes, each with the replies that its rules give as bad examples."""
    policy, editable = call.services.policy.current, call.services.settings.edit_rules
    examples = {
        mode.name: [
            {"code": rule.code, "text": failing[0].text}
            for rule in mode.spec.rules
            if (failing := list(filter(_fails_unaided, rule.examples)))
        ]
        for mode in policy.engine.modes
    }
    return json_response({"examples": examples, "mode": policy.usual_mode, "editable": editable})


def _fails_unaided(example: Example) -> bool:
    has_options = example.finish_reason is not None or example.references is not None
    return bool(example.text.strip()) and not (example.passes or has_options or example.tool_calls)


async def _try_served_rules(call: Call) -> Response:
    """Try a reply on the rules in force. Drafts are no traffic, so nothing is counted."""
    draft, policy = read(_Draft, await call.record()), call.services.policy.current
    given = policy.engine, draft.text, draft.mode, policy.context
    return json_response(await call.services.for_reports.run(partial(sandbox.try_reply, *given)))


class _Sandboxes:
    """Tries a page's own rules, each time in a new process that can be killed."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_MOST_CHILDREN)
        self._last_compiled: dict[str, bytes] = {}

    async def try_sent_rules(self, call: Call) -> Response:
        """Answer with the findings and the fix, or with the compiler's diagnostics."""
        if not call.services.settings.edit_rules:
            raise ApiError(403, "editing_off", "editing rules is off here; pass --edit-rules")
        return await call.while_connected(self._answer(read(_DraftWithRules, await call.record())))

    async def _answer(self, draft: _DraftWithRules) -> Response:
        asked = to_json(msgspec.structs.asdict(draft))
        async with self._places:
            output = await run_child(asked + b"\n" + self._last_compiled.get(draft.source, b""))
        if output is None:
            limits = f"{sandbox.SECONDS} seconds and {sandbox.MEMORY_BYTES >> 20} MB"
            message = f"these rules went over the playground's limits of {limits}"
            raise ApiError(422, "rules_too_costly", message)
        outcome, _, compiled = output.partition(b"\n")
        self._last_compiled = {draft.source: compiled}
        return Response(outcome, media_type=JSON)


async def run_child(asked: bytes, seconds: float = sandbox.SECONDS) -> bytes | None:
    """Give the output of one child, or None if it broke a limit."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-B", "-m", sandbox.__name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(asked), seconds)
    except TimeoutError:
        return None
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return output if child.returncode == 0 else None


ROUTES = [
    Route("GET", "/playground/setup", _setup),
    Route("POST", "/playground/reply", _try_served_rules),
    Route("POST", "/playground/rules", _Sandboxes().try_sent_rules),
    *(Route("GET", path, partial(_file, *_FILES[path]), guarded=False) for path in _FILES),
]
