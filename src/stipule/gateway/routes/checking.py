"""The routes that need no model. Each takes a record of the command of the same name."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace
from starlette.responses import Response

from stipule import clinical, grounding
from stipule.clinical.requests import ScrubRequest
from stipule.clinical.result import ScrubData
from stipule.enforcement.requests import ReplyRequest
from stipule.gateway.call import Call, json_response
from stipule.gateway.heavy import QUICK_SIZE
from stipule.gateway.routes import Route
from stipule.gateway.services import Services
from stipule.grounding.requests import GroundRequest, SummariesRequest
from stipule.grounding.summaries import SummariesData
from stipule.grounding.verdict import VerdictData
from stipule.io.validation import Request
from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import FixedData, fix
from stipule.runtime.result import ResultData

R = TypeVar("R", bound=Request)


def _reply(services: Services, request: ReplyRequest) -> tuple[Mode, str, Context]:
    policy = services.policy.current
    context = request.context(policy.context)
    if (given := services.settings.given) and isinstance(context.given, dict | None):
        context = replace(context, given={**(context.given or {}), **given})
    return request.mode_in(policy.engine, policy.usual_mode), request.text, context


def _check(services: Services, request: ReplyRequest) -> ResultData:
    """Check a reply."""
    mode, text, context = _reply(services, request)
    result = mode.check(text, context)
    services.metrics.count(mode, result, result)
    return result.to_dict()


def _fix(services: Services, request: ReplyRequest) -> FixedData:
    """Make the safe edits to a reply."""
    return fix(*_reply(services, request)).to_dict()


def _scrub(services: Services, request: ScrubRequest) -> ScrubData:
    """Run the clinical gate."""
    return clinical.scrub(**request.arguments(), tables=services.settings.tables).to_dict()


def _ground(services: Services, request: GroundRequest) -> Mapping[str, Any]:
    """Check a response against its evidence."""
    # These routes only report, so a request may give its own threshold.
    return grounding.ground(**services.scoring | request.arguments()).to_dict()


def _summaries(services: Services, request: SummariesRequest) -> SummariesData:
    """Check section summaries against their sections."""
    return grounding.check_summaries(**services.scoring | request.arguments()).to_dict()


def _route(
    name: str, takes: type[R], run: Callable[[Services, R], Mapping[str, Any]], gives: type
) -> Route:
    async def handle(call: Call) -> Response:
        record = await call.record()

        def answer() -> Response:
            found = run(call.services, takes.read(record))
            return json_response({"id": record["id"], **found} if "id" in record else found)

        if takes is ReplyRequest and call.size <= QUICK_SIZE:
            return answer()
        return await call.while_connected(call.services.for_reports.run(answer))

    return Route("POST", f"/v1/{name}", handle, run.__doc__ or "", takes, gives)


ROUTES = [
    _route("check", ReplyRequest, _check, ResultData),
    _route("fix", ReplyRequest, _fix, FixedData),
    _route("scrub", ScrubRequest, _scrub, ScrubData),
    _route("ground", GroundRequest, _ground, VerdictData),
    _route("summaries", SummariesRequest, _summaries, SummariesData),
]
