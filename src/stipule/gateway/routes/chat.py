"""`POST /chat`: the gateway writes the prompt, and a widget gets `{reply, coach, validation}`."""

from typing import Literal, TypedDict

import msgspec
from starlette.responses import Response

from stipule.enforcement.loop import Loop
from stipule.enforcement.prompts import instructions
from stipule.gateway.call import Call, json_response
from stipule.gateway.errors import ApiError
from stipule.gateway.facts import facts_about, statement
from stipule.gateway.guard import count_request
from stipule.gateway.proxy.checks import Options, loop_for
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.routes import Route
from stipule.io.validation import read
from stipule.runtime.builtin import policy
from stipule.runtime.errors import InputError
from stipule.runtime.repair.blocks import for_a_client, split_blocks
from stipule.runtime.result import ResultData

_WORDING = policy("prompts/chat")


class Message(msgspec.Struct):
    """One turn of the conversation."""

    role: Literal["system", "user", "assistant"]
    content: str


class ChatRequest(msgspec.Struct):
    """Either `user` with `history`, or `messages`."""

    mode: str | None = None
    user: str | None = None
    history: list[Message] | None = None
    messages: list[Message] | None = None
    persona: str | None = None
    disease: str | None = None
    goal: str | None = None
    eiContext: str | None = None
    stipule: Options | None = None


class ChatData(TypedDict):
    """The reply and its verdict. Each of its blocks, such as `coach`, stands under its tag."""

    reply: str
    validation: ResultData


async def _chat(call: Call) -> Response:
    services, settings = call.services, call.services.settings
    services.needed_upstream()
    await count_request(call, by_client=True)
    request, current = read(ChatRequest, await call.record()), services.policy.current
    mode = current.mode_for((request.mode or "").strip(), "`mode`")
    facts = current.facts and facts_about(current.facts, request.disease or "")
    loop = loop_for(services, mode, facts, request.stipule)
    model = {"model": settings.upstream_model} if settings.upstream_model else {}
    body = {**model, "messages": msgspec.to_builtins(_messages(request, loop))}
    return await call.while_connected(_answer(Exchange(call, loop, body)))


def _messages(request: ChatRequest, loop: Loop) -> list[Message]:
    """Write one system message, which ends with the contract, and then the conversation."""
    turns, parts = _conversation(request), []
    given = ((title, getattr(request, name) or "") for name, title in _WORDING["titles"].items())
    setting = [f"{title}: {value.strip()}" for title, value in given if value.strip()]
    if setting := setting + [turn.content for turn in turns if turn.role == "system"]:
        parts.append("\n".join([_WORDING["background"], *setting]))
    if facts := loop.context.references:
        listed = (f"[{fact_id}] {statement(row)}" for fact_id, row in facts.items())
        parts.append("\n".join([_WORDING["sources"], *listed]))
    system = Message("system", "\n\n".join([*parts, instructions(loop.mode)]))
    return [system, *(turn for turn in turns if turn.role != "system")]


def _conversation(request: ChatRequest) -> list[Message]:
    user = (request.user or "").strip()
    messages, history = (
        [turn for turn in turns or () if turn.content.strip()]
        for turns in (request.messages, request.history)
    )
    if messages and (user or history):
        raise InputError("send either `user` with `history`, or `messages`, not both")
    if user:
        return [*history, Message("user", user)]
    spoken = [turn for turn in messages if turn.role != "system"]
    if not spoken or spoken[-1].role != "user":
        raise InputError("there is nothing to answer: send `user`, or end `messages` with the user")
    return messages


async def _answer(exchange: Exchange) -> Response:
    async with exchange.first_response() as response:
        turns = exchange.turns_of(await response.answer(exchange.new_assembly()))
    [outcome] = await exchange.enforce(turns[:1])
    exchange.conclude([outcome])
    if outcome.turn.text is None:
        raise ApiError(422, "model_refusal", "the model declined to answer")
    last, validation = outcome.attempts[-1], outcome.report()
    text, blocks = last.text, last.blocks
    if exchange.settings.observe:
        split = split_blocks(exchange.loop.mode, last.generated)
        text, blocks = split.text, split.blocks()
        validation |= {**last.original.to_dict(), "fixes": []}
    blocks = dict.fromkeys(_WORDING["expected_blocks"]) | for_a_client(exchange.loop.mode, blocks)
    return json_response(blocks | {"reply": text, "validation": validation})


ROUTE = Route("POST", "/chat", _chat, "One enforced turn of a widget.", ChatRequest, ChatData)
