"""Apply a mode's safe fixes until none is left, and keep only those that do no harm.

Each round depends on the text alone, and the last round changes nothing, so fixing twice equals
fixing once.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

from msgspec import Struct
from msgspec.structs import replace

from stipule.runtime.calls import with_arguments, written_calls
from stipule.runtime.context import Context, ToolCalls
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.edits import Change, Edit, EditData, Site, apply_edits, compose
from stipule.runtime.repair.kinds import Reply, changes_in_arguments, plain_changes
from stipule.runtime.repair.numbering import number_citations
from stipule.runtime.result import Grading, Result, ResultData, records_in
from stipule.runtime.scan import Scan

_MOST_ROUNDS = 24
_MOST_TRIED_SINGLY = 16
_EDIT, _OMITTED, _ERROR = Level.EDIT.value, Level.OMITTED.value, Level.ERROR.value
_CALL_EDIT = Level.CALL_EDIT.value
# These add to the reply's end, so each is tried alone, after the others.
_AT_THE_END = ("number", "append")


class FixedData(TypedDict):
    """A mended reply as JSON."""

    text: str
    edits: list[EditData]
    result: ResultData
    tool_calls: NotRequired[list[dict[str, Any]]]


class _Fixed(NamedTuple):
    text: str
    edits: list[Edit]
    result: Result


class Fixed(_Fixed):
    """The mended text, the edits that lead to it from the given one, and its verdict."""

    #: The calls that were passed, mended. It is no part of the tuple, which callers unpack.
    tool_calls: ToolCalls | None = None

    def to_dict(self) -> FixedData:
        """Give the outcome as plain data, ready for JSON."""
        edits = [edit.to_dict() for edit in self.edits]
        data: FixedData = {"text": self.text, "edits": edits, "result": self.result.to_dict()}
        if self.tool_calls is not None:
            data["tool_calls"] = [dict(call) for call in self.tool_calls]
        return data


class _Draft(Struct, gc=False):
    """A text with its verdict. Each mapping is by the index of a rule."""

    text: str
    result: Result
    errors: dict[int, int] = {}
    sites: dict[int, list[Site]] = {}
    call_sites: dict[int, list[Site]] = {}  # by their places in the scan's whole input
    proposed: dict[int, list[Edit]] = {}
    #: Only what it has already worked out may be asked of it, since its scan has moved on.
    reply: Reply | None = None


def fix(
    mode: Mode, text: str, context: Context, grading: Grading | None = None, report: bytes = b""
) -> Fixed:
    """Mend a reply and its tool calls. A `grading` takes the place of the context's phase.

    A caller that has the kernel's `report` on the text, with its edits, may spare a scan.
    """
    fixer = _Fixer(mode, grading or mode.grading(context.phase), context)
    first = fixer.draft_from(text, report) if report else fixer.draft(text)
    if context.tool_calls is None:
        return fixer.fix(first)
    calls = list(context.tool_calls)
    if first.call_sites:
        for index in range(len(calls)):
            calls[index] = _CallFixer(fixer, text, index).mended(calls[index])
            fixer.context = replace(context, tool_calls=calls)
        first = fixer.draft(text)
    fixed = fixer.fix(first)
    fixed.tool_calls = calls
    return fixed


def masked(mode: Mode, text: str, context: Context) -> str:
    """Make only a mode's masks, on words that are no reply. Where one is not sure, cover them."""
    usual = mode.grading(context.phase)
    if not usual.masks or not text:
        return text
    pairs = zip(usual.codes, usual.levels, strict=True)
    grading = usual._replace(
        levels=bytes(Level.WARNING * (code in usual.masks and level > 0) for code, level in pairs)
    )
    return fix(mode, text, Context(given=context.given), grading).result.covered_text


class _Fixer:
    def __init__(self, mode: Mode, grading: Grading, context: Context) -> None:
        self.mode, self.grading, self.context = mode, grading, context

    def fix(self, first: _Draft) -> Fixed:
        draft, edits = first, list[Edit]()
        for _ in range(_MOST_ROUNDS):
            if not draft.proposed or not (step := self._step(draft)):
                return Fixed(draft.text, edits, draft.result)
            edits = compose(first.text, edits, draft.text, step[0])
            draft = step[1]
        return Fixed(first.text, [], first.result)  # the fixes undo each other

    def draft(self, text: str) -> _Draft:
        with self.mode.scan(text, self.context) as scan:
            draft = self._read(text, scan.report(self.grading.levels, True))
            return self._with_proposals(draft, scan) if draft.sites else draft

    def draft_from(self, text: str, report: bytes) -> _Draft:
        draft, rules = self._read(text, report), self.mode.spec.rules
        for rule, sites in draft.sites.items():
            if (changes := plain_changes(text, rules[rule].fix, sites)) is None:
                with self.mode.scan(text, self.context) as scan:
                    return self._with_proposals(draft, scan)
            self._propose(draft, rule, changes)
        return draft

    def _with_proposals(self, draft: _Draft, scan: Scan) -> _Draft:
        draft.reply = reply = Reply(scan)
        for rule, sites in draft.sites.items():
            self._propose(draft, rule, self._changes(scan, reply, rule, sites))
        return draft

    def _read(self, text: str, report: bytes) -> _Draft:
        rules, draft = self.mode.spec.rules, _Draft(text, Result(self.grading, text, report))
        for level, rule, start, end in records_in(report):
            if level == _EDIT:
                if self.context.references is None and rules[rule].fix_section is not None:
                    continue
                draft.sites.setdefault(rule, []).append((start, end))
            elif level == _CALL_EDIT:
                draft.call_sites.setdefault(rule, []).append((start, end))
            elif rules[rule].severity == "error" or self.grading.levels[rule] == _ERROR:
                # What a later phase will refuse counts as an error here.
                draft.errors[rule] = draft.errors.get(rule, 0) + (start if level == _OMITTED else 1)
        return draft

    def _kind(self, rule: int) -> str:
        return self.mode.spec.rules[rule].fix_kind

    def _changes(self, scan: Scan, reply: Reply, index: int, sites: list[Site]) -> list[Change]:
        rule, references = self.mode.spec.rules[index], self.context.references
        if rule.fix is None:
            return []
        if rule.fix_section is None:
            return reply.changes(rule.fix, sites)
        # JSON has no place for a list of sources.
        if not references or reply.is_json_at(sites[0][0]):
            return []
        return number_citations(scan, sites, references, rule.fix_section, rule.fix.text or "")

    def _propose(self, draft: _Draft, rule: int, changes: list[Change]) -> None:
        code, text = self.grading.codes[rule], draft.text
        if edits := [
            Edit._make((start, end, code, old, new))
            for start, end, new in changes
            if (old := text[start:end]) != new
        ]:
            draft.proposed[rule] = edits

    def _step(self, draft: _Draft) -> tuple[list[Edit], _Draft] | None:
        for attempt in self._attempts(draft.proposed):
            edits = self._without_overlaps(draft.text, attempt)
            if len(attempt) > 1 and draft.reply and draft.reply.is_harmed_by(edits):
                continue
            after = self.draft(apply_edits(draft.text, edits))
            if self._improves(draft, after, attempt):
                return edits, after
        return None

    def _attempts(self, proposed: dict[int, list[Edit]]) -> Iterator[dict[int, list[Edit]]]:
        """Offer all edits at once, then each rule's, then single ones."""
        local = {
            rule: edits for rule, edits in proposed.items() if self._kind(rule) not in _AT_THE_END
        }
        if len(local) > 1:
            yield local
        yield from ({rule: edits} for rule, edits in local.items())
        for rule, edits in local.items():
            if 1 < len(edits) <= _MOST_TRIED_SINGLY:
                yield from ({rule: [edit]} for edit in edits)
        yield from ({rule: edits} for rule, edits in proposed.items() if rule not in local)

    def _improves(self, before: _Draft, after: _Draft, attempt: dict[int, list[Edit]]) -> bool:
        for rule, count in after.errors.items():
            if count > before.errors.get(rule, 0):
                return False
        if self._kind(next(iter(attempt))) in _AT_THE_END:
            # What is added at the end must not hide, say, that the reply was cut off.
            others = (r for r in before.errors if r not in attempt and self._kind(r) != "append")
            if any(after.errors.get(rule) != before.errors[rule] for rule in others):
                return False
        return not after.sites or all(
            len(after.sites.get(rule, ())) < len(before.sites[rule]) for rule in attempt
        )

    def _without_overlaps(self, text: str, attempt: dict[int, list[Edit]]) -> list[Edit]:
        """Keep the leftmost edit, then the longest, then the earliest rule's."""
        ranked = [
            (edit.start, -edit.end, rule, edit) for rule, edits in attempt.items() for edit in edits
        ]
        kept: list[Edit] = []
        for start, _, rule, edit in sorted(ranked):
            reached = kept[-1].end if kept else 0
            if start >= reached and not (kept and kept[-1].start == start):
                kept.append(edit)
            elif edit.end > reached and self._kind(rule) == "mask":
                # What is left of a secret might not match again, so it is masked now.
                fitted = len(edit.after) == len(edit.before)
                after = edit.after[reached - start :] if fitted else edit.after
                kept.append(Edit(reached, edit.end, edit.code, text[reached : edit.end], after))
        return kept


class _CallFixer(_Fixer):
    """Its text is one call's arguments, judged beside the reply and the other calls."""

    def __init__(self, outer: _Fixer, reply: str, index: int) -> None:
        super().__init__(outer.mode, outer.grading, outer.context)
        self._reply, self._index = reply, index
        self._calls = written_calls(outer.context.tool_calls)

    def mended(self, call: Mapping[str, Any]) -> Mapping[str, Any]:
        fixed = self.fix(self.draft(self._calls[self._index][1]))
        return with_arguments(call, fixed.text) if fixed.edits else call

    def draft(self, text: str) -> _Draft:
        name = self._calls[self._index][0]
        self._calls[self._index] = name, text
        calls = [{"name": name, "arguments": arguments} for name, arguments in self._calls]
        with self.mode.scan(self._reply, replace(self.context, tool_calls=calls)) as scan:
            draft = self._read(self._reply, scan.report(self.grading.levels, True))
            draft.text, draft.sites = text, {}
            # Each call is three line feeds, its name and its arguments.
            after = sum(
                len(name) + len(arguments) + 3 for name, arguments in self._calls[self._index + 1 :]
            )
            end = len(scan.whole_input()) - after - 1
        start = end - len(text)
        for rule, sites in draft.call_sites.items():
            # A finding on the whole call starts at its name, and only a mask can mend that.
            first = start - (len(name) + 1) * (self._kind(rule) == "mask")
            own = [
                (max(a, start) - start, min(b, end) - start)
                for a, b in sites
                if first <= a < end and b > start
            ]
            if own and (fix := self.mode.spec.rules[rule].fix):
                draft.sites[rule] = own
                self._propose(draft, rule, changes_in_arguments(fix, text, own))
        return draft
