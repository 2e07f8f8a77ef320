"""The routes that need no model. Each takes a record of the command of the same name."""

from collections.abc import Callable
from typing import Any, cast, get_type_hints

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
from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import FixedData, fix
from stipule.runtime.result import ResultData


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


def _ground(services: Services, request: GroundRequest) -> VerdictData:
    """Check a response against its evidence."""
    # These routes only report, so a request may give its own threshold.
    return cast(VerdictData, grounding.ground(**services.scoring | request.arguments()).to_dict())


def _summaries(services: Services, request: SummariesRequest) -> SummariesData:
    """Check section summaries against their sections."""
    return grounding.check_summaries(**services.scoring | request.arguments()).to_dict()


def _route(run: Callable[..., Any]) -> Route:
    """Serve a function under its name. Its types and its docstring describe the route."""
    hints = get_type_hints(run)
    takes, gives = hints["request"], hints["return"]

    async def handle(call: Call) -> Response:
        record = await call.record()

        def answer() -> Response:
            found = run(call.services, takes.read(record))
            return json_response({"id": record["id"], **found} if "id" in record else found)

        if takes is ReplyRequest and call.size <= QUICK_SIZE:
            return answer()
        return await call.while_connected(call.services.for_reports.run(answer))

    return Route("POST", f"/v1/{run.__name__.lstrip('_')}", handle, run.__doc__ or "", takes, gives)


ROUTES = [_route(run) for run in (_check, _fix, _scrub, _ground, _summaries)]
