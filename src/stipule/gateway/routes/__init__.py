"""A request goes into each handler, and a response comes out."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from starlette.responses import Response

from stipule.gateway.call import Call
from stipule.protocols import Protocol
from stipule.protocols.chat_completions import CHAT_COMPLETIONS


class Route(NamedTuple):
    """A route, with all that OpenAPI says of it. One that `gives` no type answers with text.

    A route that is not `guarded` shows nothing private, and needs no key.
    """

    method: str
    path: str
    handler: Callable[[Call], Awaitable[Response]]
    summary: str = ""
    takes: Any = None
    gives: Any = None
    guarded: bool = True
    protocol: Protocol = CHAT_COMPLETIONS
