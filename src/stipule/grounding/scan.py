"""The door to the engine: one scan of a text, by a mode of rules/grounding."""

from collections.abc import Mapping, Sequence

from stipule.runtime.builtin import builtin_engine
from stipule.runtime.scan import Span

Spans = Mapping[str, Sequence[Span]]


def scan(text: str, mode: str) -> Spans:
    """Return the spans that the mode `grounding-MODE` exposes."""
    # Inline code is a claim like any other, and a stray backtick must not hide a stretch of text.
    text = "```".join(part.replace("`", "'") for part in text.split("```"))
    with builtin_engine("grounding").mode(f"grounding-{mode}").scan(text) as found:
        return {name: found.spans(name) for name in found.spec.exposed}


def count_words(text: str) -> int:
    """Count words as every rule does."""
    return len(scan(text, "words")["word"])


def format_faults(response: str) -> list[str]:
    """Return the messages of the format rules that the response breaks."""
    result = builtin_engine("grounding").mode("grounding-format").check(response)
    return [finding.message for finding in result.findings]
