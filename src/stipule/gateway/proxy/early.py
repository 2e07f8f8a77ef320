"""`--early-release`: pass on each turn's text, mended, as soon as no rule can object to it."""

from collections import defaultdict
from functools import partial
from hashlib import sha256

from msgspec.structs import replace

from stipule.enforcement.outcome import Attempt
from stipule.gateway.errors import ApiError
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.proxy.outcomes import Outcome
from stipule.protocols import Turn, UnreadableReplyError, whole_characters
from stipule.runtime.repair.blocks import split_blocks
from stipule.runtime.repair.fixing import fix
from stipule.runtime.repair.in_flight import MendingStream
from stipule.runtime.stream import Stream


class EarlyRelease:
    """The streams of one answer, by the index of their turn.

    A client learns a stored answer's id with its first word. So the id is marked until the answer
    has passed, and no request may build on a marked one.
    """

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, loop = exchange, exchange.loop
        self._shared = exchange.call.site.shared
        self._streams = defaultdict[int, Stream](lambda: MendingStream(loop.mode, loop.context))
        self._taken, self._released = (defaultdict[int, list[str]](list) for _ in range(2))
        self._halves: dict[int, str] = {}
        self._marks: list[str] = []
        self.assembly = exchange.new_assembly()

    async def refuse_marked(self) -> None:
        """Refuse a request that builds on a reply which never passed."""
        for name in self._exchange.call.protocol.recalled_ids(self._exchange.body):
            if await self._shared.is_marked(self._mark(name)):
                message = "the request builds on a reply that was refused, or is not finished"
                raise ApiError(400, "previous_response_not_found", message)

    def _mark(self, name: str) -> str:
        """Tenants that share an upstream can name each other's replies, so they share marks."""
        place = f"{self._exchange.settings.upstream!a} {name!a}"
        return f"reply {sha256(place.encode()).hexdigest()}"

    async def release(self, index: int, text: str) -> None:
        """Take more of a turn, and send the client what has become safe."""
        text = self._halves.pop(index, "") + text
        if "\ud800" <= text[-1] <= "\udbff":  # the first UTF-16 half of a character
            text, self._halves[index] = text[:-1], text[-1]
        self._taken[index].append(text := whole_characters(text))
        if not (safe := self._streams[index].feed(text)):
            return
        if not self.assembly.sent:
            self._marks = list(map(self._mark, self.assembly.stored_ids()))
            for mark in self._marks:
                await self._shared.mark(mark)
        self._released[index].append(safe)
        self._exchange.call.send(self.assembly.release(index, safe))

    async def enforce(self, turns: list[Turn]) -> list[Outcome]:
        """Judge the turns to their end. It is too late to ask again."""
        outcomes = []
        for position, turn in enumerate(turns):
            attempts, turn = [], turn._replace(was_released=bool(self._released[turn.index]))
            if turn.text is None and turn.was_released:
                turn = turn._replace(text="".join(self._taken[turn.index]))
            if not turn.is_refusal:
                judge = partial(self._close, turn)
                attempts.append(await self._exchange.attempt(judge, turn, position, 1))
            outcomes.append(Outcome(turn, attempts, self._exchange.loop))
        for mark in self._marks * all(outcome.name() != "refused" for outcome in outcomes):
            await self._shared.unmark(mark)
        return outcomes

    def _close(self, turn: Turn) -> Attempt:
        (mode, _, context, _), text = self._exchange.loop, turn.text or ""
        taken, stream = "".join(self._taken[turn.index]), self._streams[turn.index]
        if turn.text is not None and not text.startswith(taken):
            raise UnreadableReplyError("its text is not that of its events")
        rest = stream.feed(text[len(taken) :])
        closed = stream.close(turn.finish_reason, turn.tool_calls)
        shown = "".join([*self._released[turn.index], rest, closed.text])
        context = replace(context, finish_reason=turn.finish_reason, tool_calls=turn.tool_calls)
        original, edits = mode.check(text, context), fix(mode, text, context).edits
        blocks = split_blocks(mode, text).blocks()
        attempt = Attempt(text, turn.finish_reason, original, edits, shown, blocks, closed.result)
        attempt.generated_calls, attempt.tool_calls = list(turn.tool_calls), closed.tool_calls
        return attempt
