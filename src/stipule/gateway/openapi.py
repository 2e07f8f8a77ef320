"""The OpenAPI description, made from the public routes and their types."""

from collections.abc import Sequence
from importlib.metadata import version

import msgspec
from starlette.responses import Response

from stipule.gateway.call import EVENTS, JSON, Call, json_response
from stipule.gateway.errors import ErrorData
from stipule.gateway.routes import Route, chat, checking, completions, status
from stipule.io.validation import DESCRIBED, SCHEMA_PATH
from stipule.protocols import Json

# Starlette tries them in this order.
PUBLIC_ROUTES = [*checking.ROUTES, *status.ROUTES, *completions.ROUTES, chat.ROUTE]


def document(modes: Sequence[str]) -> Json:
    """Describe a gateway that serves these modes."""
    kinds = [ErrorData, *(kind for r in PUBLIC_ROUTES for kind in (r.takes, r.gives) if kind)]
    schemas, named = msgspec.json.schema_components(kinds, ref_template=SCHEMA_PATH)
    content = {kind: {JSON: {"schema": each}} for kind, each in zip(kinds, schemas, strict=True)}
    mode = {"anyOf": [{"enum": list(modes)}, {"type": "string", "description": "An alias."}]}
    paths: Json = {}
    for route in PUBLIC_ROUTES:
        success = {
            "description": "Success.",
            "content": content.get(route.gives, {"text/plain": {}}),
        }
        failure = {"description": "An error.", "content": content[ErrorData]}
        operation: Json = {
            "summary": route.summary,
            "responses": {"200": success, "default": failure},
        }
        if route.takes:
            operation["requestBody"] = {"required": True, "content": content[route.takes]}
            fields = named[route.takes.__name__]["properties"]
            if "mode" in fields:
                fields["mode"] = {"anyOf": [*mode["anyOf"], {"type": "null"}]}
            if "stream" in fields:
                success["content"] = content[route.gives] | {EVENTS: {}}
                operation["parameters"] = [
                    {"name": "X-Stipule-Mode", "in": "header", "schema": mode}
                ]
        paths[route.path] = {route.method.lower(): operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stipule", "version": version("stipule")},
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {
            "schemas": DESCRIBED | named,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


async def _describe(call: Call) -> Response:
    return json_response(document(call.services.policy.current.engine.names))


ROUTE = Route("GET", "/openapi.json", _describe)
