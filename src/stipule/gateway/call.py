"""One HTTP request and its response, which is a JSON document or a stream of events."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from starlette.types import Receive, Scope, Send

from stipule.gateway.errors import ApiError
from stipule.gateway.wire import event, from_json, to_json
from stipule.runtime.errors import InputError

JSON, EVENTS = "application/json", "text/event-stream"
_BODY_SECONDS = 60


class ClientLeftError(Exception):
    """There is nobody to answer."""


class Call:
    """`status` is 0 until the response begins. Until then, `headers` can be added to."""

    __slots__ = ("_limit", "_receive", "_send", "given", "headers", "scope", "status")

    def __init__(self, scope: Scope, receive: Receive, send: Send, body_limit: int) -> None:
        self.scope, self._receive, self._send, self._limit = scope, receive, send, body_limit
        self.given: dict[bytes, bytes] = dict(scope["headers"])
        self.headers: dict[str, str] = {}
        self.status = 0

    def header(self, name: bytes) -> str | None:
        """Read a request header, by its lower-case name."""
        value = self.given.get(name)
        return None if value is None else value.decode(errors="replace")

    async def record(self) -> dict[str, Any]:
        """Read the body, which must be a JSON object."""
        if int(self.given.get(b"content-length", 0)) > self._limit:
            raise self._too_large()
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ClientLeftError
        body = message.get("body", b"")
        if message.get("more_body"):
            body = await self._rest_of_body(bytearray(body))
        if len(body) > self._limit:
            raise self._too_large()
        record = from_json(body, "the request body")
        if not isinstance(record, dict):
            raise InputError(f"the request body must be a JSON object, not {type(record).__name__}")
        return record

    async def _rest_of_body(self, body: bytearray) -> bytes:
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while (message := await self._receive())["type"] != "http.disconnect":
                    body += message.get("body", b"")
                    if len(body) > self._limit or not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            late = f"the request body took over {_BODY_SECONDS} seconds"
            raise ApiError(408, "request_timeout", late) from None
        raise ClientLeftError

    def _too_large(self) -> ApiError:
        message = f"the request body is over the limit of {self._limit:,} bytes (--max-body)"
        return ApiError(413, "request_too_large", message)

    async def while_connected(self, work: Coroutine[Any, Any, None]) -> None:
        """Run the work, and cancel it if the client leaves. The body must have been read."""
        working, watching = asyncio.create_task(work), asyncio.ensure_future(self._receive())
        watching.add_done_callback(lambda _: working.cancel())
        try:
            await working
        except asyncio.CancelledError:
            if watching.done():
                raise ClientLeftError from None
            raise
        finally:
            watching.cancel()

    async def answer(self, document: object, status: int = 200) -> None:
        """Respond with JSON."""
        await self.respond(to_json(document), JSON, status)

    async def respond(self, body: bytes, kind: str, status: int = 200) -> None:
        """Respond with a whole body."""
        await self._send(self._start(status, kind, (b"content-length", b"%d" % len(body))))
        await self._send({"type": "http.response.body", "body": body})

    async def stream(self, data: bytes, *, last: bool = False) -> None:
        """Send more of a stream of events. The first call begins the response."""
        if not self.status:
            self.headers["cache-control"] = "no-cache"
            await self._send(self._start(200, EVENTS, (b"x-accel-buffering", b"no")))
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})

    async def fail(self, error: ApiError) -> None:
        """End with an error: as a status if it is not too late, and else as an event."""
        if self.status:
            # A relayed stream may have stopped in the middle of an event.
            await self.stream(b"\n\n" + event(to_json(error.to_dict())), last=True)
        else:
            self.headers |= error.headers
            await self.answer(error.to_dict(), error.status)

    def _start(self, status: int, kind: str, framing: tuple[bytes, bytes]) -> dict[str, Any]:
        self.status = status
        headers = [(b"content-type", kind.encode()), framing]
        for name, value in self.headers.items():
            if value.isascii() and value.isprintable():
                headers.append((name.encode(), value.encode()))
        return {"type": "http.response.start", "status": status, "headers": headers}
