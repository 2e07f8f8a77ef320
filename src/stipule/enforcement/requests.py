"""The record of `check` and `fix`, for the commands, the gateway and the audit."""

from typing import Annotated, Any

import msgspec

from stipule.io.validation import Request, described_as
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.spec import LAST_PHASE


class Reference(msgspec.Struct):
    """The source of a fact. It needs one of the two, once it is cited."""

    title: str | None = None
    url: str | None = None


Phase = Annotated[
    int, msgspec.Meta(ge=1, le=LAST_PHASE, description=f"a whole number from 1 to {LAST_PHASE}")
]
ReferenceTable = Annotated[Any, described_as(dict[str, Reference] | None)]


class ReplyRequest(Request, frozen=True):
    """A reply, and what is known of it. Without a `mode`, the usual one applies."""

    text: str
    mode: str | None = None
    blocks: dict[str, Any] | None = None
    references: ReferenceTable = None
    phase: Phase | None = None
    finish_reason: str | None = None

    def mode_in(self, engine: Engine, usual: str | None) -> Mode:
        """Find the mode."""
        if (name := usual if self.mode is None else self.mode) is None:
            raise InputError(f"the record has no `mode`; the modes are {', '.join(engine.names)}")
        return engine.mode(name)

    def context(self, usual: Context = NO_CONTEXT) -> Context:
        """Give the context, from `usual` where the record is silent."""
        references = usual.references if self.references is None else self.references
        reason = usual.finish_reason if self.finish_reason is None else self.finish_reason
        return Context(self.blocks, references, self.phase, reason)
