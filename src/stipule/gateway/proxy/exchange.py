"""One client's request, through all the calls of the model that it takes."""

import asyncio
import logging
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
from stipule.gateway.proxy.checks import Checks
from stipule.gateway.proxy.outcomes import OUTCOMES, Outcome
from stipule.gateway.proxy.upstream import UpstreamResponse
from stipule.gateway.telemetry.audit_log import AuditLog, attempt_record
from stipule.protocols import Assembly, Json, Turn, UnreadableReplyError, summed_usage
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode

T = TypeVar("T")

_log = logging.getLogger("stipule")


class Exchange:
    """`body` is what the upstream is first asked, and `usage` the sum of all its answers."""

    def __init__(self, call: Call, checks: Checks, body: Json) -> None:
        self.call, self.checks, self.body = call, checks.for_request(call.protocol, body), body
        self._services, self.settings = call.services, call.services.settings
        self._tracing = call.site.tracing
        self.usage: Json | None = None
        self._unused_loops: list[Loop] = []
        self._id = call.added_headers["x-stipule-request"] = os.urandom(12).hex()
        call.noted |= {"request": self._id, "mode": checks.mode.name}

    async def run(self, work: Callable[[], T], size: int, has_gates: bool = False) -> T:
        """Do some work here, or in the pool if it may take long."""
        if has_gates or size > QUICK_SIZE:
            return await self._services.for_replies.run(work)
        return work()

    @asynccontextmanager
    async def first_response(self, below: str = "") -> AsyncIterator[UpstreamResponse]:
        """Call the model, once the gates have accepted their options and the rules the input."""
        self._unused_loops.append(await self._new_loop())
        if self.checks.mode.input:
            await self._check_input(self.checks.mode.input)
        async with self._response_to(self.body, below) as response:
            yield response

    async def _check_input(self, rules: Mode) -> None:
        checked, metrics = Input(self.checks.mode, self.checks.context), self._services.metrics
        with self._tracing.span("input"):
            mend = partial(self.call.protocol.with_input, self.body, checked)
            mended, refusal = await self.run(mend, self.call.size), checked.refusal
            outcome = (
                "refused" if refusal is not None else "valid" if mended == self.body else "fixed"
            )
            self._tracing.note({"stipule.outcome": outcome})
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
            self.count_unreadable()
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
        loop = self._unused_loops.pop() if self._unused_loops else await self._new_loop()
        while turn.text is not None or turn.tool_calls:
            answer = Generation(turn.text or "", turn.finish_reason, turn.tool_calls or None)
            work = partial(loop.take, answer)
            await self.attempt(work, turn, position, len(loop.attempts) + 1)
            if (feedback := loop.feedback()) is None:
                break
            turn = await self._ask_again(feedback)
        return Outcome(turn, loop.attempts, self.checks)

    async def _new_loop(self) -> Loop:
        # Gates read their evidence as the loop begins, and that may be long.
        begin = partial(Loop, *self.checks, lambda gate: self._tracing.span(f"gate {gate}"))
        return await self.run(begin, 0, bool(self.checks.gates))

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
        began, mode, metrics = time.perf_counter(), self.checks.mode, self._services.metrics
        with self._tracing.span("attempt"):
            attempt = await self.run(judge, len(turn.text or ""), bool(self.checks.gates))
            if self._tracing.is_on:
                codes = list(dict.fromkeys(finding.code for finding in attempt.original.findings))
                said = {
                    "attempt": number,
                    "mode": mode.name,
                    "valid": attempt.valid,
                    "codes": codes,
                }
                self._tracing.note({f"stipule.{name}": value for name, value in said.items()})
        metrics.time("attempt_seconds", mode.name, time.perf_counter() - began)
        metrics.count(mode, attempt.original, attempt.result)
        if log := self._services.audit_log:
            place, masks = (self._id, position, number), self.settings.mask_audit_log
            record = attempt_record(attempt, self.checks, *place, masks)
            await self._write(log, record | ({"tenant": t} if (t := self.settings.tenant) else {}))
        return attempt

    async def _write(self, log: AuditLog, record: Json) -> None:
        try:
            await log.append(record)
        except InputError as error:
            _log.error("%s", error)
            if not self.settings.observe:
                raise ApiError(503, "audit_log_failed", "cannot write the audit log") from None

    def count_unreadable(self) -> None:
        """Note a reply that was never checked."""
        self._count(["unreadable"])

    def _count(self, names: list[str]) -> None:
        for name in names:
            self._services.metrics.add("replies", self.checks.mode.name, name)
        worst = max(names, key=OUTCOMES.index)
        self.call.added_headers["x-stipule-outcome"] = self.call.noted["outcome"] = worst

    def conclude(self, outcomes: list[Outcome]) -> None:
        """Count the outcomes, and raise the refusal if there is one."""
        self._count(names := [outcome.name() for outcome in outcomes])
        if "refused" in names and not self.settings.observe:
            raise outcomes[names.index("refused")].refusal(self.usage)

    def deliver(self, answer: Json, turns: list[Turn], outcomes: list[Outcome]) -> Json:
        """Write the answer for the client and count its outcomes, or else do as `conclude` does."""
        if any(outcome.name() == "refused" for outcome in outcomes):
            self.conclude(outcomes)
        names, allowed = list[str](), self.settings.allowed_fields
        pairs = zip(outcomes, turns, strict=True)
        deliveries = [outcome.delivery(turn.index, allowed, names) for outcome, turn in pairs]
        answer = self.call.protocol.deliver(answer, deliveries)
        self._count(names)
        return answer if self.usage is None else answer | {"usage": self.usage}
