"""One client's request, through all the calls of the model that it takes."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stipule.enforcement.loop import Feedback, Loop
from stipule.enforcement.outcome import Attempt, Generation
from stipule.gateway.audit_log import attempt_record
from stipule.gateway.call import Call
from stipule.gateway.errors import ApiError
from stipule.gateway.proxy.checks import Checks
from stipule.gateway.proxy.outcomes import OUTCOMES, Outcome
from stipule.gateway.proxy.upstream import UpstreamResponse
from stipule.protocols import Json, Turn, UnreadableReplyError, summed_usage
from stipule.runtime.errors import InputError

_log = logging.getLogger("stipule")


class Exchange:
    """`body` is what the upstream is first asked, and `usage` the sum of all its answers."""

    def __init__(self, call: Call, checks: Checks, body: Json) -> None:
        self.call, self.checks, self.body = call, checks, body
        self._services, self.settings = call.services, call.services.settings
        self.usage: Json | None = None
        self._unused_loops: list[Loop] = []
        self._id = call.added_headers["x-stipule-request"] = os.urandom(12).hex()

    @asynccontextmanager
    async def first_response(self) -> AsyncIterator[UpstreamResponse]:
        """Call the model, once the gates have accepted their options."""
        self._unused_loops.append(await self._new_loop())
        async with self._response_to(self.body) as response:
            yield response

    @asynccontextmanager
    async def _response_to(self, body: Json) -> AsyncIterator[UpstreamResponse]:
        upstream = self._services.needed_upstream()
        try:
            async with upstream.open(self.call, body, self.call.protocol.path) as response:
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
        while turn.text is not None:
            attempt = await loop.atake(Generation(turn.text, turn.finish_reason))
            await self.record(attempt, position, len(loop.attempts))
            if (feedback := loop.feedback()) is None:
                break
            turn = await self._ask_again(feedback)
        return Outcome(turn, loop.attempts, self.checks.gates)

    async def _new_loop(self) -> Loop:
        # Gates read their evidence as the loop begins, and that may be long.
        checks = self.checks
        return await asyncio.to_thread(Loop, *checks) if checks.gates else Loop(*checks)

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
            return self.turns_of(await response.answer())[0]

    async def record(self, attempt: Attempt, position: int, number: int) -> None:
        """Count an attempt and log it. A reply that can't be logged is not delivered."""
        self._services.metrics.count(self.checks.mode, attempt.original, attempt.result)
        if (log := self._services.audit_log) is None:
            return
        try:
            await log.append(attempt_record(attempt, self.checks, self._id, position, number))
        except InputError as error:
            _log.error("%s", error)
            if not self.settings.observe:
                raise ApiError(503, "audit_log_failed", "cannot write the audit log") from None

    def count_unreadable(self) -> None:
        """Note a reply that was never checked."""
        self._services.metrics.replies[self.checks.mode.name, "unreadable"] += 1
        self.call.added_headers["x-stipule-outcome"] = "unreadable"

    def conclude(self, outcomes: list[Outcome]) -> None:
        """Count the outcomes, and raise the refusal if there is one."""
        names = [outcome.name for outcome in outcomes]
        for name in names:
            self._services.metrics.replies[self.checks.mode.name, name] += 1
        self.call.added_headers["x-stipule-outcome"] = max(names, key=OUTCOMES.index)
        if "refused" in names and not self.settings.observe:
            raise outcomes[names.index("refused")].refusal(self.usage)
