"""Find what a mention means, and all mentions that mean the same, by the compiler's own scopes."""

import os
from collections.abc import Iterator

from stipule.compiler.analysis.drafts import scopes_of
from stipule.compiler.analysis.names import Scope
from stipule.compiler.sources import beside
from stipule.grammar.syntax import Node
from stipule.lsp.mentions import Mention, mentions_in
from stipule.lsp.workspace import File, Snapshot, path_of
from stipule.runtime.diagnostics import CompileError


def lineage(scope: Scope) -> list[Node]:
    """List a mode, group or input, and then those whose rules it inherits."""
    found, stack = list[Node](), [scope]
    while stack:
        if (scope := stack.pop()).node not in found:
            found.append(scope.node)
            # An input sees the names of its mode, but has none of its rules.
            kinds = ("input",) if scope.node.kind == "input" else ("mode", "group")
            stack += (outer for outer in reversed(scope.outer) if outer.node.kind in kinds)
    return found


def rules_of(scope: Scope) -> list[Node]:
    """List the rules that a mode, group or input has, its own first."""
    return [rule for holder in lineage(scope) for rule in holder.all("rule")]


def file_named(snapshot: Snapshot, mention: Mention) -> str | None:
    """Name the file that an `import`, a `file` or a `fits` means, if it exists."""
    try:
        if mention.kind == "builtin file":
            return snapshot.builtin(mention.name, mention.place)
    except CompileError:
        return None
    name = beside(mention.place, mention.name)
    return name if name in snapshot.workspace.buffers or os.path.isfile(path_of(name)) else None


class Symbols:
    """The names of some files, and of all that they import."""

    def __init__(self, snapshot: Snapshot, roots: list[File]) -> None:
        self.scopes = scopes_of(snapshot, [file.name for file in roots])
        names = (node.place.source.name for node in self.scopes if node.kind == "start")
        self.files = [snapshot.file(name) for name in names]

    @classmethod
    def around(cls, snapshot: Snapshot, file: File, name: str) -> "Symbols":
        """Take in a file, and each other file of the workspace in which a name is written."""
        others = snapshot.readable(snapshot.workspace.rule_files())
        return cls(snapshot, [file, *(other for other in others if name in other.source.text)])

    def declaration(self, mention: Mention) -> Node | None:
        """Give the declaration that a mention means. A built-in name has none."""
        if mention.declares:
            return mention.statement
        if (scope := self.scopes.get(mention.holder)) is None:
            return None
        if mention.kind == "code":
            own = (rule for rule in rules_of(scope) if rule.name == mention.name)
            others = (other.statement for other in self._sharing_code(mention) if other.declares)
            return next(own, None) or next(others, None)
        if mention.kind == "mode":
            inherited = (
                self.scopes[mention.statement].outer if mention.statement in self.scopes else []
            )
            return next((outer.node for outer in inherited if outer.node.kind == "mode"), None)
        try:
            # A definition may build on the outer name that it hides.
            found = scope.find(mention.kind, mention.name, but=mention.statement)
        except CompileError:  # two imports declare it
            return None
        return found[0] if found else None

    def spelled(self, kind: str, name: str) -> Iterator[Mention]:
        """Give every mention of one kind with this spelling, whatever it means."""
        for file in self.files:
            if name in file.source.text:
                yield from (m for m in mentions_in(file) if m.name == name and m.kind == kind)

    def references(self, mention: Mention) -> list[Mention]:
        """List the mentions that mean the same as this one, with the declaration."""
        if mention.kind == "code":
            return self._sharing_code(mention)
        meant = self.declaration(mention)
        candidates = self.spelled(mention.kind, mention.name)
        return [other for other in candidates if self.declaration(other) is meant]

    def related(self, holders: set[Node]) -> set[Node]:
        """Add the modes, groups and inputs whose rules meet those of `holders` in some mode."""
        lineages = (set(lineage(scope)) for scope in self.scopes.values())
        return holders.union(*(family for family in lineages if family & holders))

    def _sharing_code(self, mention: Mention) -> list[Mention]:
        """A rule that replaces an inherited one has the same code, so the two are one symbol."""
        candidates = list(self.spelled("code", mention.name))
        holders = {other.holder for other in candidates}
        reached = {mention.holder}
        while not (wider := self.related(reached) & holders) <= reached:
            reached |= wider
        return [other for other in candidates if other.holder in reached]
