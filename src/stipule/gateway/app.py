"""The ASGI application: the routes, and what happens around every request."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stipule.gateway import openapi
from stipule.gateway.call import Call, json_response
from stipule.gateway.guard import admit
from stipule.gateway.playground import routes as playground
from stipule.gateway.routes import Route, completions
from stipule.gateway.services import Site
from stipule.protocols.chat_completions import CHAT_COMPLETIONS

_CLIENT_LEFT = 499  # as nginx logs it
_ROUTES = [*openapi.PUBLIC_ROUTES, *completions.AZURE_ROUTES, openapi.ROUTE, *playground.ROUTES]


@dataclass
class _Endpoint:
    """Guards a route, counts it, and turns whatever it raises into an answer."""

    site: Site
    route: Route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, tracing = self.route, self.site.tracing
        call = Call(scope, receive, self.site, route.protocol)
        if not (tracing.is_on and route.guarded):
            await self._answer(call, send)
            return
        parent = {name: call.header(name) for name in ("traceparent", "tracestate")}
        with tracing.span(f"{route.method} {route.path}", "SERVER", parent):
            status = await self._answer(call, send)
            said = {"http.request.method": route.method, "http.route": route.path}
            tracing.note(said | {"http.response.status_code": status}, status >= 500, **call.noted)

    async def _answer(self, call: Call, send: Send) -> int:
        route, began = self.route, time.perf_counter()
        try:
            if route.guarded:
                call.services = services = admit(call)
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
        if log := self.site.access_log:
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

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if site.tracing.is_on:
                stack.enter_context(site.tracing.exporting())
            for tenant in site.tenants:
                stack.callback(asyncio.create_task(tenant.policy.follow()).cancel)
                if tenant.upstream:
                    await stack.enter_async_context(tenant.upstream.connect())
            yield

    endpoints = {(route.method, route.path): _Endpoint(site, route) for route in _ROUTES}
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
