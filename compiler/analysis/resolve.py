"""Follow imports, `use` and `extends`, and put each mode together."""

from dataclasses import dataclass, field, replace

from stipule.compiler import ir
from stipule.compiler.analysis.clauses import lower_rule
from stipule.compiler.analysis.lower import Lowering
from stipule.compiler.analysis.names import DEFINITIONS, Scope
from stipule.compiler.problems import Problems, mistake
from stipule.compiler.reading import declarations, thought_tags
from stipule.compiler.sources import BUILTIN, Sources, at_place, beside
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node, Place, Source, Token
from stipule.runtime.errors import did_you_mean
from stipule.runtime.operations import SPANS
from stipule.runtime.program import Sight
from stipule.runtime.spec import SEVERITIES, mode_key

MAX_IMPORT_DEPTH = 32


@dataclass
class Body:
    """A mode, a group or the `input` of one, with what it inherits."""

    scope: Scope
    aliases: list[str] = field(default_factory=list)
    rules: dict[str, ir.Rule] = field(default_factory=dict)
    declared: list[ir.Op] = field(default_factory=list)
    exposed: dict[str, ir.Op] = field(default_factory=dict)
    starts_in: str | None = None
    json_as_text: bool = False
    input: "Body | None" = None


@dataclass(frozen=True)
class Resolved:
    """The modes and their inputs; what nothing uses; and where each operation was written."""

    modes: list[ir.Mode]
    unused: list[Node]
    written: dict[ir.Op, Node]


def resolve(sources: Sources, roots: list[str]) -> Resolved:
    """Check the root files and all that they import."""
    return Resolver(sources).resolve(roots)


class Resolver:
    """One run over some sources. `drafts` has the variants that an editor needs."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._problems = Problems()
        self._lowering = Lowering(sources)
        self._files: dict[str, Scope] = {}
        self._bodies: dict[Node, Body] = {}
        self._importing: list[str] = []
        self._building: list[Node] = []

    def resolve(self, roots: list[str]) -> Resolved:
        """Do as the function `resolve` does."""
        modes = self._modes(roots)
        self._problems.raise_if_any()
        return Resolved(modes, self._unused(roots), self._lowering.written)

    def _modes(self, roots: list[str]) -> list[ir.Mode]:
        for root in roots:
            with self._problems.collecting():
                self._file(self._sources.read(root))
        modes, inputs = [], []
        for name, file in list(self._files.items()):
            if name.startswith(BUILTIN) and name not in roots:
                continue
            self._define_all(file)
            for node in file.node.all("group", "mode"):
                with self._problems.collecting():
                    body = self._body(node, file, node.place)
                    if node.kind == "mode":
                        modes.append(self._mode(node, body))
                        inputs += [self._mode(node, body.input, True)] if body.input else []
        self._check_names(modes)
        return modes + inputs

    def _unused(self, roots: list[str]) -> list[Node]:
        """Look in the root files only: an imported one may serve other files too."""
        files = [self._files[root].node for root in roots]
        scopes = files + [body for file in files for body in file.all("group", "mode")]
        scopes += [node for scope in scopes for node in scope.all("input")]
        kinds = ("terms", "pattern", "let", "given", "group")
        nodes = (node for scope in scopes for node in scope.all(*kinds))
        return [node for node in nodes if node not in self._lowering.used]

    def _file(self, source: Source) -> Scope:
        if source.name not in self._files:
            scope = Scope(self._sources.parse(source))
            scope.declare(self._problems)
            self._importing.append(source.name)
            for node in scope.node.all("import"):
                with self._problems.collecting():
                    scope.outer.append(self._import(node.tokens[0], "builtin" in node.keywords))
            self._files[self._importing.pop()] = scope
        return self._files[source.name]

    def _import(self, path: Token, builtin: bool) -> Scope:
        place = path.place
        name = self._sources.builtin(path.text, place) if builtin else beside(place, path.text)
        if name in self._importing:
            circle = " → ".join([*self._importing[self._importing.index(name) :], name])
            hint = "move what they share into a file of its own"
            raise mistake(
                place, f"these files import each other: {circle}", hint, code=Code.CIRCULAR
            )
        if len(self._importing) >= MAX_IMPORT_DEPTH:
            raise mistake(
                place, f"imports nest deeper than {MAX_IMPORT_DEPTH} files", code=Code.TOO_LARGE
            )
        return self._files.get(name) or self._file(
            at_place(place, lambda: self._sources.read(name))
        )

    def _define_all(self, scope: Scope) -> list[ir.Op]:
        """Check every definition, used or not, and list the sections, blocks and tools."""
        declared = []
        for node in scope.node.all(*DEFINITIONS):
            with self._problems.collecting():
                op = self._lowering.definition(node, scope, sight=Sight.PROSE)
                if node.kind in ("section", "block", "tool"):
                    declared.append(op)
        return declared

    def _body(self, node: Node, file: Scope, asked_at: Place) -> Body:
        if node in self._bodies:
            return self._bodies[node]
        if node in self._building:
            raise mistake(
                asked_at,
                f"`{node.name}` is built from itself",
                "break the circle",
                code=Code.CIRCULAR,
            )
        if len(self._building) >= MAX_IMPORT_DEPTH:
            raise mistake(
                asked_at,
                f"modes and groups nest deeper than {MAX_IMPORT_DEPTH} levels",
                code=Code.TOO_LARGE,
            )
        self._building.append(node)
        body = Body(Scope(node, [file]))
        body.scope.declare(self._problems)
        if len(node.tokens) > 1:
            with self._problems.collecting():
                parent = self._parent(node, file)
                self._inherit(body, parent)
                body.aliases += parent.aliases if node.tokens[1].text == node.name else []
        self._use_groups(body, file)
        for member in node.all("input"):
            body.input = self._input(member, body, file)
        self._building.pop()
        body.declared += self._define_all(file) + self._define_all(body.scope)
        self._add_members(body)
        self._bodies[node] = body
        return body

    def _use_groups(self, body: Body, file: Scope) -> None:
        for name in (name for use in body.scope.node.all("use") for name in use.children):
            with self._problems.collecting():
                self._inherit(body, self._group(name, file))

    def _input(self, node: Node, owner: Body, file: Scope) -> Body:
        """Build on the owner's input so far. It sees the owner's names, but none of its blocks."""
        body = Body(Scope(node, [owner.scope]))
        body.scope.declare(self._problems)
        if owner.input:
            self._inherit(body, owner.input)
        self._use_groups(body, file)
        body.declared += self._define_all(body.scope)
        self._add_members(body)
        for inner in node.all("input"):
            self._problems.add(
                inner.place.inside(0, 5),
                "an `input` holds no other",
                "remove it",
                code=Code.MISPLACED,
            )
        return body

    def _parent(self, node: Node, file: Scope) -> Body:
        name, builtin = node.tokens[1], self._sources.builtin_modes()
        found = file.find("mode", name.text, but=node)
        if not found and name.text in builtin:
            found = self._import(name, builtin=True).find("mode", name.text, but=node)
        if not found:
            hint = did_you_mean(name.text, file.names("mode") + builtin)
            raise mistake(
                name.place,
                f"unknown mode `{name.text}`",
                hint or "import its file",
                code=Code.UNKNOWN_MODE,
            )
        return self._body(*found, name.place)

    def _group(self, name: Node, file: Scope) -> Body:
        if found := file.find("group", name.name):
            self._lowering.used.add(found[0])
            return self._body(*found, name.place)
        hint = did_you_mean(name.name, file.names("group"))
        hint = hint or f"declare it with `rules {name.name} {{ … }}`, or import its file"
        raise mistake(name.place, f"unknown group `{name.name}`", hint, code=Code.UNKNOWN_GROUP)

    def _inherit(self, body: Body, source: Body) -> None:
        body.scope.outer.append(source.scope)
        body.declared += [op for op in source.declared if op not in body.declared]
        body.exposed |= source.exposed
        body.json_as_text |= source.json_as_text
        body.starts_in = source.starts_in or body.starts_in
        if source.input:
            body.input = body.input or Body(Scope(source.input.scope.node))
            self._inherit(body.input, source.input)
        for code, rule in source.rules.items():
            if (kept := body.rules.setdefault(code, rule)).place != rule.place:
                self._report_twice(rule, kept)

    def _report_twice(self, rule: ir.Rule, earlier: ir.Rule) -> None:
        where = f"{earlier.place.source.path}, line {earlier.place.line}"
        hint = "give each rule its own code; one rule may hold several checks"
        self._problems.add(
            rule.place, f"`{rule.code}` is already a rule ({where})", hint, code=Code.DUPLICATE
        )

    def _rule(self, node: Node, scope: Scope) -> ir.Rule:
        return lower_rule(node, scope, self._lowering, self._problems)

    def _add_members(self, body: Body) -> None:
        scope = body.scope
        own: dict[str, ir.Rule] = {}
        for node in scope.node.all("rule"):
            rule = self._rule(node, scope)
            if (kept := own.setdefault(rule.code, rule)) is not rule:
                self._report_twice(rule, kept)
        body.rules |= own
        for node in scope.node.all("alias"):
            if scope.node.kind != "mode":
                self._problems.add(
                    node.place,
                    "only a mode has an alias",
                    "move it into a mode",
                    code=Code.MISPLACED,
                )
            body.aliases += [token.text for token in node.tokens]
        for node in scope.node.all("setting"):
            with self._problems.collecting():
                _apply_setting(body.rules, node)
        for name in (name for node in scope.node.all("expose") for name in node.children):
            with self._problems.collecting():
                body.exposed[name.name] = self._lowering.expect(SPANS, name, scope)
        body.json_as_text |= bool(scope.node.all("flat"))
        for node in scope.node.all("opening"):
            with self._problems.collecting():
                self._start_in(body, node.children[0])

    def _start_in(self, body: Body, name: Node) -> None:
        op = self._lowering.lower(name, body.scope)
        if not isinstance(block := next(iter(op.operands), None), ir.Block):
            hint = "name a block of reasoning, as in `block think`"
            raise mistake(
                name.place,
                f"a reply can only start in a block, not `{name.name}`",
                hint,
                code=Code.WRONG_TYPE,
            )
        body.starts_in = block.tag
        body.declared.append(op)

    def _implied_rules(self, body: Body) -> dict[str, ir.Rule]:
        thoughts = [ir.Block(tag) for tag in thought_tags()]
        if not body.starts_in and not any(op.operands[0] in thoughts for op in body.declared):
            return {}
        group = declarations("reasoning")["something_to_show"]
        return self._body(group, Scope(group), group.place).rules

    def _mode(self, node: Node, body: Body, is_input: bool = False) -> ir.Mode:
        implied = {c: rule for c, rule in self._implied_rules(body).items() if c not in body.rules}
        return ir.Mode(
            name=node.name,
            place=node.tokens[0].place,
            doc=node.doc,
            aliases=tuple(body.aliases),
            rules=_in_running_order(body.rules | implied, self._problems),
            declared=tuple(body.declared),
            exposed=body.exposed,
            starts_in=body.starts_in,
            json_as_text=body.json_as_text,
            is_input=is_input,
        )

    def _check_names(self, modes: list[ir.Mode]) -> None:
        owners: dict[str, ir.Mode] = {}
        for mode in modes:
            for name in (mode.name, *mode.aliases):
                other = owners.setdefault(mode_key(name), mode)
                in_one_file = other.name == mode.name and other.place.source is mode.place.source
                if not in_one_file:
                    message = f"`{name}` already names the mode `{other.name}`"
                    hint = f"see {other.place.source.path}, line {other.place.line}"
                    self._problems.add(mode.place, message, hint, code=Code.DUPLICATE)


def _apply_setting(rules: dict[str, ir.Rule], node: Node) -> None:
    code, severity = node.children[0], node.tokens[0]
    if code.name not in rules:
        hint = did_you_mean(code.name, rules) or "`set` changes a rule that the mode inherits"
        raise mistake(code.place, f"unknown code `{code.name}`", hint, code=Code.UNKNOWN_CODE)
    if severity.text not in SEVERITIES:
        hint = did_you_mean(severity.text, SEVERITIES) or "write `error`, `warning` or `off`"
        raise mistake(
            severity.place, f"unknown severity `{severity.text}`", hint, code=Code.BAD_VALUE
        )
    rules[code.name] = replace(rules[code.name], severity=severity.text, phase=1)


def _in_running_order(rules: dict[str, ir.Rule], problems: Problems) -> tuple[ir.Rule, ...]:
    """Put `alone` rules first, and each rule after those that can quiet it."""
    ordered: dict[str, ir.Rule] = {}

    def place(rule: ir.Rule, waiting: tuple[str, ...]) -> None:
        for code, at in rule.unless:
            if code not in rules:
                hint = did_you_mean(code, rules) or "`unless` names a rule of the same mode"
                problems.add(at, f"unknown code `{code}`", hint, code=Code.UNKNOWN_CODE)
            elif code in waiting or len(waiting) > MAX_IMPORT_DEPTH:
                problems.add(
                    at,
                    f"`{rule.code}` waits for itself",
                    "break the circle of `unless`",
                    code=Code.CIRCULAR,
                )
            elif code not in ordered:
                place(rules[code], (*waiting, code))
        ordered[rule.code] = rule

    for rule in sorted(rules.values(), key=lambda rule: not rule.alone):
        place(rule, (rule.code,))
    return tuple(ordered.values())
