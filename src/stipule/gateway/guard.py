"""Who may call: the API key, the page's origin, the host's name and the rate."""

import ipaddress
import math
import time
from hashlib import sha256

from stipule.gateway.addresses import names_loopback
from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError
from stipule.gateway.services import Services
from stipule.gateway.settings import API_KEY_VARIABLE

_SUBSCRIBER_BITS = 64


def admit(call: Call) -> Services:
    """Give the caller's tenant, or raise an `ApiError`, before the body is read."""
    site, host, origin = call.site, call.header("host", "localhost"), call.header("origin")
    # CORS only hides the answer: a foreign page could still spend the upstream's key.
    if origin and origin not in site.settings.origins and origin.partition("://")[2] != host:
        raise ApiError(403, "forbidden_origin", "this origin is not listed in --cors-origin")
    if site.by_key:
        return _tenant_of(call)
    if not names_loopback(host):
        # Any web page can point a name of its own at 127.0.0.1.
        message = f"without {API_KEY_VARIABLE}, the Host header must be a loopback address"
        raise ApiError(403, "forbidden_host", message)
    return site.tenants[0]


def _tenant_of(call: Call) -> Services:
    scheme, _, token = call.header("authorization").partition(" ")
    bearer = token if scheme.lower() == "bearer" else ""
    for key in (bearer, call.header("x-api-key"), call.header("api-key")):
        if tenant := call.site.by_key.get(sha256(key.strip().encode("latin-1")).digest()):
            return tenant
    message = "send the gateway's API key as `Authorization: Bearer KEY`"
    raise ApiError(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})


async def count_request(call: Call, by_client: bool = False) -> None:
    """Count a request for a model, or raise a 429 that says when to come back."""
    settings = call.services.settings
    most = settings.tenant_rate or settings.rate_limit * by_client
    if not most:
        return
    name = f"rate {settings.tenant} {'' if settings.tenant_rate else _client(call)}"
    if opens := await call.site.shared.hit(name, most):
        wait = max(1, math.ceil(opens - time.time()))
        message = f"over {most} request{'s' * (most != 1)} a minute; try again in {wait} s"
        raise ApiError(429, "rate_limit_exceeded", message, headers={"retry-after": str(wait)})


def _client(call: Call) -> str:
    name = str((call.scope.get("client") or [""])[0])
    try:
        address = ipaddress.IPv6Address(name)
    except ValueError:
        return name
    # One subscriber has a whole IPv6 network to pick addresses from.
    network = ipaddress.IPv6Network((int(address), _SUBSCRIBER_BITS), strict=False)
    return str(address.ipv4_mapped or network)
