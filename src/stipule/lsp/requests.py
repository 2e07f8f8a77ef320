"""Answer the protocol's requests. Each reads syntax trees and scopes, and never compiles."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lsprotocol import types

from stipule.lsp.completion import complete
from stipule.lsp.connection import Connection, name_at
from stipule.lsp.formatting import layout_edits
from stipule.lsp.hover import hover
from stipule.lsp.mentions import mention_at
from stipule.lsp.outline import flattened, outline
from stipule.lsp.positions import Positions
from stipule.lsp.rename import renamable, rename
from stipule.lsp.symbols import Symbols, file_named
from stipule.lsp.workspace import File, Snapshot


class Request(NamedTuple):
    """A request's file, and its cursor if it has one."""

    server: Connection
    snapshot: Snapshot
    file: File
    positions: Positions
    offset: int

    @classmethod
    def of(cls, server: Connection, params: Any) -> "Request":
        """Look up what the parameters name."""
        snapshot = Snapshot(server.files)
        file = snapshot.file(name_at(params.text_document.uri))
        positions = server.positions(file)
        offset = positions.offset(params.position) if hasattr(params, "position") else 0
        return cls(server, snapshot, file, positions, offset)


def _markup(formats: list[types.MarkupKind] | None) -> types.MarkupKind:
    markdown = types.MarkupKind.Markdown
    return markdown if markdown in (formats or ()) else types.MarkupKind.PlainText


def _hover(asked: Request, _: types.HoverParams) -> types.Hover | None:
    if (found := hover(asked.snapshot, asked.file, asked.offset)) is None:
        return None
    place, description = found
    kind = _markup(asked.server.client_has("text_document.hover.content_format"))
    content = types.MarkupContent(kind, description.text(kind == types.MarkupKind.Markdown))
    return types.Hover(content, asked.positions.range(place.start, place.end))


def _definition(asked: Request, _: types.DefinitionParams) -> list[types.Location] | None:
    if (mention := mention_at(asked.file, asked.offset)) is None:
        return None
    if mention.kind in ("file", "builtin file"):
        name = file_named(asked.snapshot, mention)
        top = types.Range(types.Position(0, 0), types.Position(0, 0))
        return [types.Location(asked.server.uri_of(name), top)] if name else None
    node = Symbols(asked.snapshot, [asked.file]).declaration(mention)
    return asked.server.locations(asked.snapshot, [node.tokens[0].place]) if node else None


def _references(asked: Request, params: types.ReferenceParams) -> list[types.Location] | None:
    mention = mention_at(asked.file, asked.offset)
    if mention is None or mention.kind in ("file", "builtin file"):
        return None
    found = Symbols.around(asked.snapshot, asked.file, mention.name).references(mention)
    places = [
        each.place for each in found if params.context.include_declaration or not each.declares
    ]
    return asked.server.locations(asked.snapshot, places)


def _prepare_rename(asked: Request, _: types.PrepareRenameParams) -> types.Range:
    place = renamable(asked.snapshot, asked.file, asked.offset).place
    return asked.positions.range(place.start, place.end)


def _rename(asked: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    edits = rename(asked.snapshot, asked.file, asked.offset, params.new_name)
    places = [place for place, _ in edits]
    changes: dict[str, list[types.TextEdit]] = {}
    for at, (_, text) in zip(asked.server.locations(asked.snapshot, places), edits, strict=True):
        changes.setdefault(at.uri, []).append(types.TextEdit(at.range, text))
    return types.WorkspaceEdit(changes)


def _completion(asked: Request, _: types.CompletionParams) -> types.CompletionList:
    start, offers = complete(asked.snapshot, asked.file, asked.offset)
    # Editors differ on whether a hyphen ends a word, so each item says what it replaces.
    typed = asked.positions.range(start, asked.offset)
    formats = "text_document.completion.completion_item.documentation_format"
    kind = _markup(asked.server.client_has(formats))
    items = [
        types.CompletionItem(
            label=offer.label,
            kind=offer.icon,
            detail=offer.detail or None,
            documentation=types.MarkupContent(kind, offer.doc) if offer.doc else None,
            sort_text=f"{rank:05}",
            text_edit=types.TextEdit(typed, offer.label),
        )
        for rank, offer in enumerate(offers)
    ]
    return types.CompletionList(is_incomplete=False, items=items)


def _outline(
    asked: Request, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    symbols = outline(asked.file.parsed.tree, asked.positions)
    if asked.server.client_has(
        "text_document.document_symbol.hierarchical_document_symbol_support"
    ):
        return symbols
    return list(flattened(symbols, params.text_document.uri))


def _formatting(asked: Request, _: types.DocumentFormattingParams) -> list[types.TextEdit]:
    edits = layout_edits(asked.file)
    return [types.TextEdit(asked.positions.range(start, end), text) for start, end, text in edits]


HANDLERS: dict[str, Callable[[Request, Any], object]] = {
    types.TEXT_DOCUMENT_HOVER: _hover,
    types.TEXT_DOCUMENT_DEFINITION: _definition,
    types.TEXT_DOCUMENT_REFERENCES: _references,
    types.TEXT_DOCUMENT_PREPARE_RENAME: _prepare_rename,
    types.TEXT_DOCUMENT_RENAME: _rename,
    types.TEXT_DOCUMENT_COMPLETION: _completion,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: _outline,
    types.TEXT_DOCUMENT_FORMATTING: _formatting,
}
