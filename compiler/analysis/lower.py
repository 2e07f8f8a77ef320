"""Check the types in an expression, and turn it into operations of the kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stipule.compiler.analysis.names import Scope
from stipule.compiler.analysis.schemas import schema_in_file
from stipule.compiler.analysis.term_lists import MAX_TERMS, checked_term, domains, terms_in_file
from stipule.compiler.ir import Block, Given, Op, Pattern, Section, Terms, Tool
from stipule.compiler.patterns.regex import longest, parse_regex
from stipule.compiler.problems import Problems, mistake
from stipule.compiler.sources import Sources
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node, Token
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.errors import did_you_mean
from stipule.runtime.operations import CONDITION, NUMBER, OPERATIONS, SPANS
from stipule.runtime.program import MAX_COST, MAX_DEPTH, UNITS, Checksum, JsonKind, Sight

REPLY = Op("UNIT", "reply")
BUILT_IN = {
    **{unit: Op("UNIT", unit) for unit in UNITS[1 : UNITS.index("section")]},
    **{name: Op(name.upper()) for name in ("words", "characters", "index", "value")},
    "reply": REPLY,
    "unknown_tool": Op("TOOL", Tool(None)),
}
JSON_KINDS = {kind.name.lower(): kind for kind in JsonKind if kind is not JsonKind.INVALID}
CHECKSUMS = {kind.name.lower(): kind for kind in Checksum if kind}
_LONGEST_CHECKED = 80
SHARES = {"half": 2, "third": 3, "quarter": 4}
PARTS = {"key": "KEYS", "item": "ITEMS", "copy": "COPY"}
_BY_SYNTAX = {row.syntax: name for name, row in OPERATIONS.items() if row.syntax}
_MOST_NESTED_NODES = 120
_FARTHEST_REACH = 1_000_000
_TYPE_HINTS = {
    (CONDITION, SPANS): "write `has {0}`",
    (CONDITION, NUMBER): "compare it, as in `{0} > 0`",
    (NUMBER, SPANS): "write `count {0}`",
    (NUMBER, CONDITION): "write `how many of ({0})`",
    (SPANS, CONDITION): "to narrow spans by a condition, write `(sentence where {0})`",
    (SPANS, NUMBER): "name terms, a pattern, or a unit such as `sentence`",
}


@dataclass(frozen=True)
class _Context:
    scope: Scope
    sight: Sight


def negation(op: Op) -> Op:
    """Reverse a condition."""
    return op.inner[0] if op.name == "NOT" else Op("NOT", op)


def sight_within(spans: Op, sight: Sight) -> Sight:
    """Widen the sight of what is asked about some spans, if those lie in tool calls."""
    return max(sight, Sight.ARGUMENTS) if spans.in_calls else sight


def _joined(name: str, ops: Sequence[Op]) -> Op:
    """Join operands in a balanced tree, so that a long chain stays shallow."""
    half = len(ops) // 2
    return Op(name, _joined(name, ops[:half]), _joined(name, ops[half:])) if half else ops[0]


def _refuse_broken(node: Node) -> None:
    """Keep what a syntax error left of a node from causing other errors where it is used."""
    if node.broken:
        raise mistake(node.place, "this is not complete", code=Code.SYNTAX)


def _as_type(wanted: str, op: Op, node: Node) -> Op:
    if op.type != wanted:
        text = " ".join(node.place.text.split())
        hint = _TYPE_HINTS[wanted, op.type].format(text)
        raise mistake(
            node.place, f"expected {wanted}, but `{text}` is {op.type}", hint, code=Code.WRONG_TYPE
        )
    return op


class Lowering:
    """Lowers expressions, and each definition once."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._defined: dict[tuple[Node, Sight], Op | CompileError] = {}
        self._defining: list[Node] = []
        self._depth = 0
        self.used: set[Node] = set()
        self.written: dict[Op, Node] = {}

    def lower(self, node: Node, scope: Scope, *, sight: Sight = Sight.PROSE) -> Op:
        """Lower an expression of any type."""
        return self._any(node, _Context(scope, sight))

    def expect(self, wanted: str, node: Node, scope: Scope, *, sight: Sight = Sight.PROSE) -> Op:
        """Lower an expression that must have one type."""
        return _as_type(wanted, self.lower(node, scope, sight=sight), node)

    def definition(self, node: Node, scope: Scope, *, sight: Sight) -> Op:
        """Lower a definition in the scope where it was written."""
        if (node, sight) not in self._defined:
            self._defining.append(node)
            try:
                self._defined[node, sight] = self._define(node, _Context(scope, sight))
            except CompileError as error:
                self._defined[node, sight] = error
            finally:
                self._defining.pop()
        found = self._defined[node, sight]
        if isinstance(found, CompileError):
            raise CompileError(found.diagnostics)
        return found

    def _define(self, node: Node, at: _Context) -> Op:
        _refuse_broken(node)
        if node.kind == "let":
            return self._any(node.children[0], at)
        if node.kind == "pattern":
            return _pattern(node.tokens[1], at, self._sources, *node.tokens[2:])
        if node.kind == "section":
            titles = tuple(checked_term(token.text, token.place) for token in node.tokens[1:])
            return Op("SECTION", Section(titles))
        if node.kind == "block":
            if not (node.name.isascii() and node.name[0].isalpha()):
                hint = "a tag is an ASCII letter, then letters, digits, - and _"
                raise mistake(
                    node.tokens[0].place,
                    f"`{node.name}` cannot be a tag",
                    hint,
                    code=Code.BAD_VALUE,
                )
            return Op("BLOCK", Block(node.name.lower()))
        if node.kind == "given":
            return Op("GIVEN", Given(node.name, "optional" in node.keywords), at.sight)
        if node.kind == "tool":
            return Op("TOOL", Tool(node.tokens[-1].text))
        return self._listed(node.children, at, stems=node.keywords[0] == "stems")

    def _listed(self, items: Sequence[Node], at: _Context, stems: bool = False) -> Op:
        """Lower a list of terms. `exactly` holds for the rest of it."""
        exactness: dict[tuple[str, bool], bool] = {}
        exactly = False
        for item in items:
            exactly |= item.kind == "exact"
            item = item.children[0] if item.kind == "exact" else item
            if item.kind == "file":
                terms = Terms(tuple((text, False) for text in terms_in_file(item, self._sources)))
            else:
                terms = self._terms(item, at)
            for text, stem in terms.entries:
                is_exact, entry = exactly or (text, stem) in terms.exact, (text, stem or stems)
                exactness[entry] = is_exact and exactness.get(entry, True)
            if len(exactness) > MAX_TERMS:
                raise mistake(
                    item.place,
                    f"this list is over the limit of {MAX_TERMS:,} terms",
                    code=Code.TOO_LARGE,
                )
        exact = frozenset(entry for entry, is_exact in exactness.items() if is_exact)
        return Op("MATCH", Terms(tuple(exactness), exact), at.sight)

    def _any(self, node: Node, at: _Context) -> Op:
        _refuse_broken(node)
        too_large = "this expression is too large once its names are spelled out"
        if self._depth >= _MOST_NESTED_NODES:
            raise mistake(node.place, too_large, "use fewer levels of `let`", code=Code.TOO_LARGE)
        self._depth += 1
        try:
            if node.kind in _BY_SYNTAX:
                op = self._plain(_BY_SYNTAX[node.kind], node, at)
            else:
                handler: Callable[[Node, _Context], Op] = getattr(self, f"_lower_{node.kind}")
                op = handler(node, at)
        finally:
            self._depth -= 1
        if op.depth >= MAX_DEPTH or op.cost >= MAX_COST:
            raise mistake(node.place, too_large, "split it over several rules", code=Code.TOO_LARGE)
        # A name says more to a reader than what it stands for.
        if op not in self.written or (node.kind == "name" and self.written[op].kind != "name"):
            self.written[op] = node
        return op

    def _plain(self, name: str, node: Node, at: _Context) -> Op:
        """Lower an operation whose operands the table describes fully."""
        if "C" in (kinds := OPERATIONS[name].operands):
            return Op(name, self._terms(node.children[0], at))
        inner = self._typed(node, at, *(SPANS if kind == "S" else CONDITION for kind in kinds))
        if kinds == "SV" and (sight := sight_within(inner[0], at.sight)) > at.sight:
            inner[1] = self._any(node.children[1], replace(at, sight=sight))
        return Op(name, *inner, *(token.text for token in node.tokens))

    def _all(self, nodes: Sequence[Node], at: _Context, types: Sequence[str] = ()) -> list[Op]:
        """Lower several expressions, and report the mistakes of all."""
        problems, ops = Problems(), []
        for index, node in enumerate(nodes):
            with problems.collecting():
                op = self._any(node, at)
                ops.append(_as_type(types[index % len(types)], op, node) if types else op)
        problems.raise_if_any()
        return ops

    def _typed(self, node: Node, at: _Context, *types: str) -> list[Op]:
        return self._all(node.children, at, types)

    def _terms(self, node: Node, at: _Context) -> Terms:
        op = self._any(node, at)
        if op.name == "MATCH" and isinstance(op.operands[0], Terms):
            return op.operands[0]
        hint = "declare it with `terms`; to join other spans, write `let … = a or b`"
        raise mistake(
            node.place, f"`{node.place.text}` is not a list of terms", hint, code=Code.WRONG_TYPE
        )

    def _values(self, node: Node, at: _Context) -> Terms | Given:
        op = self._any(node, at)
        if isinstance(given := op.operands[0] if op.name == "GIVEN" else None, Given):
            return given
        terms = self._terms(node, at)
        if any(stem for _, stem in terms.entries):
            raise mistake(
                node.place,
                "a stem is no whole value",
                "declare the list with `terms`",
                code=Code.WRONG_TYPE,
            )
        return terms

    def _is_built_in(self, node: Node, at: _Context, names: Sequence[str]) -> bool:
        return node.kind == "name" and node.name in names and not at.scope.find("name", node.name)

    def _lower_name(self, node: Node, at: _Context) -> Op:
        found = at.scope.find("name", node.name)
        if found and self._defining and found[0] is self._defining[-1]:
            # A definition may build on the outer or built-in name that it hides.
            outer = at.scope.find("name", node.name, but=found[0])
            found = outer if outer or node.name in BUILT_IN else found
        if found and found[0] in self._defining:
            raise mistake(
                node.place,
                f"`{node.name}` is defined by itself",
                "break the circle",
                code=Code.CIRCULAR,
            )
        if found:
            self.used.add(found[0])
            return self.definition(*found, sight=at.sight)
        if op := BUILT_IN.get(node.name):
            widens = at.sight and op.name == "UNIT" and op is not REPLY
            return Op("UNIT", node.name, at.sight) if widens else op
        hint = did_you_mean(node.name, [*at.scope.names("name"), *BUILT_IN])
        hint = hint or f'declare it, as in `terms {node.name} = "…"`'
        raise mistake(node.place, f"unknown name `{node.name}`", hint, code=Code.UNKNOWN_NAME)

    def _lower_string(self, node: Node, at: _Context) -> Op:
        return Op("MATCH", Terms(((checked_term(node.name, node.place), False),)), at.sight)

    def _lower_exact(self, node: Node, at: _Context) -> Op:
        return self._listed([node], at)

    def _lower_fits(self, node: Node, _: _Context) -> Op:
        return Op("FITS", schema_in_file(node.tokens[0], self._sources))

    def _lower_regex(self, node: Node, at: _Context) -> Op:
        return _pattern(node.tokens[0], at, self._sources)

    def _lower_number(self, node: Node, _: _Context) -> Op:
        return Op("CONSTANT", float(node.name))

    def _lower_brackets(self, node: Node, at: _Context) -> Op:
        return self._any(node.children[0], at)

    def _lower_anywhere(self, node: Node, at: _Context) -> Op:
        return self._typed(node, replace(at, sight=max(at.sight, Sight.ANYWHERE)), SPANS)[0]

    def _lower_or(self, node: Node, at: _Context) -> Op:
        ops = self._all(node.children, at)
        if all(op.type == SPANS for op in ops):
            return _joined("UNION", ops)
        pairs = zip(ops, node.children, strict=True)
        return _joined("OR", [_as_type(CONDITION, op, child) for op, child in pairs])

    def _lower_and(self, node: Node, at: _Context) -> Op:
        return _joined("AND", self._typed(node, at, CONDITION))

    def _lower_not(self, node: Node, at: _Context) -> Op:
        return negation(*self._typed(node, at, CONDITION))

    def _lower_compare(self, node: Node, at: _Context) -> Op:
        left, right = self._typed(node, at, NUMBER)
        if node.name in ("=", "==", "!="):
            equal = Op("EQUAL", left, right)
            return negation(equal) if node.name == "!=" else equal
        operands = (left, right) if node.name[0] == "<" else (right, left)
        return Op("AT_MOST" if node.name.endswith("=") else "LESS", *operands)

    def _lower_between(self, node: Node, at: _Context) -> Op:
        amount, low, high = self._typed(node, at, NUMBER)
        return Op("AND", Op("AT_MOST", low, amount), Op("AT_MOST", amount, high))

    def _lower_how_many(self, node: Node, at: _Context) -> Op:
        return _joined("ADD", [Op("CONSTANT", 0.0), *self._typed(node, at, CONDITION)])

    def _lower_is(self, node: Node, at: _Context) -> Op:
        if self._is_built_in(node.children[0], at, list(JSON_KINDS)):
            return Op("IS_JSON", JSON_KINDS[node.children[0].name])
        if (child := node.children[0]).kind == "part" and child.children[0].name == "one":
            return Op("ONE_OF", self._values(child.children[1], at))
        return Op("IS_IN", *self._typed(node, at, SPANS))

    def _lower_is_not(self, node: Node, at: _Context) -> Op:
        return negation(self._lower_is(node, at))

    def _lower_part(self, node: Node, at: _Context) -> Op:
        part, whole = node.children
        if part.name not in PARTS:
            hint = did_you_mean(part.name, PARTS) or "for spans within others, write `in`"
            hint = "write `is one of`" if part.name == "one" else hint
            message = f"only `key`, `item` and `copy` take `of`, not `{part.name}`"
            raise mistake(part.place, message, hint, code=Code.MISPLACED)
        if part.name == "copy":
            return Op("COPY", self._values(whole, at), at.sight)
        return Op(PARTS[part.name], *self._all([whole], at, [SPANS]))

    def _lower_pick(self, node: Node, at: _Context) -> Op:
        which, child = node.keywords[0], node.children[0]
        if which == "repeated":
            return Op("REPEATED", *self._typed(node, at, SPANS))
        if self._is_built_in(child, at, list(SHARES)):
            parts = SHARES[child.name]
            start = 0 if which == "first" else parts - 1
            return Op("SHARE", start, start + 1, parts)
        return Op(which.upper(), *self._typed(node, at, SPANS), REPLY)

    def _lower_out_of_order(self, node: Node, at: _Context) -> Op:
        ranked = [Op("RANK", op, rank) for rank, op in enumerate(self._typed(node, at, SPANS))]
        return Op("MISORDERED", _joined("UNION", ranked))

    def _lower_relate(self, node: Node, at: _Context) -> Op:
        negate = node.keywords[0] == "not"
        relation = "_".join(node.keywords[negate:]).removesuffix("_of").partition("_within")[0]
        if relation == "on":
            [spans], known = self._all(node.children[:1], at, [SPANS]), node.children[1]
            return Op("ON", spans, domains(self._values(known, at), known.place), negate=negate)
        left, right = self._all(node.children, at)
        _as_type(SPANS, right, node.children[1])
        holder = left if left.in_calls or negate != (relation == "outside") else right
        if (sight := sight_within(holder, at.sight)) > at.sight:
            left, right = self._all(node.children, replace(at, sight=sight))
        if left.name in ("WORDS", "CHARACTERS") and not negate and relation in ("in", "per"):
            summed = relation == "in"
            return Op("SUM", right, left) if summed else Op("DIVIDE", left, Op("COUNT", right))
        _as_type(SPANS, left, node.children[0])
        if relation == "per":
            if negate or left.name not in ("FIRST", "LAST"):
                hint = "as in `first sentence per paragraph` or `words per sentence`"
                raise mistake(
                    node.place,
                    "`per` follows `first …`, `last …` or `words`",
                    hint,
                    code=Code.MISPLACED,
                )
            return Op(left.name, left.inner[0], right)
        if relation in ("in", "outside"):
            return Op("IN", left, right, negate=negate != (relation == "outside"))
        if relation in ("after", "before"):
            return Op(relation.upper(), left, right, _reach(node), negate=negate)
        matcher = left.operands[0]
        is_pattern = left.name == "MATCH" and isinstance(matcher, Pattern) and not matcher.checksum
        if (
            relation == "at_end"
            and right is REPLY
            and is_pattern
            and not (negate or left.operands[1])
        ):
            return Op("TRAILING", left.operands[0])
        return Op(relation.upper(), left, right, negate=negate)


def _pattern(token: Token, at: _Context, sources: Sources, checksum: Token | None = None) -> Op:
    regex = sources.remembered(("pattern", token.text), lambda: parse_regex(token.place))
    pattern = Pattern(token.text, regex, token.place)
    if checksum is None:
        return Op("MATCH", pattern, at.sight)
    if checksum.text not in CHECKSUMS:
        hint = f"there are {' and '.join(CHECKSUMS)}"
        raise mistake(
            checksum.place, f"unknown check digit `{checksum.text}`", hint, code=Code.BAD_VALUE
        )
    if longest(pattern.regex) > _LONGEST_CHECKED:
        message = f"a checked pattern matches {_LONGEST_CHECKED} characters at most"
        raise mistake(
            token.place,
            message,
            r"give each run a limit: /\d{12,19}/, not /\d+/",
            code=Code.BAD_PATTERN,
        )
    return Op("MATCH", replace(pattern, checksum=CHECKSUMS[checksum.text]), at.sight)


def _reach(node: Node) -> int:
    return whole_number(node.tokens[0], "`within`", 1, _FARTHEST_REACH) if node.tokens else 0


def whole_number(token: Token, taker: str, low: int, high: int) -> int:
    """Read a whole number that must lie in a range."""
    if not (token.kind == "NUMBER" and token.text.isdigit() and low <= float(token.text) <= high):
        raise mistake(
            token.place, f"{taker} takes a whole number from {low} to {high:,}", code=Code.BAD_VALUE
        )
    return int(float(token.text))
