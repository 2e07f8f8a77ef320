"""`--observe`: relay the upstream's bytes as they are, and check them on the side."""

from stipule.gateway.call import JSON
from stipule.gateway.errors import ApiError
from stipule.gateway.proxy.choices import Json
from stipule.gateway.proxy.chunks import Assembly
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.proxy.upstream import Reply


async def observe(exchange: Exchange) -> None:
    """Answer with whatever the model says."""
    async with exchange.first_reply() as reply:
        if reply.streamed:
            await _relay(exchange, reply)
        else:
            body = await reply.whole()
            try:
                await _judge(exchange, reply.parse(body))
            except ApiError:
                exchange.count_unreadable()
    if reply.streamed:
        await exchange.call.stream(b"", last=True)
    else:
        await exchange.call.respond(body, JSON)


async def _relay(exchange: Exchange, reply: Reply) -> None:
    assembly, reading = Assembly(reply), True
    async for piece in reply.pieces():
        # Clients hang up on the closing event, so the verdict is recorded before it is sent.
        reading = reading and await _read(exchange, assembly, piece)
        await exchange.call.stream(piece)
    if reading:
        await _read(exchange, assembly, b"")


async def _read(exchange: Exchange, assembly: Assembly, piece: bytes) -> bool:
    """Take a piece, or nothing at the end, and say whether the verdict is still to come."""
    try:
        assembly.feed(piece)
        if piece and not assembly.done:
            return True
        await _judge(exchange, assembly.completion())
    except ApiError:
        exchange.count_unreadable()
    return False


async def _judge(exchange: Exchange, completion: Json) -> None:
    exchange.conclude(await exchange.rule_on(exchange.choices_of(completion)))
