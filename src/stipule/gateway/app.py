"""The ASGI application: the routes, and what happens around every request."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext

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
from stipule.gateway.routes import Route, completions
from stipule.gateway.services import Site
from stipule.protocols.chat_completions import CHAT_COMPLETIONS

_CLIENT_LEFT = 499  # as nginx logs it


class _Endpoint:
    """Guards a route, counts it, and turns whatever it raises into an answer."""

    def __init__(self, site: Site, guard: Guard, route: Route) -> None:
        self._site, self._guard, self._route = site, guard, route
        self._is_traced = route.guarded and site.tracing.is_on

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, tracing = self._route, self._site.tracing
        call = Call(scope, receive, self._site, route.protocol)
        if not self._is_traced:
            await self._answer(call, send)
            return
        parent = {name: call.header(name) for name in ("traceparent", "tracestate")}
        with tracing.span(f"{route.method} {route.path}", "SERVER", parent):
            status = await self._answer(call, send)
            noted = {f"stipule.{name}": value for name, value in call.noted.items()}
            said = {"http.request.method": route.method, "http.route": route.path}
            tracing.note(noted | said | {"http.response.status_code": status}, status >= 500)

    async def _answer(self, call: Call, send: Send) -> int:
        route, began = self._route, time.perf_counter()
        try:
            if route.guarded:
                call.services = services = self._guard.admit(call)
                call.metrics = services.metrics
                if services.settings.tenant:
                    call.noted["tenant"] = services.settings.tenant
            response = await route.handler(call)
        except ClientDisconnect:
            response = Response(status_code=_CLIENT_LEFT)
        except Exception as error:
            status, body = call.failure(error)
            response = json_response(body, status)
        for name, value in call.added_headers.items():
            if value.isascii() and value.isprintable():
                response.headers[name] = value
        status = response.status_code
        call.metrics.add("requests", route.path, status)
        await response(call.scope, call.receive, send)
        seconds = time.perf_counter() - began
        call.metrics.time("request_seconds", route.path, seconds)
        if log := self._site.access_log:
            client = (call.scope.get("client") or [None])[0]
            said = {"client": client, "method": route.method, "route": route.path, "status": status}
            log.append(said | {"ms": round(seconds * 1000, 2)} | call.noted)
        return status


def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"there is no {request.method} {request.scope['path']:.80}; see /openapi.json"
    body = CHAT_COMPLETIONS.error("invalid_request_error", message, {})
    return JSONResponse(body, error.status_code, error.headers)


def build_app(site: Site) -> ASGIApp:
    """Lay out the routes."""
    routes = [
        *openapi.PUBLIC_ROUTES,
        *completions.AZURE_ROUTES,
        openapi.ROUTE,
        *playground_routes(),
    ]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            site.tracing.start()
            stack.callback(site.tracing.stop)
            for tenant in site.tenants:
                stack.callback(asyncio.create_task(tenant.policy.follow()).cancel)
                await stack.enter_async_context(tenant.upstream or nullcontext())
            yield

    guard = Guard(site)
    endpoints = {(route.method, route.path): _Endpoint(site, guard, route) for route in routes}
    rest = Starlette(
        routes=[routing.Route(path, end, methods=[how]) for (how, path), end in endpoints.items()],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )

    def app(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        """Go straight to a known route, since Starlette tries each one's pattern in turn."""
        known = endpoints.get((scope.get("method", ""), scope.get("path", "")))
        return (known or rest)(scope, receive, send)

    if not site.settings.origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=site.settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Stipule-Outcome", "X-Stipule-Request"],
    )
