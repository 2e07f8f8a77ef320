"""Apply a mode's safe fixes until none is left, and keep only those that do no harm.

Each round depends on the text alone, and the last round changes nothing, so fixing twice equals
fixing once.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.edits import Edit, EditData, apply_edits, compose
from stipule.runtime.repair.kinds import Reply
from stipule.runtime.repair.numbering import number_citations
from stipule.runtime.result import Grading, Result, ResultData, records_in
from stipule.runtime.scan import Scan

_MOST_ROUNDS = 24
_MOST_TRIED_SINGLY = 16
_EDIT, _OMITTED, _ERROR = Level.EDIT.value, Level.OMITTED.value, Level.ERROR.value


class FixedData(TypedDict):
    """A mended reply as JSON."""

    text: str
    edits: list[EditData]
    result: ResultData


class Fixed(NamedTuple):
    """The mended text, the edits that lead to it from the given one, and its verdict."""

    text: str
    edits: list[Edit]
    result: Result

    def to_dict(self) -> FixedData:
        """Give the outcome as plain data, ready for JSON."""
        edits = [edit.to_dict() for edit in self.edits]
        return {"text": self.text, "edits": edits, "result": self.result.to_dict()}


class _Draft(NamedTuple):
    """A text with its verdict. Each mapping is by the index of a rule."""

    text: str
    result: Result
    errors: dict[int, int]
    sites: dict[int, list[tuple[int, int]]]
    proposed: dict[int, list[Edit]]
    #: Only what it has already worked out may be asked of it, since its scan has moved on.
    reply: Reply | None = None


def fix(mode: Mode, text: str, context: Context, grading: Grading | None = None) -> Fixed:
    """Mend a reply. A `grading` takes the place of the context's phase."""
    return _Fixer(mode, grading or mode.grading(context.phase), context).fix(text)


class _Fixer(NamedTuple):
    mode: Mode
    grading: Grading
    context: Context

    def fix(self, text: str) -> Fixed:
        first = draft = self._draft(text)
        edits: list[Edit] = []
        for _ in range(_MOST_ROUNDS):
            if not draft.proposed or not (step := self._step(draft)):
                return Fixed(draft.text, edits, draft.result)
            edits = compose(text, edits, draft.text, step[0])
            draft = step[1]
        return Fixed(text, [], first.result)  # the fixes undo each other

    def _draft(self, text: str) -> _Draft:
        with self.mode.scan(text, self.context) as scan:
            return self._read(scan)

    def _read(self, scan: Scan) -> _Draft:
        rules, report = self.mode.spec.rules, scan.report(self.grading.levels, True)
        draft = _Draft(scan.text, Result(self.grading, scan.text, report), {}, {}, {})
        for level, rule, start, end in records_in(report):
            if level == _EDIT:
                if self.context.references is None and rules[rule].fix_section is not None:
                    continue
                draft.sites.setdefault(rule, []).append((start, end))
            elif rules[rule].severity == "error" or self.grading.levels[rule] == _ERROR:
                # What a later phase will refuse counts as an error here.
                draft.errors[rule] = draft.errors.get(rule, 0) + (start if level == _OMITTED else 1)
        if not draft.sites:
            return draft
        reply = Reply(scan)
        for rule, sites in draft.sites.items():
            if edits := self._propose(scan, reply, rule, sites):
                draft.proposed[rule] = edits
        return _Draft(*draft[:-1], reply)

    def _kind(self, rule: int) -> str:
        fix = self.mode.spec.rules[rule].fix
        return fix.kind if fix else ""

    def _propose(
        self, scan: Scan, reply: Reply, index: int, sites: list[tuple[int, int]]
    ) -> list[Edit]:
        rule, text = self.mode.spec.rules[index], scan.text
        if rule.fix is None:
            return []
        if rule.fix_section is None:
            changes = reply.changes(rule.fix, sites)
        # JSON has no place for a list of sources.
        elif self.context.references and not reply.is_json_at(sites[0][0]):
            title = rule.fix.text or ""
            changes = number_citations(
                scan, sites, self.context.references, rule.fix_section, title
            )
        else:
            return []
        return [
            Edit._make((start, end, rule.code, old, new))
            for start, end, new in changes
            if (old := text[start:end]) != new
        ]

    def _step(self, draft: _Draft) -> tuple[list[Edit], _Draft] | None:
        for attempt in self._attempts(draft.proposed):
            edits = self._without_overlaps(draft.text, attempt)
            if len(attempt) > 1 and draft.reply and draft.reply.is_harmed_by(edits):
                continue
            after = self._draft(apply_edits(draft.text, edits))
            if self._improves(draft, after, attempt):
                return edits, after
        return None

    def _attempts(self, proposed: dict[int, list[Edit]]) -> Iterator[dict[int, list[Edit]]]:
        """Offer all edits at once, then each rule's, then single ones. Numbering goes alone."""
        local = {rule: edits for rule, edits in proposed.items() if self._kind(rule) != "number"}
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
        if self.context.references and any(self._kind(rule) == "number" for rule in attempt):
            # A list of sources at the end must not hide, say, that the reply was cut off.
            others = {rule: count for rule, count in before.errors.items() if rule not in attempt}
            if any(after.errors.get(rule) != count for rule, count in others.items()):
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
