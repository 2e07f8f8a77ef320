"""List a file's declarations, each inside the one that holds it."""

from collections.abc import Iterator

from lsprotocol import types
from lsprotocol.types import SymbolKind

from stipule.grammar.syntax import Node
from stipule.lsp.positions import Positions

_ICONS = {
    "mode": SymbolKind.Class,
    "group": SymbolKind.Module,
    "input": SymbolKind.Namespace,
    "rule": SymbolKind.Event,
    "terms": SymbolKind.Array,
    "pattern": SymbolKind.String,
    "let": SymbolKind.Variable,
    "section": SymbolKind.Field,
    "block": SymbolKind.Object,
    "given": SymbolKind.Property,
    "tool": SymbolKind.Function,
}


def outline(holder: Node, positions: Positions) -> list[types.DocumentSymbol]:
    """Give the symbols in a file, a mode, a group or an input."""
    symbols = []
    for node in holder.all(*_ICONS):
        name = node.tokens[0].place if node.tokens else node.place.inside(0, len("input"))
        symbols.append(
            types.DocumentSymbol(
                name=name.text or "(no name)",
                detail=node.keywords["optional" in node.keywords],
                kind=_ICONS[node.kind],
                range=positions.range(node.place.start, node.place.end),
                selection_range=positions.range(name.start, name.end),
                children=outline(node, positions),
            )
        )
    return symbols


def flattened(
    symbols: list[types.DocumentSymbol], uri: str, holder: str | None = None
) -> Iterator[types.SymbolInformation]:
    """Give the symbols in the form for a client that shows no tree."""
    for symbol in symbols:
        location = types.Location(uri, symbol.range)
        yield types.SymbolInformation(location, symbol.name, symbol.kind, container_name=holder)
        yield from flattened(list(symbol.children or ()), uri, symbol.name)
