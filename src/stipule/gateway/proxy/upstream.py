"""The model's server, and each way in which it can fail."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from stipule.gateway.call import EVENTS, JSON, Call
from stipule.gateway.errors import ApiError
from stipule.gateway.guard import names_loopback
from stipule.gateway.settings import UPSTREAM_KEY_VARIABLE, Settings
from stipule.io.json import parse_json, to_json
from stipule.protocols import Assembly, Json, Protocol, UnreadableReplyError
from stipule.runtime.errors import InputError

_MOST_REPLY_BYTES = 64 << 20
_CONNECT_SECONDS = 10
# Under the 5 seconds after which uvicorn and Node close an idle connection.
_IDLE_SECONDS = 4
_LONGEST_MESSAGE = 2_000
_CREDENTIALS = ("authorization", "api-key", "openai-organization", "openai-project")
_RELAYED = ("retry-after", "x-should-retry", "x-request-id", "x-ratelimit-")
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
        assembly: Assembly | None = None,
        on_text: Callable[[int, str], None] | None = None,
        pieces: AsyncIterator[bytes] | None = None,
    ) -> Json:
        """Wait for the whole answer. Of a stream, `on_text` hears each turn's text as it comes."""
        pieces = pieces or self.pieces()
        if not self.streamed:
            return self.parse(b"".join([piece async for piece in pieces]))
        assembly, closed, ended = assembly or self._protocol.assembly(), False, False

        async def with_blank_line() -> AsyncIterator[bytes]:
            """Some servers leave out the blank line that ends their last event."""
            nonlocal ended
            async for piece in pieces:
                yield piece
            ended = True
            yield b"\n\n"

        source = httpx2.Response(200, headers=_UTF8, content=with_blank_line(), request=_UNSENT)
        async for event in httpx2.EventSource(source, max_event_size=None):
            closed = (data := event.data.strip()) == self._protocol.last_event
            if closed or (ended and _json_in(data) is None):
                break
            for index, text in assembly.take(self.parse(data)) if data else ():
                if on_text:
                    on_text(index, text)
        if (answer := assembly.whole(closed)) is None:
            raise _dropped()
        return answer

    def parse(self, data: bytes | str) -> Json:
        """Read a body or an event. An error is raised, even if it came with status 200."""
        document = _json_in(data)
        if not isinstance(document, dict):
            raise UnreadableReplyError("it is not a JSON object")
        if document.get("error"):
            raise self._error(502, document)
        return document

    async def failure(self) -> ApiError:
        """Restate a response whose status is not 200."""
        status = self._response.status
        document = _json_in(await self.whole())
        return self._error(status if 400 <= status < 600 else 502, document)

    def _error(self, status: int, document: object) -> ApiError:
        # Only the standard members are kept: some servers put the failed text beside them.
        said = document.get("error", document) if isinstance(document, dict) else None
        said = said if isinstance(said, dict) else {"message": said}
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
    """A pool of connections to one OpenAI-style base URL."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._base, self._settings = urlsplit(url), settings
        host = self._base.netloc
        direct = names_loopback(host) or proxy_bypass(host)
        self._proxy = None if direct else getproxies().get(self._base.scheme)

    async def __aenter__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            # One client's cookies must not travel with another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(self._settings.timeout, sock_connect=_CONNECT_SECONDS),
        )

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @asynccontextmanager
    async def open(
        self, call: Call, body: Json | None, path: str
    ) -> AsyncIterator[UpstreamResponse]:
        """Post a body, or get a path. Leaving early closes the connection, to stop the model."""
        url = self._base._replace(path=f"{self._base.path.rstrip('/')}/{path}").geturl()
        with self._translated_failures():
            async with self._session.request(
                "GET" if body is None else "POST",
                url,
                data=None if body is None else to_json(body),
                headers={"content-type": JSON, **self._credentials(call)},
                allow_redirects=False,
                proxy=self._proxy,
            ) as response:
                for name, value in response.headers.items():
                    if name.lower().startswith(_RELAYED):
                        call.added_headers[name.lower()] = value
                reply = UpstreamResponse(response, call.protocol, self._settings.upstream_key)
                if response.status != 200:
                    raise await reply.failure()
                yield reply

    def _credentials(self, call: Call) -> dict[str, str]:
        if self._settings.upstream_key:
            return {"authorization": f"Bearer {self._settings.upstream_key}"}
        if self._settings.api_key:
            return {}
        given = {name: call.header(name) for name in _CREDENTIALS}
        if not all(value.isascii() and value.isprintable() for value in given.values() if value):
            raise InputError(f"the API key must be plain ASCII; or set {UPSTREAM_KEY_VARIABLE}")
        return {name: value for name, value in given.items() if value}

    @contextmanager
    def _translated_failures(self) -> Iterator[None]:
        # The library's own messages can hold the URL, the headers and the body.
        try:
            yield
        except aiohttp.ConnectionTimeoutError:
            message = f"cannot connect to the upstream in {_CONNECT_SECONDS} s"
            raise ApiError(504, "upstream_timeout", message) from None
        except TimeoutError:
            message = f"the upstream did not finish in {self._settings.timeout:g} s (--timeout)"
            raise ApiError(504, "upstream_timeout", message) from None
        except aiohttp.ClientConnectorError as error:
            message = f"cannot connect to the upstream: {type(error.os_error).__name__}"
            raise ApiError(502, "upstream_unreachable", message) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ConnectionError):
            raise _dropped() from None


def _json_in(data: bytes | str) -> Any:
    try:
        return parse_json(data)
    except InputError:
        return None


def _dropped() -> ApiError:
    return ApiError(502, "upstream_dropped", "the upstream broke off before its reply was complete")
