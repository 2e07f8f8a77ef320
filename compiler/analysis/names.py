"""Scopes: which declaration a name means."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stipule.compiler.problems import Problems, mistake
from stipule.compiler.sources import BUILTIN
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node

DEFINITIONS = ("terms", "pattern", "let", "section", "block", "given", "tool")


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
                problems.add(
                    child.tokens[0].place, message, "rename one of the two", code=Code.DUPLICATE
                )

    def visible(self) -> Iterator["Scope"]:
        """Walk this scope and those that it sees. Each outer one is followed to its end first."""
        stack, seen = [self], set()
        while stack:
            if (scope := stack.pop()) not in seen:
                seen.add(scope)
                yield scope
                stack += reversed(scope.outer)

    def find(self, kind: str, name: str, *, but: Node | None = None) -> "tuple[Node, Scope] | None":
        """Find a declaration, and the scope that it was written in.

        Users' names hide built-in ones, so that a new built-in name cannot change their rules.
        """
        found = [
            (node, scope)
            for scope in self.visible()
            if (node := scope.own.get((kind, name))) and node is not but
        ]
        found = [
            pair for pair in found if not pair[0].place.source.name.startswith(BUILTIN)
        ] or found
        if not found:
            return None
        chosen = found[0]
        imported = (
            chosen[0].place.source is not self.node.place.source and chosen[1].node.kind == "start"
        )
        for node, scope in found[1:] if imported else ():
            if chosen[1] in scope.visible():
                chosen = (node, scope)
            elif scope.node.kind == "start" and scope not in chosen[1].visible():
                other = chosen[0].place
                message = f"`{name}` is also declared in {other.source.path}, line {other.line}"
                hint = f"{self.node.place.source.path} sees both and uses the name; rename one"
                raise mistake(node.tokens[0].place, message, hint, code=Code.AMBIGUOUS_NAME)
        return chosen

    def names(self, kind: str) -> list[str]:
        """List the visible names of one kind."""
        return [name for scope in self.visible() for own, name in scope.own if own == kind]
