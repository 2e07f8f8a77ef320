"""The routes behind the playground. They are the page's own, and may change with it."""

import asyncio
import os
import sys
import tomllib
from functools import partial
from pathlib import Path

import msgspec
from starlette.responses import Response

from stipule import grounding
from stipule.gateway.call import JSON, Call, json_response
from stipule.gateway.errors import ApiError
from stipule.gateway.playground import files, sandbox
from stipule.gateway.playground.drafts import Draft, try_draft
from stipule.gateway.routes import Route
from stipule.grounding.requests import GroundRequest
from stipule.grounding.scorer import Scorer
from stipule.io.json import to_json
from stipule.io.validation import read

_MOST_CHILDREN = 2
# All that Python needs to start. The keys stay behind.
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_SAMPLES = Path(__file__).with_name("samples.toml")
_STARTER_RULES = Path(__file__).with_name("starter.stip")


class _DraftWithRules(Draft):
    source: str


async def _setup(call: Call) -> Response:
    """Give what the page starts from."""
    policy = call.services.policy.current
    return json_response(
        {
            "modes": policy.engine.names,
            "mode": policy.usual_mode,
            "editable": call.services.settings.edit_rules,
            "samples": tomllib.loads(_SAMPLES.read_text(encoding="utf-8")),
            "starter_rules": _STARTER_RULES.read_text(encoding="utf-8"),
        }
    )


async def _vocabulary(call: Call) -> Response:
    """Give the editor its words. Only this route needs the parser in the server's own process."""
    from stipule.gateway.playground.vocabulary import vocabulary

    _require_editing(call)
    return json_response(await call.services.for_reports.run(vocabulary))


async def _try_served_rules(call: Call) -> Response:
    """Try a draft on the rules in force. Drafts are no traffic, so nothing is counted."""
    draft, services = read(Draft, await call.record()), call.services
    policy = services.policy.current
    work = partial(try_draft, policy.engine, draft, policy.facts, services.settings.given)
    return await call.while_connected(services.for_reports.run(lambda: json_response(work())))


async def _ground(call: Call) -> Response:
    """Answer as `/v1/ground` does, and add the claims and the threshold that they had to reach."""
    request, services = GroundRequest.read(await call.record()), call.services

    def answer() -> Response:
        given = services.scoring | request.arguments()
        verdict = grounding.ground(**given)
        threshold = Scorer(None, given["threshold"], given["weights"]).threshold
        claims = [claim.to_dict() for claim in verdict.claims]
        return json_response(verdict.to_dict() | {"claims": claims, "threshold": threshold})

    return await call.while_connected(services.for_reports.run(answer))


def _require_editing(call: Call) -> None:
    if not call.services.settings.edit_rules:
        raise ApiError(403, "editing_off", "editing rules is off here; pass --edit-rules")


class _Sandboxes:
    """Tries a page's own rules, each time in a new process that can be killed."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_MOST_CHILDREN)
        self._last_compiled: dict[str, bytes] = {}

    async def try_sent_rules(self, call: Call) -> Response:
        """Answer with the findings and the fix, or with the compiler's diagnostics."""
        _require_editing(call)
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
    Route("POST", "/playground/ground", _ground),
    Route("GET", "/playground/vocabulary", _vocabulary),
    *files.ROUTES,
]
