"""`--observe`: relay the upstream's bytes as they are, and check them on the side."""

from collections.abc import AsyncIterator

from starlette.responses import Response

from stipule.gateway.call import JSON
from stipule.gateway.errors import ApiError
from stipule.gateway.proxy.exchange import Exchange
from stipule.protocols import UnreadableReplyError


async def observe(exchange: Exchange) -> Response | None:
    """Answer with whatever the model says."""
    held: list[bytes] = []
    async with exchange.first_response() as response:
        pass_on = exchange.call.send if response.streamed else held.append
        unread: list[bytes] = []

        async def pieces() -> AsyncIterator[bytes]:
            # Clients hang up on the closing event, so each piece goes on only once it is read.
            async for piece in response.pieces():
                unread.append(piece)
                yield piece
                pass_on(unread.pop())

        try:
            answer = await response.answer(exchange.new_assembly(), pieces=pieces())
            exchange.conclude(await exchange.enforce(exchange.turns_of(answer)))
        except (ApiError, UnreadableReplyError):
            exchange.count("unreadable")
        for piece in unread:
            pass_on(piece)
        async for piece in response.pieces():
            pass_on(piece)
    return None if response.streamed else Response(b"".join(held), media_type=JSON)
