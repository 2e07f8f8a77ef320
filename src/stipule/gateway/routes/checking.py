"""The routes that need no model. Each takes a record of the command of the same name."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from starlette.responses import Response

from stipule import clinical, grounding
from stipule.clinical.requests import ScrubRequest
from stipule.clinical.result import ScrubData
from stipule.enforcement.requests import ReplyRequest
from stipule.gateway.call import Call, json_response
from stipule.gateway.routes import Route
from stipule.gateway.services import Services
from stipule.grounding.requests import GroundRequest, SummariesRequest
from stipule.grounding.summaries import SummariesData
from stipule.grounding.verdict import VerdictData
from stipule.io.validation import Request
from stipule.protocols import Json
from stipule.runtime.repair.fixing import FixedData, fix
from stipule.runtime.result import ResultData

R = TypeVar("R", bound=Request)

# Up to this many characters, the work costs less than handing it to a thread.
_QUICK_TEXT = 1 << 15


async def _check(services: Services, request: ReplyRequest) -> ResultData:
    """Check a reply."""
    policy = services.policy.current
    mode = request.mode_in(policy.engine, policy.usual_mode)
    given, is_quick = (
        (request.text, request.context(policy.context)),
        len(request.text) <= _QUICK_TEXT,
    )
    result = mode.check(*given) if is_quick else await asyncio.to_thread(mode.check, *given)
    services.metrics.count(mode, result, result)
    return result.to_dict()


async def _fix(services: Services, request: ReplyRequest) -> FixedData:
    """Make the safe edits to a reply."""
    policy = services.policy.current
    mode = request.mode_in(policy.engine, policy.usual_mode)
    given = mode, request.text, request.context(policy.context)
    is_quick = len(request.text) <= _QUICK_TEXT
    return (fix(*given) if is_quick else await asyncio.to_thread(fix, *given)).to_dict()


async def _scrub(services: Services, request: ScrubRequest) -> ScrubData:
    """Run the clinical gate."""
    options: Json = request.arguments() | {"tables": services.settings.tables}
    return (await asyncio.to_thread(clinical.scrub, **options)).to_dict()


def _scoring(services: Services) -> Json:
    """These routes only report, so a request may give its own threshold."""
    given = services.settings
    return {"model": given.entailment, "threshold": given.threshold, "weights": given.weights}


async def _ground(services: Services, request: GroundRequest) -> Mapping[str, Any]:
    """Check a response against its evidence."""
    options: Json = _scoring(services) | request.arguments()
    return (await asyncio.to_thread(grounding.ground, **options)).to_dict()


async def _summaries(services: Services, request: SummariesRequest) -> SummariesData:
    """Check section summaries against their sections."""
    options: Json = _scoring(services) | request.arguments()
    return (await asyncio.to_thread(grounding.check_summaries, **options)).to_dict()


def _route(
    name: str,
    takes: type[R],
    run: Callable[[Services, R], Awaitable[Mapping[str, Any]]],
    gives: type,
) -> Route:
    async def handle(call: Call) -> Response:
        record = await call.record()
        answer = await run(call.services, takes.read(record))
        return json_response({"id": record["id"], **answer} if "id" in record else answer)

    return Route("POST", f"/v1/{name}", handle, run.__doc__ or "", takes, gives)


ROUTES = [
    _route("check", ReplyRequest, _check, ResultData),
    _route("fix", ReplyRequest, _fix, FixedData),
    _route("scrub", ScrubRequest, _scrub, ScrubData),
    _route("ground", GroundRequest, _ground, VerdictData),
    _route("summaries", SummariesRequest, _summaries, SummariesData),
]
