"""What can be wrong with a claim."""

from typing import Literal, NamedTuple

from stipule.grounding.document import Sentence

Status = Literal["supported", "contradicted", "invented", "unsupported"]


class Fault(NamedTuple):
    """One reason not to accept a claim."""

    status: Status
    reason: str
    #: The evidence that shows it, if any does.
    source: Sentence | None = None
    #: A firm fault rests on a value or a name, and no model can clear it.
    firm: bool = True
