"""The door to the engine: one scan of a text, by a mode of rules/grounding."""

from collections.abc import Mapping, Sequence

from stipule.runtime.builtin import builtin_rules
from stipule.runtime.scanner import Span

Spans = Mapping[str, Sequence[Span]]


def scan(text: str, mode: str) -> Spans:
    """Return the spans that the mode `grounding-MODE` exposes."""
    # Inline code is a claim like any other, and a stray backtick must not hide a stretch of text.
    text = "```".join(part.replace("`", "'") for part in text.split("```"))
    return builtin_rules("grounding")._mode(f"grounding-{mode}").read(text)


def count_words(text: str) -> int:
    """Count words as every rule does."""
    return len(scan(text, "words")["word"])


def format_faults(response: str) -> list[str]:
    """Return the messages of the format rules that the response breaks."""
    result = builtin_rules("grounding").check(response, "grounding-format")
    return [finding.message for finding in result.findings]
