"""OpenAI's routes: `POST /v1/chat/completions`, and the list of models."""

from stipule.gateway.call import Call
from stipule.gateway.proxy.choices import Json, without_echoes
from stipule.gateway.proxy.chunks import chunks_of
from stipule.gateway.proxy.early import EarlyRelease
from stipule.gateway.proxy.exchange import Exchange, read_completion
from stipule.gateway.proxy.observing import observe
from stipule.gateway.proxy.options import read_demands
from stipule.gateway.proxy.outcomes import Ruling
from stipule.gateway.services import Services
from stipule.runtime.errors import InputError, wrong_type


async def completions(services: Services, call: Call) -> None:
    """Answer as the upstream would, with replies that keep their contract."""
    services.needed_upstream()
    body, policy = await call.record(), services.policy.current
    mode = policy.mode_for(call.header(b"x-stipule-mode"), "the header X-Stipule-Mode")
    demands = read_demands(services.settings, mode, policy.facts, body.pop("stipule", None))
    if not isinstance(body.get("messages"), list) or not body["messages"]:
        raise InputError("`messages` must be a list of one or more chat messages")
    if not isinstance(body.get("stream"), bool | None):
        raise wrong_type("stream", "true or false", body["stream"])
    exchange = Exchange(services, call, demands, body)
    await call.while_connected((observe if services.settings.observe else _enforce)(exchange))


async def _enforce(exchange: Exchange) -> None:
    streaming, early = exchange.body.get("stream"), EarlyRelease(exchange)
    may_release = streaming and exchange.settings.early_release and not exchange.demands.gated
    async with exchange.first_reply() as reply:
        read = early.relay if may_release and reply.streamed else read_completion
        completion = await read(reply)
        choices = exchange.choices_of(completion)
    # While the client has seen nothing, even an early stream can still be repaired.
    rulings = await (early if early.sent else exchange).rule_on(choices)
    exchange.conclude(rulings)

    allowed = exchange.settings.allowed_fields
    answer = without_echoes(completion, allowed)
    answer["choices"] = [
        _delivered(ruling, first.fields.get("index", position), allowed)
        for position, (first, ruling) in enumerate(zip(choices, rulings, strict=True))
    ]
    if exchange.usage is not None:
        answer["usage"] = exchange.usage
    if not streaming:
        await exchange.call.answer(answer)
        return
    for choice in answer["choices"] if early.sent else ():
        if (shown := early.sent.get(choice["index"])) is not None:
            del choice["message"]["role"]  # clients join the texts of all deltas, roles too
            choice["message"]["content"] = (choice["message"]["content"] or "")[shown:]
    options = exchange.body.get("stream_options")
    usage_apart = isinstance(options, dict) and bool(options.get("include_usage"))
    await exchange.call.stream(b"".join(chunks_of(answer, usage_apart)), last=True)


def _delivered(ruling: Ruling, index: object, allowed: frozenset[str]) -> Json:
    report = ruling.report()
    if ruling.text is not None:
        report["blocks"] = ruling.attempts[-1].blocks
    return ruling.choice.rewritten(ruling.text, allowed) | {"index": index, "stipule": report}


async def models(services: Services, call: Call) -> None:
    """Relay the upstream's list, which many clients read first."""
    async with services.needed_upstream().open(call, None, "models") as reply:
        listing = reply.parse(await reply.whole())
    await call.answer(listing)
