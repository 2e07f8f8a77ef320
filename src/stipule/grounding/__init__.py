"""Grounding: which claims does this evidence support, and where?

A response and its evidence go in, and a `Verdict` comes out. The engine finds sentences, values and
cues (rules/grounding), which `reading` arranges. `claims` splits the response and retrieves;
`faults` checks what is sure; `support` scores the rest; and `scorer` decides on each claim, for
`gate` and `summaries` to act on.
"""

from stipule.grounding.claims import Claim, EvidenceSpan
from stipule.grounding.gate import ground
from stipule.grounding.summaries import CheckedSummaries, check_summaries
from stipule.grounding.verdict import Check, GoalValidation, Verdict, verdict_schema

__all__ = [
    "Check",
    "CheckedSummaries",
    "Claim",
    "EvidenceSpan",
    "GoalValidation",
    "Verdict",
    "check_summaries",
    "ground",
    "verdict_schema",
]
