"""The ASGI application: the routes, and what happens around every request."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from stipule.gateway.call import Call, ClientLeftError
from stipule.gateway.errors import ApiError
from stipule.gateway.guard import Guard
from stipule.gateway.playground import routes as workshop
from stipule.gateway.routes import chat, checking, completions, pages
from stipule.gateway.services import Services
from stipule.runtime.errors import InputError

Handler = Callable[[Services, Call], Awaitable[None]]

_CLIENT_LEFT = 499  # as nginx logs it
_log = logging.getLogger("stipule")


class _Endpoint:
    """Guards a handler, counts it, and turns whatever it raises into an answer."""

    def __init__(self, services: Services, path: str, handler: Handler, guard: Guard | None):
        self._services, self._path, self._handler, self._guard = services, path, handler, guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        services = self._services
        call = Call(scope, receive, send, services.settings.max_body)
        try:
            if self._guard:
                self._guard.admit(call)
            await self._handler(services, call)
        except ClientLeftError:
            call.status = call.status or _CLIENT_LEFT
        except Exception as error:
            failure = self._failure(error)
            services.metrics.errors[failure.kind,] += 1
            await call.fail(failure)
        services.metrics.requests[self._path, call.status] += 1

    def _failure(self, error: Exception) -> ApiError:
        if isinstance(error, InputError):
            return ApiError(400, "invalid_request_error", str(error))
        if isinstance(error, ApiError):
            if error.kind.startswith("upstream"):
                _log.warning("%s: %s", self._path, error)
            return error
        # An exception's message may quote a reply, so only its type and place are logged.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s: %s\n%s", self._path, type(error).__name__, frames)
        return ApiError(500, "server_error", "the gateway failed; its log says where")


def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"there is no {request.method} {request.scope['path']:.80}; see /openapi.json"
    body = ApiError(error.status_code, "invalid_request_error", message).to_dict()
    return JSONResponse(body, error.status_code, error.headers)


def build_app(services: Services) -> Starlette:
    """Lay out the routes. Those without a guard show nothing private, and need no key."""
    guard = Guard(services.settings)
    table: list[tuple[str, str, Handler, Guard | None]] = [
        ("POST", "/v1/check", checking.check, guard),
        ("GET", "/healthz", pages.health, None),
        ("POST", "/v1/chat/completions", completions.completions, guard),
        ("POST", "/chat", chat.chat, guard),
        ("POST", "/v1/fix", checking.fix, guard),
        ("POST", "/v1/scrub", checking.scrub, guard),
        ("POST", "/v1/ground", checking.ground, guard),
        ("POST", "/v1/summaries", checking.summaries, guard),
        ("GET", "/v1/models", completions.models, guard),
        ("GET", "/metrics", pages.metrics, guard),
        ("GET", "/openapi.json", pages.openapi, guard),
        ("GET", "/playground/setup", workshop.setup, guard),
        ("POST", "/playground/reply", workshop.try_served_rules, guard),
        ("POST", "/playground/rules", workshop.Workshop().try_sent_rules, guard),
        *(("GET", path, partial(pages.page, path), None) for path in pages.FILES),
    ]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        following = asyncio.create_task(services.policy.follow())
        async with services.upstream or nullcontext():
            yield
        following.cancel()

    cors = Middleware(
        CORSMiddleware,
        allow_origins=services.settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Stipule-Outcome", "X-Stipule-Request"],
    )
    return Starlette(
        routes=[
            Route(path, _Endpoint(services, path, handler, guarded), methods=[method])
            for method, path, handler, guarded in table
        ],
        middleware=[cors] if services.settings.origins else [],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lifespan,
    )
