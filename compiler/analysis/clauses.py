"""Check a rule's clauses, and lower them to one rule."""

from dataclasses import replace
from typing import cast

from stipule.compiler import ir
from stipule.compiler.analysis.examples import checked_options, lower_example
from stipule.compiler.analysis.lower import REPLY, Lowering, negation, sight_within, whole_number
from stipule.compiler.analysis.names import Scope
from stipule.compiler.analysis.templates import listing_test, message_parts, prompt_text
from stipule.compiler.analysis.unreadable import implied_checks
from stipule.compiler.problems import Problems, mistake
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node
from stipule.runtime.errors import did_you_mean
from stipule.runtime.operations import CONDITION, SPANS
from stipule.runtime.program import PartKind, Sight
from stipule.runtime.spec import LAST_PHASE, Fix, FixKind, Reprompt

# What each fix takes after `with`: nothing, or something of these kinds.
FIXES = {
    "replace": ("a string",),
    "remove": ("",),
    "mask": ("", "a string"),
    "new_line": ("",),
    "new_paragraph": ("",),
    "number": ("a section",),
    "append": ("a string",),
}
_MOST_TOKENS = 1_000_000
_MOST_KEPT = 100


def lower_rule(node: Node, scope: Scope, lowering: Lowering, problems: Problems) -> ir.Rule:
    """Lower a rule. Its mistakes go to `problems`, and the rule comes back without those parts."""
    return _RuleLowering(node, scope, lowering, problems).rule()


class _RuleLowering:
    def __init__(self, node: Node, scope: Scope, lowering: Lowering, problems: Problems) -> None:
        self._node, self._scope, self._lowering, self._problems = node, scope, lowering, problems
        masks = any(fix.name == "mask" for fix in self._clauses("fix"))
        self._sight = Sight.THROUGH_MARKS if masks else Sight.PROSE

    def _clauses(self, *keywords: str) -> list[Node]:
        return [clause for clause in self._node.children if clause.keywords[0] in keywords]

    def _only(self, keyword: str) -> list[Node]:
        clauses = self._clauses(keyword)
        for extra in clauses[1:]:
            self._problems.add(
                extra.place,
                f"a rule has one `{keyword}` at most",
                "remove one",
                code=Code.MISPLACED,
            )
        return clauses[:1]

    def rule(self) -> ir.Rule:
        node, collecting = self._node, self._problems.collecting
        unless = [name for clause in self._clauses("unless") for name in clause.children]
        rule = ir.Rule(
            code=node.name,
            severity=node.keywords[0],
            phase=1,
            doc=node.doc,
            place=node.tokens[0].place,
            checks=self._checks(),
            unless=tuple((name.name, name.place) for name in unless),
            alone=bool(self._clauses("alone")),
            fix=None,
            fix_section=None,
            reprompt=None,
            instruction=None,
            examples=(),
        )
        for phase in node.tokens[1:]:
            with collecting():
                if rule.severity != "error":
                    raise mistake(
                        phase.place,
                        "only an error has a phase",
                        "remove `from phase`",
                        code=Code.MISPLACED,
                    )
                rule = replace(rule, phase=whole_number(phase, "`phase`", 1, LAST_PHASE))
        for clause in self._only("fix"):
            with collecting():
                rule = self._with_fix(rule, clause)
        for clause in self._only("reprompt"):
            with collecting():
                rule = replace(rule, reprompt=self._reprompt(clause))
        for clause in self._only("instruct"):
            with collecting():
                text = prompt_text(clause.tokens[0], self._scope, self._lowering)
                rule = replace(rule, instruction=text)
        needs = rule.needs
        for clause in self._clauses("passes", "fails"):
            with collecting():
                example = lower_example(clause, needs, self._scope)
                rule = replace(rule, examples=(*rule.examples, example))
        if rule.severity == "repair" and not self._clauses("fix") and not node.broken:
            self._problems.add(
                rule.place,
                "this repair has no `fix`",
                "add one, as in `fix remove`",
                code=Code.INCOMPLETE_RULE,
            )
        return rule

    def _checks(self) -> tuple[ir.Check, ...]:
        clauses = self._clauses("each", "require", "forbid", "message")
        tests, messages = self._clauses("require", "forbid"), self._clauses("message")
        if not tests and not self._node.broken:
            place = self._node.tokens[0].place
            self._problems.add(
                place,
                "this rule checks nothing",
                "add `require …` or `forbid …`",
                code=Code.INCOMPLETE_RULE,
            )
        eaches, checks, used = self._clauses("each"), [], set()
        for test in tests:
            position = clauses.index(test)
            before = [clause for clause in clauses[:position] if clause in eaches]
            # With one check, the order of the clauses is free.
            each = next(reversed(before or (eaches if len(tests) == 1 else [])), None)
            after = [clause for clause in clauses[position:] if clause in messages]
            message = next(iter(after or messages[-1:]), None)
            used |= {each, message}
            with self._problems.collecting():
                checks.append(self._check(each, test, message))
        for clause in eaches + messages:
            if tests and clause not in used and not self._node.broken:
                hint = "`each` goes before its checks, and `message` after them"
                self._problems.add(
                    clause.place,
                    f"no check uses this `{clause.keywords[0]}`",
                    hint,
                    code=Code.INCOMPLETE_RULE,
                )
        is_silent = self._node.keywords[0] == "repair"
        return (*checks, *([] if is_silent else implied_checks(checks)))

    def _expect(self, wanted: str, node: Node, units: ir.Op = REPLY) -> ir.Op:
        sight = sight_within(units, self._sight)
        return self._lowering.expect(wanted, node, self._scope, sight=sight)

    def _check(self, each: Node | None, clause: Node, message: Node | None) -> ir.Check:
        problems = Problems()
        units, condition, test = REPLY, None, None
        parts: list[ir.Part] = [(PartKind.TEXT, self._default_message(clause))]
        if each is not None:
            selection = each.children[0]
            narrowed = selection.kind == "where"
            with problems.collecting():
                units = self._expect(SPANS, selection.children[0] if narrowed else selection)
            if narrowed:
                with problems.collecting():
                    condition = self._expect(CONDITION, selection.children[1], units)
        with problems.collecting():
            test = self._test(clause, units)
        if message is None and test and (schema := listing_test(test)) and schema.name == "FITS":
            parts += [(PartKind.TEXT, " ("), (PartKind.MISSING, schema), (PartKind.TEXT, ")")]
        if message is not None:
            # Where the test is wrong, a stand-in lets the message's own mistakes show too.
            listing = test or ir.Op("HAS_ALL", ir.Terms(()))
            with problems.collecting():
                token, sight = message.tokens[0], sight_within(units, self._sight)
                parts = message_parts(token, listing, self._scope, self._lowering, sight=sight)
        problems.raise_if_any()
        texts = each.place.one_line if each else "", clause.place.one_line
        return ir.Check(units, condition, test or REPLY, tuple(parts), *texts, clause.place)

    def _test(self, clause: Node, units: ir.Op) -> ir.Op:
        node = clause.children[0]
        if clause.keywords[0] == "require":
            return negation(self._expect(CONDITION, node, units))
        op = self._lowering.lower(node, self._scope, sight=sight_within(units, self._sight))
        return op if op.type == SPANS else self._expect(CONDITION, node, units)

    def _default_message(self, clause: Node) -> str:
        return self._node.doc.partition("\n\n")[0] or f"The reply breaks `{clause.place.one_line}`"

    def _with_fix(self, rule: ir.Rule, clause: Node) -> ir.Rule:
        kind, section = clause.tokens[0], None
        if kind.text not in FIXES:
            hint = did_you_mean(kind.text, FIXES) or f"the fixes are {', '.join(FIXES)}"
            raise mistake(kind.place, f"unknown fix `{kind.text}`", hint, code=Code.BAD_FIX)
        text = next((token.text for token in clause.tokens if token.kind == "STRING"), None)
        given = "" if text is None else "a string"
        if clause.children:
            section = self._lowering.lower(clause.children[0], self._scope)
            given = "a section" if section.name == "SECTION" else "a name"
        takes = FIXES[kind.text]
        if kind.text == "append" and not (text or "").strip():
            raise mistake(
                clause.place,
                '`fix append` takes a paragraph, as in `fix append "…"`',
                code=Code.BAD_FIX,
            )
        lacks_with = given and "with" not in clause.keywords and kind.text != "append"
        if given not in takes or lacks_with:
            wanted = f"`with` and {takes[-1]}" if takes[-1] else "no `with`"
            raise mistake(clause.place, f"`fix {kind.text}` takes {wanted}", code=Code.BAD_FIX)
        keeps = "keeping" in clause.keywords
        if keeps and kind.text != "mask":
            raise mistake(clause.place, "only `fix mask` takes `keeping last`", code=Code.BAD_FIX)
        kept = whole_number(clause.tokens[-1], "`keeping last`", 1, _MOST_KEPT) if keeps else 0
        written = (check for check in rule.checks if not check.implied and kind.text != "append")
        if any(check.units is REPLY and check.test.type != SPANS for check in written):
            hint = "use `each`, or `forbid` the spans to mend"
            raise mistake(
                clause.place, "this fix would apply to the whole reply", hint, code=Code.BAD_FIX
            )
        if section and isinstance(titled := section.operands[0], ir.Section):
            text = titled.titles[0]
        return replace(rule, fix=Fix(cast("FixKind", kind.text), text, kept), fix_section=section)

    def _reprompt(self, clause: Node) -> Reprompt:
        options = checked_options(
            clause.children, {"max_tokens": "NUMBER", "temperature": "NUMBER"}
        )
        tokens, temperature = options.get("max_tokens"), options.get("temperature")
        if temperature and not 0 <= float(temperature.text) <= 2:
            raise mistake(
                temperature.place, "`temperature` takes a number from 0 to 2", code=Code.BAD_VALUE
            )
        return Reprompt(
            prompt_text(clause.tokens[0], self._scope, self._lowering),
            whole_number(tokens, "`max_tokens`", 1, _MOST_TOKENS) if tokens else None,
            float(temperature.text) if temperature else None,
        )
