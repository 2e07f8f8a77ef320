"""One client's request, through all the calls of the model that it takes."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stipule.enforcement.loop import Loop, Request
from stipule.enforcement.outcome import Attempt, Generation
from stipule.gateway.audit_log import attempt_record
from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError, UnreadableReplyError
from stipule.gateway.proxy.choices import Choice, Json, read_choices, summed_usage
from stipule.gateway.proxy.chunks import Assembly
from stipule.gateway.proxy.options import Demands
from stipule.gateway.proxy.outcomes import OUTCOMES, Ruling
from stipule.gateway.proxy.upstream import Reply
from stipule.gateway.services import Services
from stipule.runtime.errors import InputError

_log = logging.getLogger("stipule")


async def read_completion(reply: Reply) -> Json:
    """Wait for a whole completion, streamed or not."""
    if not reply.streamed:
        return reply.parse(await reply.whole())
    assembly = Assembly(reply)
    async for piece in reply.pieces():
        assembly.feed(piece)
        if assembly.done:
            break
    return assembly.completion()


class Exchange:
    """`body` is what the upstream is first asked, and `usage` the sum of all its answers."""

    def __init__(self, services: Services, call: Call, demands: Demands, body: Json) -> None:
        self._services, self._upstream = services, services.needed_upstream()
        self.settings, self.call, self.demands, self.body = services.settings, call, demands, body
        self.usage: Json | None = None
        self._unused_loops: list[Loop] = []
        self._id = call.headers["x-stipule-request"] = os.urandom(12).hex()

    @asynccontextmanager
    async def first_reply(self) -> AsyncIterator[Reply]:
        """Call the model, once the gates have accepted their options."""
        self._unused_loops.append(await self._new_loop())
        try:
            async with self._upstream.open(self.call, self.body) as reply:
                yield reply
        except UnreadableReplyError:
            self.count_unreadable()
            raise

    def choices_of(self, completion: Json) -> list[Choice]:
        """Read a completion, and add what it used to the total."""
        self.usage = summed_usage(self.usage, completion.get("usage"))
        return read_choices(completion)

    async def rule_on(self, choices: list[Choice]) -> list[Ruling]:
        """Fix, check and re-prompt all the choices, side by side."""
        if len(choices) == 1:
            return [await self._rule_on(0, choices[0])]
        tasks = [asyncio.create_task(self._rule_on(*each)) for each in enumerate(choices)]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _rule_on(self, index: int, choice: Choice) -> Ruling:
        loop = self._unused_loops.pop() if self._unused_loops else await self._new_loop()
        while choice.text is not None:
            attempt = await loop.atake(Generation(choice.text, choice.finish_reason))
            await self.record(attempt, index, len(loop.attempts))
            if (request := loop.next_request()) is None:
                break
            choice = await self._reprompt(request)
        return Ruling(choice, loop.attempts)

    async def _new_loop(self) -> Loop:
        attempts = 1 if self.settings.observe else self.settings.max_attempts
        if self.demands.gated:  # the gates read their evidence, which may be long
            return await asyncio.to_thread(self.demands.loop, self.body["messages"], attempts)
        return self.demands.loop(self.body["messages"], attempts)

    async def _reprompt(self, request: Request) -> Choice:
        body = {name: value for name, value in self.body.items() if name != "n"}
        body["messages"] = request.messages
        options = dict(request.options)
        if wanted := options.pop("max_tokens", None):
            name = "max_completion_tokens" if "max_completion_tokens" in body else "max_tokens"
            options[name] = max(wanted, body[name]) if type(body.get(name)) is int else wanted
        try:
            return await self._ask(body | options)
        except ApiError as error:
            # Some models take no temperature, or have no room for the rule's token limit.
            if error.status != 400 or not options:
                raise
        return await self._ask(body)

    async def _ask(self, body: Json) -> Choice:
        try:
            async with self._upstream.open(self.call, body) as reply:
                return self.choices_of(await read_completion(reply))[0]
        except UnreadableReplyError:
            self.count_unreadable()
            raise

    async def record(self, attempt: Attempt, choice: int, number: int) -> None:
        """Count an attempt and log it. A reply that can't be logged is not delivered."""
        self._services.metrics.count(self.demands.mode, attempt.original, attempt.result)
        if (log := self._services.audit_log) is None:
            return
        try:
            await log.append(
                attempt_record(attempt, self._id, choice, number, self.demands.references)
            )
        except InputError as error:
            _log.error("%s", error)
            if not self.settings.observe:
                raise ApiError(503, "audit_log_failed", "cannot write the audit log") from None

    def count_unreadable(self) -> None:
        """Note a reply that was never checked."""
        self._services.metrics.replies[self.demands.mode.name, "unreadable"] += 1
        self.call.headers["x-stipule-outcome"] = "unreadable"

    def conclude(self, rulings: list[Ruling]) -> None:
        """Count the outcomes, and raise the refusal if there is one."""
        outcomes = [ruling.outcome for ruling in rulings]
        for outcome in outcomes:
            self._services.metrics.replies[self.demands.mode.name, outcome] += 1
        self.call.headers["x-stipule-outcome"] = max(outcomes, key=OUTCOMES.index)
        if "refused" in outcomes and not self.settings.observe:
            raise rulings[outcomes.index("refused")].refusal(self.usage)
