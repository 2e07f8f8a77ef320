"""A text and its `Context` go into a gate; findings, edits and a decision come out.

`enforce`, the gateway and the audit each take a list of gates, and know nothing of any one.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from stipule.runtime.context import Context
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import Finding

# deliver: show it, with the edits. flag: the same, but the edits add a notice.
# retry: a rewrite may mend it. refuse: no rewrite can. skip: there is nothing to judge it by.
Decision = Literal["deliver", "flag", "retry", "refuse", "skip"]


class Review(NamedTuple):
    """What a gate says of a text. `edits` are in order, and `detail` is the gate's own result."""

    decision: Decision
    findings: Sequence[Finding] = ()
    edits: Sequence[Edit] = ()
    detail: Any = None

    @property
    def passes(self) -> bool:
        """Whether the text may be shown."""
        return self.decision in ("deliver", "flag", "skip")

    @property
    def errors(self) -> list[Finding]:
        """The findings that are errors."""
        return [finding for finding in self.findings if finding.severity == "error"]


class Gate:
    """A check on whole replies. Give it a `name` and a `review`; the rest is optional."""

    name = "gate"
    #: A final gate sees the exact text to be shown, once all else has passed, and makes no edits.
    final = False
    #: What an audit puts before the gate's codes.
    code_prefix = ""

    def review(self, text: str, context: Context) -> Review:
        """Judge a text. Threads and processes share a gate, so keep no state."""
        raise NotImplementedError

    def prepare(self, context: Context) -> None:
        """Raise `InputError` for a context that will not do, before the model is called."""

    def feedback(self, text: str, review: Review) -> list[str]:
        """Say what the model should put right."""
        return [finding.message for finding in review.errors]

    def status(self, review: Review) -> str:
        """Give the one word for the gateway's log."""
        return review.decision

    def report(self, review: Review) -> Mapping[str, Any]:
        """Say what a client is told beside a reply: no messages, which may quote masked text."""
        codes = dict.fromkeys(finding.code for finding in review.findings)
        return {"status": self.status(review), "codes": list(codes)}

    def refusal(self, review: Review) -> Mapping[str, Any]:
        """Say what a client is told in place of a reply. It must not quote that reply."""
        return {}
