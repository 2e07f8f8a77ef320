"""The record of `check` and `fix`, for the commands, the gateway and the audit."""

from typing import Annotated, Any, Literal

import msgspec

from stipule.io.validation import Request, described_as
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import INPUT_ROLES, Mode
from stipule.runtime.spec import LAST_PHASE


class Reference(msgspec.Struct):
    """The source of a fact. It needs one of the two, once it is cited."""

    title: str | None = None
    url: str | None = None


Phase = Annotated[
    int, msgspec.Meta(ge=1, le=LAST_PHASE, description=f"a whole number from 1 to {LAST_PHASE}")
]
ReferenceTable = Annotated[Any, described_as(dict[str, Reference] | None)]


class ToolCall(msgspec.Struct):
    """A call of a tool. Its `arguments` are JSON, as text or parsed."""

    name: str
    arguments: Any


GivenValues = Annotated[Any, described_as(dict[str, str | float | list[str | float] | None] | None)]
Role = Annotated[Any, described_as(Literal["assistant", "user", "tool"] | None)]
ToolCallList = Annotated[Any, described_as(list[ToolCall] | None)]


class ReplyRequest(Request, frozen=True):
    """A reply, and what is known of it. Without a `mode`, the usual one applies."""

    text: str
    mode: str | None = None
    blocks: dict[str, Any] | None = None
    references: ReferenceTable = None
    phase: Phase | None = None
    finish_reason: str | None = None
    given: GivenValues = None
    tool_calls: ToolCallList = None
    role: Role = None

    def mode_in(self, engine: Engine, usual: str | None, role: str | None = None) -> Mode:
        """Find the mode's rules for the record's role, or else for `role`."""
        if (name := usual if self.mode is None else self.mode) is None:
            raise InputError(f"the record has no `mode`; the modes are {', '.join(engine.names)}")
        mode, role = engine.mode(name), self.role or role
        # Where there are no rules for input, a record may have a `role` of its own kind.
        return mode.for_role(role) if mode.input or role in INPUT_ROLES else mode

    def context(self, usual: Context = NO_CONTEXT) -> Context:
        """Give the context, from `usual` where the record is silent."""
        references = usual.references if self.references is None else self.references
        reason = usual.finish_reason if self.finish_reason is None else self.finish_reason
        given = usual.given if self.given is None else self.given
        if usual.given and isinstance(self.given, dict):
            given = {**usual.given, **self.given}
        return Context(self.blocks, references, self.phase, reason, given, self.tool_calls)
