"""The routes that stand in for a provider: one for each protocol, and the list of models."""

import re
from functools import partial
from typing import Any

import msgspec
from starlette.responses import Response

from stipule.gateway.call import STREAM_HEADERS, Call, json_response
from stipule.gateway.guard import count_request
from stipule.gateway.proxy.checks import Options, loop_for
from stipule.gateway.proxy.early import EarlyRelease
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.proxy.observing import observe
from stipule.gateway.routes import Route
from stipule.io.validation import read
from stipule.protocols import Json, Protocol, UnreadableReplyError
from stipule.protocols.chat_completions import CHAT_COMPLETIONS
from stipule.protocols.messages import MESSAGES
from stipule.protocols.responses import RESPONSES
from stipule.runtime.errors import InputError

_DEPLOYMENT = re.compile(r"\w[\w.-]*", re.ASCII)


def _routes(protocol: Protocol, counter: str = "") -> list[Route]:
    """Give a protocol's route, and the one below it that counts a request's tokens."""
    name, option = f"Enforced{protocol.request.__name__}", ("stipule", Options | None, None)
    takes: Any = msgspec.defstruct(name, [option], bases=(protocol.request,))

    async def handle(call: Call, below: str = "") -> Response:
        services = call.services
        services.needed_upstream()
        await count_request(call)
        body, policy = await call.record(), services.policy.current
        named = call.header("x-stipule-mode", "").encode("latin-1").decode(errors="replace")
        mode = policy.mode_for(named, "the header X-Stipule-Mode")
        loop = loop_for(services, mode, policy.facts, read(takes, body).stipule)
        body.pop("stipule", None)
        if deployment := call.path_params.get("deployment"):
            if not _DEPLOYMENT.fullmatch(deployment):
                raise InputError("a deployment's name has letters, digits, `.`, `-` and `_`")
            body["model"] = deployment
        exchange = Exchange(call, loop, body)
        relay = observe if services.settings.observe else _enforce
        return await call.while_connected(_count(exchange, below) if below else relay(exchange))

    summary = "The provider's route, enforced. A reply that can't be repaired gives 422."
    counts = "The provider's count of a request's tokens, after the input rules."
    path = f"/v1/{protocol.path}"
    routes = [Route("POST", path, handle, summary, takes, protocol.response, protocol=protocol)]
    if counter:
        count = partial(handle, below=counter)
        routes.append(Route("POST", path + counter, count, counts, takes, Json, protocol=protocol))
    return routes


async def _count(exchange: Exchange, counter: str) -> Response:
    async with exchange.first_response(counter) as response:
        answer = response.parse(await response.whole())
    if type(answer.get("input_tokens")) is not int:  # it might be a reply, which is unchecked
        raise UnreadableReplyError("it has no `input_tokens`")
    return json_response(answer)


async def _enforce(exchange: Exchange) -> Response | None:
    call, settings, streaming = exchange.call, exchange.settings, exchange.body.get("stream")
    may_release = streaming and settings.early_release and not exchange.loop.gates
    early = EarlyRelease(exchange)
    await early.refuse_marked()
    async with exchange.first_response() as response:
        answer = await response.answer(early.assembly, early.release if may_release else None)
        turns = exchange.turns_of(answer)
    # While the client has seen nothing, even an early stream can still be asked for again.
    outcomes = await (early if early.assembly.sent else exchange).enforce(turns)
    answer = exchange.deliver(answer, turns, outcomes)
    if not streaming:
        return json_response(answer)
    if early.assembly.sent:
        call.send(early.assembly.rest(answer))
        return None
    return Response(early.assembly.rest(answer), headers=STREAM_HEADERS)


async def _models(call: Call) -> Response:
    if call.header("anthropic-version"):
        call.protocol = MESSAGES
    async with call.services.needed_upstream().open(call, None, "models") as response:
        return json_response(response.parse(await response.whole()))


[_CHAT], [_RESPONSES, _COUNT] = _routes(CHAT_COMPLETIONS), _routes(RESPONSES, "/input_tokens")
_MODELS = Route("GET", "/v1/models", _models, "The upstream's models.", None, Json)
ROUTES = [_CHAT, _RESPONSES, _COUNT, *_routes(MESSAGES, "/count_tokens"), _MODELS]
AZURE_ROUTES = [
    _CHAT._replace(path="/openai/deployments/{deployment}/chat/completions"),
    _RESPONSES._replace(path="/openai/deployments/{deployment}/responses"),
    *(
        route._replace(path=route.path.replace("/v1", base))
        for route in (_CHAT, _RESPONSES, _MODELS)
        for base in ("/openai", "/openai/v1")
    ),
]
