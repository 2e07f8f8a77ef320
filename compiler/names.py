"""Scopes: which declaration a name means."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stipule.compiler.problems import Problems
from stipule.grammar.syntax import Node

DEFINITIONS = ("terms", "pattern", "let", "section", "block")


@dataclass(eq=False)
class Scope:
    """A file, group or mode. Its own names come first, then those of `outer`, in order."""

    node: Node
    outer: list["Scope"] = field(default_factory=list)
    own: dict[tuple[str, str], Node] = field(default_factory=dict)

    def declare(self, problems: Problems) -> None:
        """Enter the scope's definitions, groups and modes. Each kind has names of its own."""
        for child in self.node.all(*DEFINITIONS, "group", "mode"):
            key = ("name" if child.kind in DEFINITIONS else child.kind, child.name)
            if (earlier := self.own.setdefault(key, child)) is not child:
                message = f"`{child.name}` is already declared on line {earlier.place.line}"
                problems.add(child.tokens[0].place, message, "rename one of the two")

    def visible(self) -> Iterator["Scope"]:
        """Walk this scope and those that it sees, nearest first."""
        queue, seen = [self], {self}
        for scope in queue:
            yield scope
            for outer in scope.outer:
                if outer not in seen:
                    seen.add(outer)
                    queue.append(outer)

    def find(self, kind: str, name: str, *, but: Node | None = None) -> "tuple[Node, Scope] | None":
        """Find a declaration, and the scope that it was written in."""
        for scope in self.visible():
            if (node := scope.own.get((kind, name))) and node is not but:
                return node, scope
        return None

    def names(self, kind: str) -> list[str]:
        """List the visible names of one kind."""
        return [name for scope in self.visible() for own, name in scope.own if own == kind]
