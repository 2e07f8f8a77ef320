"""The routes that say how the server is doing."""

from typing import Literal, NotRequired, TypedDict

from prometheus_client.exposition import choose_encoder
from starlette.responses import Response

from stipule.gateway.call import Call, json_response
from stipule.gateway.routes import Route
from stipule.gateway.telemetry.metrics import View
from stipule.runtime.bundle import digest


class Health(TypedDict):
    """`rules_stale` says that the files on disk don't load, so older rules are in force.

    `obstacles` keep some tenants (`degraded`), or all (`failing`), from getting any reply.
    """

    status: Literal["ok", "degraded", "failing"]
    rules_hash: str
    rules_stale: bool
    obstacles: NotRequired[list[str]]


async def _health(call: Call) -> Response:
    tenants = call.site.tenants
    hashes = [tenant.policy.current.engine.rules_hash for tenant in tenants]
    health = Health(
        status="ok",
        rules_hash=digest(hashes) if hashes[1:] else hashes[0],
        rules_stale=any(tenant.policy.fault for tenant in tenants),
    )
    relaying = [tenant for tenant in tenants if tenant.upstream]
    if obstacles := [found for tenant in relaying if (found := await tenant.obstacle())]:
        health["status"] = "failing" if len(obstacles) == len(relaying) else "degraded"
        health["obstacles"] = sorted(set(obstacles))
    return json_response(health, 503 if health["status"] == "failing" else 200)


async def _metrics(call: Call) -> Response:
    """A tenant's key shows its own counts, and the operator's all."""
    sees_all = not call.services.settings.tenant
    tenants = call.site.tenants if sees_all else [call.services]
    policies = {tenant.settings.tenant: tenant.policy for tenant in tenants}
    encode, kind = choose_encoder(call.header("accept"))
    seen = View(call.site.registry, policies, sees_all)
    return Response(encode(seen), headers={"content-type": kind})


ROUTES = [
    Route("GET", "/healthz", _health, "Health, and the rules in force.", None, Health, False),
    Route("GET", "/metrics", _metrics, "Counts for Prometheus."),
]
