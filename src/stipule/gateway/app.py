"""The ASGI application: the routes, and what happens around every request."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, nullcontext

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stipule.gateway import openapi
from stipule.gateway.call import Call, json_response
from stipule.gateway.guard import Guard
from stipule.gateway.playground.routes import playground_routes
from stipule.gateway.routes import Route
from stipule.gateway.services import Services
from stipule.protocols.chat_completions import CHAT_COMPLETIONS

_CLIENT_LEFT = 499  # as nginx logs it


class _Endpoint:
    """Guards a route, counts it, and turns whatever it raises into an answer."""

    def __init__(self, services: Services, route: Route) -> None:
        self._services, self._route, self._guard = services, route, Guard(services.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._route
        call = Call(scope, receive, self._services, route.protocol)
        try:
            if route.guarded:
                self._guard.admit(call)
            response = await route.handler(call)
        except ClientDisconnect:
            response = Response(status_code=_CLIENT_LEFT)
        except Exception as error:
            status, body = call.failure(error)
            response = json_response(body, status)
        for name, value in call.added_headers.items():
            if value.isascii() and value.isprintable():
                response.headers[name] = value
        self._services.metrics.requests[route.path, response.status_code] += 1
        await response(scope, receive, send)


def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"there is no {request.method} {request.scope['path']:.80}; see /openapi.json"
    body = CHAT_COMPLETIONS.error("invalid_request_error", message, {})
    return JSONResponse(body, error.status_code, error.headers)


def build_app(services: Services) -> ASGIApp:
    """Lay out the routes."""
    routes = [*openapi.PUBLIC_ROUTES, openapi.ROUTE, *playground_routes()]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        following = asyncio.create_task(services.policy.follow())
        async with services.upstream or nullcontext():
            yield
        following.cancel()

    endpoints = {(route.method, route.path): _Endpoint(services, route) for route in routes}
    rest = Starlette(
        routes=[routing.Route(path, end, methods=[how]) for (how, path), end in endpoints.items()],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )

    def app(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        """Go straight to a known route, since Starlette tries each one's pattern in turn."""
        known = endpoints.get((scope.get("method", ""), scope.get("path", "")))
        return (known or rest)(scope, receive, send)

    if not services.settings.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=services.settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Stipule-Outcome", "X-Stipule-Request"],
    )
