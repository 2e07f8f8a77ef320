"""The routes that say how the server is doing."""

from typing import TypedDict

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import Response

from stipule.gateway.call import Call, json_response
from stipule.gateway.routes import Route


class Health(TypedDict):
    """`rules_stale` says that the files on disk don't load, so older rules are in force."""

    status: str
    rules_hash: str
    rules_stale: bool


async def _health(call: Call) -> Response:
    policy = call.services.policy
    rules_hash, stale = policy.current.engine.rules_hash, policy.fault is not None
    return json_response(Health(status="ok", rules_hash=rules_hash, rules_stale=stale))


async def _metrics(call: Call) -> Response:
    return Response(generate_latest(call.services.metrics), media_type=CONTENT_TYPE_LATEST)


ROUTES = [
    Route("GET", "/healthz", _health, "Health, and the rules in force.", None, Health, False),
    Route("GET", "/metrics", _metrics, "Counts for Prometheus."),
]
