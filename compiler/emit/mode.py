"""Write one mode as a flat program, its Hyperscan databases and a description."""

import struct
from collections.abc import Iterable
from typing import Any, TypeVar, cast

import msgspec

from stipule.compiler import ir
from stipule.compiler.emit.database import Databases
from stipule.compiler.emit.describe import describe_rule
from stipule.compiler.emit.language import add_language
from stipule.compiler.emit.stages import stages_of
from stipule.compiler.emit.tables import Tables
from stipule.compiler.emit.terms import Layouts
from stipule.compiler.patterns.automaton import Automata
from stipule.compiler.patterns.signals import pattern_signal, spellings
from stipule.compiler.problems import Problems
from stipule.compiler.reading import thought_tags
from stipule.runtime.bundle import CompiledMode
from stipule.runtime.given import set_text
from stipule.runtime.operations import OPERATIONS, SPANS
from stipule.runtime.program import NONE, UNITS, PartKind
from stipule.runtime.spec import ANY_TOOL, CheckSpec, ModeSpec, RuleSpec

_OPCODES = {name: code for code, name in enumerate(OPERATIONS)}
_Key = TypeVar("_Key")


def emit(mode: ir.Mode) -> CompiledMode:
    """Compile one mode."""
    return emit_all([mode])[0]


def emit_all(modes: Iterable[ir.Mode]) -> list[CompiledMode]:
    """Compile modes. What they have in common, a term or a whole database, is worked out once."""
    problems, layouts, databases, compiled = Problems(), Layouts(), Databases(), []
    for mode in modes:
        with problems.collecting():
            compiled.append(_Emitter(mode, layouts, databases).compiled())
    problems.raise_if_any()
    return compiled


def _numbered(numbers: dict[_Key, int], key: _Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _json_path(op: ir.Op) -> tuple[str, bool]:
    """Give the keys that lead to these spans, and whether each span is a member."""
    if op.name == "MEMBER":
        return f"{_json_path(op.inner[0])[0]}.{op.operands[1]}", False
    if op.name in ("KEYS", "ITEMS"):
        return _json_path(op.inner[0])[0] + "[]" * (op.name == "ITEMS"), op.name == "KEYS"
    return _json_path(op.inner[0]) if op.inner and op.name != "UNION" else ("", False)


class _Emitter:
    def __init__(self, mode: ir.Mode, layouts: Layouts, databases: Databases) -> None:
        self._mode, self._tables = mode, Tables()
        self._layouts, self._databases = layouts, databases
        self._stages = stages_of(mode)
        self._emitted: dict[ir.Op, int] = {}
        self._nodes: dict[tuple[int, ...], int] = {}
        self._strings: dict[tuple[str, ...], int] = {}
        self._matchers: dict[ir.Terms | ir.Pattern, int] = {}
        self._scanned: set[int] = set()
        self._sections: dict[ir.Section, int] = {}
        self._tags: dict[str, int] = {}
        self._finish_reasons: dict[str, int] = {}
        self._sets: dict[ir.Terms | ir.Given, int] = {}
        self._tools: dict[str | None, int] = {None: 0}
        self._schemas: dict[str, int] = {}
        self._looks_anywhere = False

    def compiled(self) -> CompiledMode:
        mode = self._mode
        for op in mode.declared:
            self._node(op)
        rules = [self._rule(rule) for rule in mode.rules]
        exposed = {name: self._node(op) for name, op in mode.exposed.items()}
        lists = {name: op.operands[0] for name, op in mode.exposed.items() if op.name == "MATCH"}
        spec = ModeSpec(
            doc=mode.doc,
            rules=rules,
            tags=list(self._tags),
            finish_reasons=list(self._finish_reasons),
            tools=[name for name in self._tools if name is not None],
            givens=[(key.name, at) for key, at in self._sets.items() if isinstance(key, ir.Given)],
            schemas=list(self._schemas),
            thoughts=self._thoughts(),
            starts_in=mode.starts_in,
            looks_anywhere=self._looks_anywhere,
            exposed=exposed,
            terms={
                name: terms.texts for name, terms in lists.items() if isinstance(terms, ir.Terms)
            },
        )
        self._write_layout()
        add_language(self._tables)
        databases = self._write_matchers()
        blobs = msgspec.json.encode(spec), self._tables.to_bytes(), *databases
        return CompiledMode(mode.name, mode.aliases, mode.is_input, *blobs)

    def _string(self, *texts: str) -> int:
        """Give the index of the first of some strings that stand in a row."""
        if texts not in self._strings:
            self._strings[texts] = min(map(self._tables.add_string, texts))
        return self._strings[texts]

    def _node(self, op: ir.Op) -> int:
        if op not in self._emitted:
            name, operands = op.name, []
            if name == "OR" and (reasons := self._reason_bits(op)):
                name, operands = "FINISH", [reasons.bit_length() - 1, reasons]
            else:
                operands = [word for each in op.operands for word in self._operand(op, each)]
            row = (_OPCODES[name], *operands, *[0] * (3 - len(operands)), op.negate)
            if row not in self._nodes:
                self._nodes[row] = self._tables.add("node", *row)
            self._emitted[op] = self._nodes[row]
            self._looks_anywhere |= op.name == "MATCH" and bool(op.operands[1])
        return self._emitted[op]

    def _reason_bits(self, op: ir.Op) -> int:
        """Fold a choice among finish reasons into a bit for each; 0 if it is anything else."""
        if op.name == "FINISH":
            return 1 << self._operand(op, op.operands[0])[0] & NONE
        bits = [self._reason_bits(inner) for inner in op.inner] if op.name == "OR" else [0]
        return bits[0] | bits[-1] if all(bits) else 0

    def _operand(self, op: ir.Op, operand: ir.Operand) -> list[int]:
        if isinstance(operand, ir.Op):
            return [self._node(operand)]
        if isinstance(operand, ir.Given | ir.Terms) and "G" in op.row.operands:
            return [_numbered(self._sets, operand)]
        if isinstance(operand, ir.Tool):
            return [_numbered(self._tools, operand.name)]
        if isinstance(operand, ir.Schema):
            return [_numbered(self._schemas, operand.text)]
        if isinstance(operand, ir.Terms | ir.Pattern):
            return self._matcher_operands(op, operand)
        if isinstance(operand, ir.Section):
            return [_numbered(self._sections, operand)]
        if isinstance(operand, ir.Block):
            return [_numbered(self._tags, operand.tag)]
        if isinstance(operand, float):
            return list(struct.unpack("<2I", struct.pack("<d", operand)))
        if isinstance(operand, int):
            return [int(operand)]
        if op.name == "FINISH":
            return [_numbered(self._finish_reasons, str(operand).lower())]
        return [UNITS.index(operand) if op.name == "UNIT" else self._string(str(operand))]

    def _matcher_operands(self, op: ir.Op, matcher: ir.Terms | ir.Pattern) -> list[int]:
        words = []
        if isinstance(matcher, ir.Terms) and "T" in op.row.operands:
            words += [self._string(*matcher.texts), len(matcher.entries)]
        if "M" in op.row.operands:
            words.append(_numbered(self._matchers, matcher))
            if op.name != "TRAILING":
                self._scanned.add(words[-1])
        return words

    def _rule(self, rule: ir.Rule) -> RuleSpec:
        tables, codes = self._tables, [other.code for other in self._mode.rules]
        first_check, first_quieter = tables.count("check"), tables.count("quieter")
        checks = [self._check(rule, check) for check in rule.checks]
        for code, _ in rule.unless:
            tables.add("quieter", codes.index(code))
        counts = (first_check, len(checks), first_quieter, len(rule.unless))
        tables.add("rule", *counts, rule.alone)
        return RuleSpec(
            code=rule.code,
            severity=cast("Any", rule.severity),
            phase=rule.phase,
            doc=rule.doc,
            file=rule.place.source.name,
            line=rule.place.line,
            instruction=describe_rule(rule) if rule.instruction is None else rule.instruction,
            fix_section=self._node(rule.fix_section) if rule.fix_section else None,
            fix=rule.fix,
            reprompt=rule.reprompt,
            needs=rule.needs,
            calls_read=sorted(
                {self._tools[t.name] if t else ANY_TOOL for c in rule.checks for t in c.calls_read}
            ),
            checks=checks,
            examples=list(rule.examples),
            reads_text=any(check.reads_text for check in rule.checks),
        )

    def _check(self, rule: ir.Rule, check: ir.Check) -> CheckSpec:
        tables, parts = self._tables, [(PartKind.TEXT, f"{rule.code}: "), *check.message]
        rows = [(kind, self._part_argument(argument)) for kind, argument in parts]
        units, test = self._node(check.units), self._node(check.test)
        condition = self._node(check.filter) if check.filter else NONE
        forbids_spans = check.test.type == SPANS
        path, in_key = _json_path(check.test if forbids_spans else check.units)
        path_string = self._string(_one_line(path)) if path else NONE
        mends = rule.fix is not None and not check.implied
        flags = in_key, mends, check.needs_text
        tables.add(
            "check", units, condition, test, tables.count("part"), len(rows), path_string, *flags
        )
        tables.rows["part"] += rows
        return CheckSpec(
            check.each_text, check.text, units, None if condition == NONE else condition, test
        )

    def _part_argument(self, argument: ir.Op | str | None) -> int:
        if isinstance(argument, str):
            return self._string(_one_line(argument))
        return self._node(argument) if argument else 0

    def _thoughts(self) -> list[str]:
        return [tag for tag in self._tags if tag in (*thought_tags(), self._mode.starts_in)]

    def _write_layout(self) -> None:
        self._tables.add("option", self._mode.json_as_text, self._stages.needs_a_match)
        for tag in self._tags:
            is_implied = tag == self._mode.starts_in
            self._tables.add("tag", self._string(tag), tag in self._thoughts(), is_implied)
        for values in self._sets:
            listed = self._string(_set_text(values)) if isinstance(values, ir.Terms) else NONE
            self._tables.add("set", listed)
        for section, index in self._sections.items():
            for spelling in (spelling for title in section.titles for spelling in spellings(title)):
                row = self._tables.add_codes(map(ord, spelling)), len(spelling), 0, index, 0, 0, 0
                self._tables.add("title", self._tables.add("term", *row))

    def _write_matchers(self) -> list[bytes]:
        tables, automata, stages = self._tables, Automata(self._tables), self._stages
        first, second, places, lists = dict[int, str](), dict[int, str](), {}, []
        for matcher, index in self._matchers.items():
            if isinstance(matcher, ir.Terms):
                tables.add("matcher", False, 0, 0)
                lists.append((index, matcher))
                continue
            tables.add("matcher", True, automata.add(matcher.regex), matcher.checksum)
            if index in self._scanned:
                signal = pattern_signal(matcher.regex)
                number = tables.add(
                    "signal", True, index, 0, signal.slack, matcher in stages.triggers, 0
                )
                places[number] = matcher.place
                (second if matcher in stages.waiting else first)[number] = signal.expression

        layout = self._layouts.of(tuple(lists), tables.count("term"), tables.count("code"))
        first |= {tables.count("signal") + at: text for at, text in layout.expressions.items()}
        tables.rows["signal"] += layout.signals
        tables.rows["term"] += layout.terms
        tables.add_codes(map(ord, layout.text))
        return [self._databases.of(each, places, self._mode.place) for each in (first, second)]


def _set_text(terms: ir.Terms) -> str:
    return "".join(set_text([entry[0]], entry in terms.exact) for entry in terms.entries)


def _one_line(text: str) -> str:
    """Blank out control characters, so that a message is one line."""
    return "".join(" " if character < " " else character for character in text)
