"""Resolve rules that are still being written: list the mistakes, and keep all that is sound."""

from dataclasses import dataclass, replace

from stipule.compiler import ir
from stipule.compiler.analysis.names import Scope
from stipule.compiler.analysis.resolve import Body, Resolved, Resolver
from stipule.compiler.sources import Sources
from stipule.grammar.syntax import Node, Place
from stipule.runtime.diagnostics import Diagnostic


@dataclass(frozen=True)
class Draft:
    """One file's mistakes, with those of its imports, and its modes less the faulty rules.

    A group that none of the file's modes uses stands as a mode, so that its rules can be tried.
    """

    sound: Resolved
    mistakes: list[Diagnostic]
    file: Scope


def draft(sources: Sources, root: str) -> Draft:
    """Check one file and all that it imports."""
    return _DraftResolver(sources).draft(root)


def scopes_of(sources: Sources, roots: list[str]) -> dict[Node, Scope]:
    """Give the scope of each file, mode, group and input. No expression is checked."""
    return _Linker(sources).scopes(roots)


class _DraftResolver(Resolver):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._faulty: set[Place] = set()

    def draft(self, root: str) -> Draft:
        modes = self._modes([root])
        file, mistakes = self._files[root], sorted(set(self._problems.found))
        modes = [mode for mode in modes if mode.place.source.name == root]
        placed = {rule.place for mode in modes for rule in mode.rules}
        for node in file.node.all("group"):
            if group := self._bodies.get(node):
                for body in filter(None, (group, group.input)):
                    if any(rule.place not in placed for rule in body.rules.values()):
                        modes.append(self._mode(node, body, is_input=body is not group))
        sound = [replace(mode, rules=self._sound_rules(mode)) for mode in modes]
        return Draft(Resolved(sound, self._unused([root]), self._lowering.written), mistakes, file)

    def _rule(self, node: Node, scope: Scope) -> ir.Rule:
        before = len(self._problems.found)
        rule = super()._rule(node, scope)
        if node.broken or len(self._problems.found) > before:
            self._faulty.add(rule.place)
        return rule

    def _sound_rules(self, mode: ir.Mode) -> tuple[ir.Rule, ...]:
        kept: dict[str, ir.Rule] = {}
        for rule in mode.rules:  # each comes after those that can quiet it
            if rule.place not in self._faulty and all(code in kept for code, _ in rule.unless):
                kept[rule.code] = rule
        return tuple(kept.values())


class _Linker(Resolver):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._scopes: dict[Node, Scope] = {}

    def scopes(self, roots: list[str]) -> dict[Node, Scope]:
        self._modes(roots)
        return {file.node: file for file in self._files.values()} | self._scopes

    def _define_all(self, scope: Scope) -> list[ir.Op]:
        return []

    def _add_members(self, body: Body) -> None:
        self._scopes[body.scope.node] = body.scope
