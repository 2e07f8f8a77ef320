"""`--early-release`: pass on each choice's text as soon as no rule can object to it."""

from stipule.enforcement.outcome import Attempt
from stipule.gateway.proxy.choices import Choice, Json
from stipule.gateway.proxy.chunks import Assembly, chunk
from stipule.gateway.proxy.exchange import Exchange
from stipule.gateway.proxy.outcomes import Ruling
from stipule.gateway.proxy.upstream import Reply
from stipule.runtime.repair.blocks import parse_block, split_blocks
from stipule.runtime.stream import Stream

_MOST_CHOICES = 128  # as in OpenAI's protocol
_NAMING_FIELDS = ("id", "created", "model", "system_fingerprint")


class EarlyRelease:
    """The streams of one completion. `sent` counts the characters that each choice has shown."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._streams: dict[int, Stream] = {}
        self._released: dict[int, list[str]] = {}
        self._halves: dict[int, str] = {}
        self.sent: dict[int, int] = {}

    async def relay(self, reply: Reply) -> Json:
        """Release what is safe while the reply arrives, and give the whole completion."""
        assembly = Assembly(reply)
        async for piece in reply.pieces():
            fresh = [(index, self._feed(index, text)) for index, text in assembly.feed(piece)]
            if data := b"".join(self._chunks(assembly, *each) for each in fresh if each[1]):
                await self._exchange.call.stream(data)
            if assembly.done:
                break
        return assembly.completion()

    def _feed(self, index: int, text: str) -> str:
        if index not in self._streams:
            demands = self._exchange.demands
            self._streams[index] = Stream(demands.mode, demands.references, None)
            self._released[index] = []
        text = self._halves.pop(index, "") + text
        if "\ud800" <= text[-1] <= "\udbff":  # the first UTF-16 half of a character
            text, self._halves[index] = text[:-1], text[-1]
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        self._released[index].append(safe := self._streams[index].feed(whole))
        return safe

    def _chunks(self, assembly: Assembly, index: int, text: str) -> bytes:
        # OpenAI's client needs each choice to open after those before it, in a chunk of its own.
        earlier = {*assembly.indexes, *range(min(index, _MOST_CHOICES))}
        opening = [each for each in sorted(earlier) if each <= index and each not in self.sent]
        self.sent |= dict.fromkeys(opening, 0)
        self.sent[index] += len(text)
        deltas = [(each, {"role": "assistant", "content": ""}) for each in opening]
        names = {name: v for name, v in assembly.envelope.items() if name in _NAMING_FIELDS}
        return b"".join(
            chunk(names, [{"index": each, "delta": delta, "finish_reason": None}])
            for each, delta in [*deltas, (index, {"content": text})]
        )

    async def rule_on(self, choices: list[Choice]) -> list[Ruling]:
        """Judge the choices as they are: it is too late to fix them, or to ask again."""
        rulings = []
        for position, choice in enumerate(choices):
            attempts = [] if choice.text is None else [self._close(choice, choice.text)]
            for attempt in attempts:
                await self._exchange.record(attempt, position, 1)
            rulings.append(Ruling(choice, attempts))
        return rulings

    def _close(self, choice: Choice, text: str) -> Attempt:
        index, demands, reason = (
            choice.fields["index"],
            self._exchange.demands,
            choice.finish_reason,
        )
        stream = self._streams.get(index) or Stream(demands.mode, demands.references, None)
        rest = stream.feed(self._halves.get(index, ""))
        last, result = stream.close(reason)
        shown = "".join([*self._released.get(index, ()), rest, last])
        contents = split_blocks(demands.mode, text).contents
        blocks = {tag: parse_block(content) for tag, content in contents.items()}
        return Attempt(text, reason, result, [], shown, blocks, result)
