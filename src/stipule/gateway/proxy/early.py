"""`--early-release`: pass on each turn's text as soon as no rule can object to it."""

from collections import defaultdict

from stipule.enforcement.outcome import Attempt
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.proxy.outcomes import Outcome
from stipule.protocols import Turn, whole_characters
from stipule.runtime.repair.blocks import split_blocks
from stipule.runtime.stream import Stream


class EarlyRelease:
    """The streams of one answer, by the index of their turn."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange, (mode, _, context) = exchange, exchange.checks
        self._streams = defaultdict[int, Stream](lambda: Stream(mode, context))
        self._released = defaultdict[int, list[str]](list)
        self._halves: dict[int, str] = {}
        self.assembly = exchange.call.protocol.assembly()

    def release(self, index: int, text: str) -> None:
        """Take more of a turn, and send the client what has become safe."""
        text = self._halves.pop(index, "") + text
        if "\ud800" <= text[-1] <= "\udbff":  # the first UTF-16 half of a character
            text, self._halves[index] = text[:-1], text[-1]
        if safe := self._streams[index].feed(whole_characters(text)):
            self._released[index].append(safe)
            self._exchange.call.send(self.assembly.release(index, safe))

    async def enforce(self, turns: list[Turn]) -> list[Outcome]:
        """Judge the turns as they are: it is too late to fix them, or to ask again."""
        outcomes = []
        for position, turn in enumerate(turns):
            attempts = [] if turn.text is None else [self._close(turn, turn.text)]
            for attempt in attempts:
                await self._exchange.record(attempt, position, 1)
            outcomes.append(Outcome(turn, attempts, []))
        return outcomes

    def _close(self, turn: Turn, text: str) -> Attempt:
        stream = self._streams[turn.index]
        rest = stream.feed(self._halves.get(turn.index, ""))
        last, result = stream.close(turn.finish_reason)
        shown = "".join([*self._released[turn.index], rest, last])
        blocks = split_blocks(self._exchange.checks.mode, text).blocks()
        return Attempt(text, turn.finish_reason, result, [], shown, blocks, result)
