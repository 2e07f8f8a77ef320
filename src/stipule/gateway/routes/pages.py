"""The routes that only show something: the playground's files, health, metrics and OpenAPI."""

from functools import cache
from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from stipule.gateway.call import Call
from stipule.gateway.openapi import document
from stipule.gateway.services import Services

FILES = {
    "/": ("index.html", "text/html; charset=utf-8"),
    "/playground/page.css": ("page.css", "text/css; charset=utf-8"),
    "/playground/page.js": ("page.js", "text/javascript; charset=utf-8"),
}
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


@cache
def _content(name: str) -> bytes:
    return (Path(__file__).parent.parent / "playground" / name).read_bytes()


async def page(path: str, _: Services, call: Call) -> None:
    """Serve one of `FILES`."""
    name, kind = FILES[path]
    call.headers |= _PAGE_HEADERS
    await call.respond(_content(name), kind)


async def health(services: Services, call: Call) -> None:
    """Say that the server is up, and on which rules."""
    policy = services.policy
    rules_hash, stale = policy.current.rules.rules_hash, policy.fault is not None
    await call.answer({"status": "ok", "rules_hash": rules_hash, "rules_stale": stale})


async def metrics(services: Services, call: Call) -> None:
    """Write the counts in Prometheus's text format."""
    await call.respond(generate_latest(services.metrics), CONTENT_TYPE_LATEST)


async def openapi(services: Services, call: Call) -> None:
    """Describe the routes."""
    await call.answer(document(services.policy.current.rules.modes))
