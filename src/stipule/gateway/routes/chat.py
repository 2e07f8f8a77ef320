"""`POST /chat`: the gateway writes the prompt, and a widget gets `{reply, coach, validation}`."""

from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError
from stipule.gateway.facts import facts_about
from stipule.gateway.proxy.exchange import Exchange, read_completion
from stipule.gateway.proxy.options import read_demands
from stipule.gateway.routes.chat_prompt import chat_messages, text_field
from stipule.gateway.services import Services
from stipule.runtime.repair.blocks import parse_block, split_blocks


async def chat(services: Services, call: Call) -> None:
    """Answer one turn of a conversation."""
    services.needed_upstream()
    services.rate_limit.admit(call)
    payload, policy, settings = await call.record(), services.policy.current, services.settings
    mode = policy.mode_for(text_field(payload, "mode"), "`mode`")
    facts = policy.facts and facts_about(policy.facts, text_field(payload, "disease"))
    demands = read_demands(settings, mode, facts, payload.get("stipule"))
    messages = chat_messages(payload, policy.rules.instructions(mode.name), demands.references)
    model = {"model": settings.upstream_model} if settings.upstream_model else {}
    exchange = Exchange(services, call, demands, {**model, "messages": messages})
    await call.while_connected(_answer(exchange))


async def _answer(exchange: Exchange) -> None:
    async with exchange.first_reply() as reply:
        choices = exchange.choices_of(await read_completion(reply))
    [ruling] = await exchange.rule_on(choices[:1])
    exchange.conclude([ruling])
    if ruling.text is None:
        raise ApiError(422, "model_refusal", "the model declined to answer")
    last, validation = ruling.attempts[-1], ruling.report()
    text, blocks = last.text, last.blocks
    if exchange.settings.observe:
        text, contents, _ = split_blocks(exchange.demands.mode, last.generated)
        blocks = {tag: parse_block(content) for tag, content in contents.items()}
        validation |= last.original.to_dict() | {"fixes": []}
    # Each block goes under its tag. Widgets read `coach` in every mode, so it is always there.
    await exchange.call.answer({"coach": None, **blocks, "reply": text, "validation": validation})
