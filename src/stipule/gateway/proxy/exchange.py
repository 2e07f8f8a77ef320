"""One client's request, through all the calls of the model that it takes."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from stipule.enforcement.inputs import Input
from stipule.enforcement.loop import Feedback, Loop
from stipule.enforcement.outcome import Attempt, ContractError, Generation, error_codes
from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError
from stipule.gateway.heavy import QUICK_SIZE
from stipule.gateway.proxy.checks import for_request
from stipule.gateway.proxy.outcomes import OUTCOMES, Outcome
from stipule.gateway.proxy.upstream import UpstreamResponse
from stipule.gateway.telemetry.audit_log import attempt_record
from stipule.protocols import Assembly, Json, Turn, UnreadableReplyError, summed_usage
from stipule.runtime.mode import Mode

T = TypeVar("T")


class Exchange:
    """`body` is what the upstream is first asked, and `usage` the sum of all its answers."""

    def __init__(self, call: Call, loop: Loop, body: Json) -> None:
        self.call, self.body = call, body
        self._services, self.settings = call.services, call.services.settings
        self._tracing = call.site.tracing
        watched = loop._replace(watch=lambda gate: call.site.tracing.span(f"gate {gate}"))
        self.loop = for_request(watched, call.protocol, body)
        self.usage: Json | None = None
        self._id = call.added_headers["x-stipule-request"] = os.urandom(12).hex()
        call.noted |= {"request": self._id, "mode": loop.mode.name}

    async def _run(self, work: Callable[[], T], size: int, has_gates: bool = False) -> T:
        """Do some work here, or in the pool if it may take long."""
        if has_gates or size > QUICK_SIZE:
            return await self._services.for_replies.run(work)
        return work()

    @asynccontextmanager
    async def first_response(self, below: str = "") -> AsyncIterator[UpstreamResponse]:
        """Call the model, once the gates have accepted their options and the rules the input."""
        # Gates read their evidence now, and that may be long.
        await self._run(self.loop.prepare, 0, bool(self.loop.gates))
        if self.loop.mode.input:
            await self._check_input(self.loop.mode.input)
        async with self._response_to(self.body, below) as response:
            yield response

    async def _check_input(self, rules: Mode) -> None:
        checked, metrics = Input(self.loop.mode, self.loop.context), self._services.metrics
        with self._tracing.span("input"):
            mend = partial(self.call.protocol.with_input, self.body, checked)
            mended, refusal = await self._run(mend, self.call.size), checked.refusal
            passed = "valid" if mended == self.body else "fixed"
            outcome = passed if refusal is None else "refused"
            self._tracing.note(outcome=outcome)
        metrics.add("inputs", rules.name, outcome)
        for original, final in checked.results:
            metrics.count(rules, original, final)
        if self.settings.observe:
            return
        if refusal is not None:
            details = {"mode": rules.name, "codes": error_codes(refusal)}
            raise ApiError(422, "input_violation", str(ContractError([], refusal)), details=details)
        self.body = mended

    @asynccontextmanager
    async def _response_to(self, body: Json, below: str = "") -> AsyncIterator[UpstreamResponse]:
        upstream = self._services.needed_upstream()
        try:
            async with upstream.open(self.call, body, self.call.protocol.path + below) as response:
                yield response
        except UnreadableReplyError:
            self.count("unreadable")
            raise

    def turns_of(self, answer: Json) -> list[Turn]:
        """Read an answer, and add what it used to the total."""
        self.usage = summed_usage(self.usage, answer.get("usage"))
        return self.call.protocol.turns(answer)

    async def enforce(self, turns: list[Turn]) -> list[Outcome]:
        """Fix, check and re-prompt all the turns, side by side."""
        if len(turns) == 1:
            return [await self._enforce(0, turns[0])]
        tasks = [asyncio.create_task(self._enforce(*each)) for each in enumerate(turns)]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _enforce(self, position: int, turn: Turn) -> Outcome:
        attempts: list[Attempt] = []
        while not turn.is_refusal:
            answer = Generation(turn.text or "", turn.finish_reason, turn.tool_calls or None)
            number = len(attempts) + 1
            judge = partial(self.loop.take, answer, number)
            attempts.append(await self.attempt(judge, turn, position, number))
            if (feedback := self.loop.feedback(attempts)) is None:
                break
            turn = await self._ask_again(feedback)
        return Outcome(turn, attempts, self.loop)

    async def _ask_again(self, feedback: Feedback) -> Turn:
        *preferred, plain = self.call.protocol.retries(self.body, feedback)
        for body in preferred:
            try:
                return await self._ask(body)
            except ApiError as error:
                if error.status != 400:
                    raise
        return await self._ask(plain)

    async def _ask(self, body: Json) -> Turn:
        async with self._response_to(body) as response:
            return self.turns_of(await response.answer(self.new_assembly()))[0]

    def new_assembly(self) -> Assembly:
        """Begin to read a streamed answer."""
        return self.call.protocol.assembly(self.body, self.settings.allowed_fields)

    async def attempt(
        self, judge: Callable[[], Attempt], turn: Turn, position: int, number: int
    ) -> Attempt:
        """Judge a turn, count it and log it. A reply that can't be logged is not delivered."""
        began, mode, metrics = time.perf_counter(), self.loop.mode, self._services.metrics
        with self._tracing.span("attempt"):
            attempt = await self._run(judge, len(turn.text or ""), bool(self.loop.gates))
            if self._tracing.is_on:
                codes = list(dict.fromkeys(finding.code for finding in attempt.original.findings))
                self._tracing.note(attempt=number, mode=mode.name, valid=attempt.valid, codes=codes)
        metrics.time("attempt_seconds", mode.name, time.perf_counter() - began)
        metrics.count(mode, attempt.original, attempt.result)
        if audit_log := self._services.audit_log:
            record = attempt_record(attempt, self.loop, self._id, position, number, self.settings)
            await audit_log.append(record, is_required=not self.settings.observe)
        return attempt

    def count(self, *names: str) -> None:
        """Note what became of each reply, as one of `OUTCOMES`."""
        for name in names:
            self._services.metrics.add("replies", self.loop.mode.name, name)
        worst = max(names, key=OUTCOMES.index)
        self.call.added_headers["x-stipule-outcome"] = self.call.noted["outcome"] = worst

    def conclude(self, outcomes: list[Outcome]) -> None:
        """Count the outcomes, and raise the refusal if there is one."""
        names = [outcome.name() for outcome in outcomes]
        self.count(*names)
        if "refused" in names and not self.settings.observe:
            raise outcomes[names.index("refused")].refusal(self.usage)

    def deliver(self, answer: Json, turns: list[Turn], outcomes: list[Outcome]) -> Json:
        """Write the answer for the client, unless a turn was refused, and conclude."""
        if all(outcome.name() != "refused" for outcome in outcomes):
            pairs, allowed = zip(outcomes, turns, strict=True), self.settings.allowed_fields
            deliveries = [outcome.delivery(turn.index, allowed) for outcome, turn in pairs]
            answer = self.call.protocol.deliver(answer, deliveries)
        self.conclude(outcomes)
        return answer if self.usage is None else answer | {"usage": self.usage}
