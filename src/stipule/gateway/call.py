"""What the gateway adds to Starlette's request: limits on the body, and work that can stream."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Coroutine
from typing import TYPE_CHECKING, Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope

from stipule.gateway import log
from stipule.gateway.errors import NO_RETRY, ApiError
from stipule.io.json import parse_json, to_json
from stipule.protocols import Json, Protocol, UnreadableReplyError
from stipule.runtime.errors import InputError

if TYPE_CHECKING:
    from stipule.gateway.services import Services, Site

JSON, EVENTS = "application/json", "text/event-stream"
STREAM_HEADERS = {"content-type": EVENTS, "cache-control": "no-cache", "x-accel-buffering": "no"}
_BODY_SECONDS = 60


def json_response(document: object, status: int = 200) -> Response:
    """Answer with JSON."""
    return Response(to_json(document), status, media_type=JSON)


class Call(Request):
    """One request. `added_headers` go out with its response, whether that is an error or not.

    `noted` is what its span and its line in the access log say of it.
    """

    #: The caller's tenant. Only a guarded route has one.
    services: "Services"
    #: The bytes in its body, once that is read.
    size = 0

    def __init__(self, scope: Scope, receive: Receive, site: "Site", protocol: Protocol):
        super().__init__(scope, receive)
        self.site, self.protocol, self.metrics = site, protocol, site.metrics
        self.noted: dict[str, str] = {}
        self.added_headers: dict[str, str] = {}
        # Starlette's own `headers` searches a list, and raises for each one that is absent.
        self._given: dict[bytes, bytes] = dict(reversed(scope["headers"]))

    def header(self, name: str, usual: str = "") -> str:
        """Give the first header of a name, which must be in lower case."""
        given = self._given.get(name.encode())
        return usual if given is None else given.decode("latin-1")

    async def record(self) -> Json:
        """Read the body, which must be a JSON object."""
        limit = self.services.settings.max_body
        if int(self.header("content-length", "0")) > limit:
            raise _too_large(limit)
        body = bytearray()
        # Most bodies come whole, and a timer would cost a tenth of their time.
        if await self._read_more(body, limit):
            try:
                async with asyncio.timeout(_BODY_SECONDS):
                    while await self._read_more(body, limit):
                        pass
            except TimeoutError:
                late = f"the request body took over {_BODY_SECONDS} seconds"
                raise ApiError(408, "request_timeout", late) from None
        self.size = len(body)
        if not isinstance(record := parse_json(bytes(body), "the request body"), dict):
            raise InputError(f"the request body must be a JSON object, not {type(record).__name__}")
        return record

    async def _read_more(self, body: bytearray, limit: int) -> bool:
        message = await self.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        if len(body) > limit:
            raise _too_large(limit)
        return bool(message.get("more_body"))

    async def while_connected(self, work: Coroutine[Any, Any, Response | None]) -> Response:
        """Run the work, and cancel it if the client leaves. The body must have been read.

        The work returns a response, unless it has begun a stream of events with `send`.
        """
        self._outbox = outbox = asyncio.Queue[bytes | None]()
        working, watching = asyncio.create_task(work), asyncio.ensure_future(self.receive())
        watching.add_done_callback(lambda _: working.cancel())
        working.add_done_callback(lambda _: watching.cancel())
        working.add_done_callback(lambda _: outbox.put_nowait(None))

        async def events(data: bytes | None) -> AsyncIterator[bytes]:
            while data is not None:
                yield data
                data = await outbox.get()
            if not working.cancelled() and (error := working.exception()):
                # A relayed stream may have stopped in the middle of an event.
                yield b"\n\n" + self.protocol.error_event(self.failure(error)[1])

        if (first := await outbox.get()) is not None:
            return StreamingResponse(events(first), headers=STREAM_HEADERS)
        if working.cancelled():
            raise ClientDisconnect
        return working.result() or Response(headers=STREAM_HEADERS)

    def send(self, events: bytes) -> None:
        """Stream some events. From the first on, a failure is an event and no longer a status."""
        self._outbox.put_nowait(events)

    def failure(self, error: BaseException) -> tuple[int, Json]:
        """Count and log an exception, and give the status and the body that stand for it."""
        if isinstance(error, UnreadableReplyError):
            message = f"the upstream's reply cannot be checked: {error}"
            error = ApiError(502, "upstream_unreadable", message, headers=NO_RETRY)
        elif isinstance(error, InputError):
            error = ApiError(400, "invalid_request_error", str(error))
        elif not isinstance(error, ApiError):
            # An exception's message may quote a reply, so only its type and place are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s: %s\n%s", self.scope["path"], type(error).__name__, frames)
            error = ApiError(500, "server_error", "the gateway failed; its log says where")
        if error.kind.startswith("upstream"):
            log.warning("%s: %s", self.scope["path"], error.message)
        self.metrics.add("errors", error.kind)
        self.noted["error"] = error.kind
        self.added_headers |= error.headers
        return error.status, self.protocol.error(error.kind, error.message, error.details)


def _too_large(limit: int) -> ApiError:
    message = f"the request body is over the limit of {limit:,} bytes (--max-body)"
    return ApiError(413, "request_too_large", message)
