"""The model's server, and each way in which it can fail."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from stipule.gateway.addresses import names_loopback
from stipule.gateway.call import EVENTS, JSON, Call
from stipule.gateway.errors import NO_RETRY, ApiError
from stipule.gateway.settings import UPSTREAM_KEY_VARIABLE, Settings
from stipule.gateway.shared import Windows
from stipule.io.json import to_json
from stipule.protocols import Assembly, Json, Protocol, UnreadableReplyError, json_in
from stipule.runtime.errors import InputError

_MOST_REPLY_BYTES = 64 << 20
_CONNECT_SECONDS = 10
# Under the 5 seconds after which uvicorn and Node close an idle connection.
_IDLE_SECONDS = 4
_LONGEST_MESSAGE = 2_000
_PROBE_SECONDS = 1
_CREDENTIALS = ("authorization", "api-key", "x-api-key", "openai-organization", "openai-project")
_PASSED_ON = (
    *("traceparent", "tracestate", "x-request-id", "x-client-request-id", "x-ms-client-request-id"),
    *("anthropic-version", "anthropic-beta", "openai-beta"),
)
_RELAYED = (
    *("retry-after", "x-should-retry", "x-ratelimit-", "anthropic-ratelimit-", "x-ms-region"),
    *("x-request-id", "request-id", "apim-request-id", "openai-processing-ms", "openai-version"),
)
_HEARTBEATS = ("ping", "keepalive")
# httpx2 only parses the events. This charset drops a byte-order mark.
_UTF8 = {"content-type": f"{EVENTS}; charset=utf-8-sig"}
_UNSENT = httpx2.Request("GET", "/")


class UpstreamResponse:
    """A response whose body is still to come."""

    def __init__(self, response: aiohttp.ClientResponse, protocol: Protocol, secret: str | None):
        self._response, self._protocol, self._secret = response, protocol, secret
        self.streamed = response.content_type == EVENTS
        self._size = 0

    async def pieces(self) -> AsyncIterator[bytes]:
        """Give the rest of the body as it arrives."""
        while self._size <= _MOST_REPLY_BYTES:
            if not (piece := await self._response.content.readany()):
                return
            self._size += len(piece)
            yield piece
        raise UnreadableReplyError(f"it is over {_MOST_REPLY_BYTES >> 20} MB")

    async def whole(self) -> bytes:
        """Wait for all of the body."""
        return b"".join([piece async for piece in self.pieces()])

    async def answer(
        self,
        assembly: Assembly,
        on_text: Callable[[int, str], Awaitable[None]] | None = None,
        pieces: AsyncIterator[bytes] | None = None,
    ) -> Json:
        """Wait for the whole answer. Of a stream, `on_text` hears each turn's text as it comes."""
        pieces = pieces or self.pieces()
        if not self.streamed:
            return self.parse(b"".join([piece async for piece in pieces]))
        ended = False

        async def with_blank_line() -> AsyncIterator[bytes]:
            """Some servers leave out the blank line that ends their last event."""
            nonlocal ended
            async for piece in pieces:
                yield piece
            ended = True
            yield b"\n\n"

        source = httpx2.Response(200, headers=_UTF8, content=with_blank_line(), request=_UNSENT)
        async for event in httpx2.EventSource(source, max_event_size=None):
            data = "" if event.event in _HEARTBEATS else event.data.strip()
            if data == "[DONE]":
                assembly.ended = True
            elif ended and json_in(data) is None:
                break
            elif data:
                for index, text in assembly.take(self.parse(data)):
                    if on_text:
                        await on_text(index, text)
            if assembly.ended:
                break
        if (answer := assembly.whole()) is None:
            raise _dropped()
        return answer

    def parse(self, data: bytes | str) -> Json:
        """Read a body or an event. An error is raised, even if it came with status 200."""
        document = json_in(data)
        if not isinstance(document, dict):
            raise UnreadableReplyError("it is not a JSON object")
        if failure := self._protocol.failure_in(document):
            raise self._error(502, {"error": failure})
        return document

    async def failure(self) -> ApiError:
        """Restate a response whose status is not 200."""
        status = self._response.status
        document = json_in(await self.whole())
        if 400 <= status < 600:
            return self._error(status, document)
        error = self._error(502, document)
        error.headers |= NO_RETRY  # a redirect, say, which will come again
        return error

    def _error(self, status: int, document: object) -> ApiError:
        document = document[0] if isinstance(document, list) and document else document
        # Only the standard members are kept: some servers put the failed text beside them.
        said = document.get("error", document) if isinstance(document, dict) else None
        said = said if isinstance(said, dict) else {"message": said}
        said = {"message": said.get("detail")} | said  # as FastAPI's servers write it
        details = {
            name: self._without_secret(value) if isinstance(value, str) else value
            for name in ("message", "type", "code", "param")
            if isinstance(value := said.get(name), str | int)
        }
        message = f"the upstream failed, with status {self._response.status}"
        return ApiError(status, "upstream_error", message, details=details)

    def _without_secret(self, text: str) -> str:
        return (text.replace(self._secret, "[key]") if self._secret else text)[:_LONGEST_MESSAGE]


class Upstream:
    """A pool of connections to one base URL."""

    def __init__(self, settings: Settings, windows: Windows) -> None:
        self._base, self._settings = urlsplit(settings.upstream or ""), settings
        self._path = self._base.path.rstrip("/")
        self._windows, self._down = windows, f"down {settings.tenant}"
        host = self._base.netloc
        direct = names_loopback(host) or proxy_bypass(host)
        self._proxy = None if direct else getproxies().get(self._base.scheme)

    def connect(self) -> aiohttp.ClientSession:
        """Make the pool, for the caller to close."""
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            # One client's cookies must not travel with another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(self._settings.timeout, sock_connect=_CONNECT_SECONDS),
        )
        return self._session

    @asynccontextmanager
    async def open(
        self, call: Call, body: Json | None, path: str
    ) -> AsyncIterator[UpstreamResponse]:
        """Post a body, or get a path. Leaving early closes the connection, to stop the model."""
        method, tracing = "GET" if body is None else "POST", call.site.tracing
        with tracing.span(f"upstream {path}", "CLIENT"), self._translated_failures():
            async with self._session.request(
                method,
                self._url(call, path),
                data=None if body is None else to_json(body),
                headers=self._headers(call),
                allow_redirects=False,
                proxy=self._proxy,
            ) as response:
                tracing.note({"http.response.status_code": response.status})
                for name, value in response.headers.items():
                    if name.lower().startswith(_RELAYED):
                        call.added_headers[name.lower()] = value
                reply = UpstreamResponse(response, call.protocol, self._settings.upstream_key)
                if response.status != 200:
                    raise await reply.failure()
                yield reply

    async def is_down(self) -> bool:
        """Tell whether a call has failed to connect, and a connection still can't be made."""
        if not self._windows.has(self._down):
            return False
        place = urlsplit(self._proxy) if self._proxy else self._base
        port = place.port or (443 if place.scheme == "https" else 80)
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                (await asyncio.open_connection(place.hostname, port))[1].close()
        except OSError:
            return True
        self._windows.clear(self._down)
        return False

    def _url(self, call: Call, path: str) -> str:
        """Azure's base without `/v1` takes the client's own deployment and version."""
        base, query = self._path, self._base.query
        if base.endswith("/openai") and call.scope["path"].startswith("/openai/v1/"):
            path = f"v1/{path}"
        if base.endswith("/openai") and "api-version" in call.query_params:
            query = query or urlencode({"api-version": call.query_params["api-version"]})
            if deployment := call.path_params.get("deployment"):
                path = f"deployments/{quote(deployment)}/{path}"
        return self._base._replace(path=f"{base}/{path}", query=query).geturl()

    def _headers(self, call: Call) -> dict[str, str]:
        headers = {name: value for name in _PASSED_ON if _is_plain(value := call.header(name))}
        if "x-request-id" in headers:
            call.added_headers.setdefault("x-request-id", headers["x-request-id"])
        call.site.tracing.inject(headers)
        return {"content-type": JSON, **headers, **self._credentials(call)}

    def _credentials(self, call: Call) -> dict[str, str]:
        if key := self._settings.upstream_key:
            is_azure = self._path.endswith("/openai") or call.scope["path"].startswith("/openai/")
            others = (*call.protocol.key_headers, *["api-key"] * is_azure)
            return {"authorization": f"Bearer {key}"} | dict.fromkeys(others, key)
        if self._settings.api_key:
            return {}
        given = {name: value for name in _CREDENTIALS if (value := call.header(name))}
        if not all(map(_is_plain, given.values())):
            raise InputError(f"the API key must be plain ASCII; or set {UPSTREAM_KEY_VARIABLE}")
        return given

    @contextmanager
    def _translated_failures(self) -> Iterator[None]:
        # The library's own messages can hold the URL, the headers and the body.
        try:
            yield
        except aiohttp.ConnectionTimeoutError:
            self._windows.hit(self._down, 1, math.inf)
            message = f"cannot connect to the upstream in {_CONNECT_SECONDS} s"
            raise ApiError(504, "upstream_timeout", message) from None
        except TimeoutError:
            message = f"the upstream did not finish in {self._settings.timeout:g} s (--timeout)"
            raise ApiError(504, "upstream_timeout", message) from None
        except aiohttp.ClientConnectorError as error:
            self._windows.hit(self._down, 1, math.inf)
            message = f"cannot connect to the upstream: {type(error.os_error).__name__}"
            raise ApiError(502, "upstream_unreachable", message) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ConnectionError):
            raise _dropped() from None


def _is_plain(header: str) -> bool:
    return bool(header) and header.isascii() and header.isprintable()


def _dropped() -> ApiError:
    return ApiError(502, "upstream_dropped", "the upstream broke off before its reply was complete")
