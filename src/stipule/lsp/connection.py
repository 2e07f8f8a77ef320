"""One editor's connection: its files by their URIs, and our places and marks in its terms."""

import asyncio
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from stipule import __version__
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Place
from stipule.lsp.marks import Mark
from stipule.lsp.positions import Positions
from stipule.lsp.publisher import Publisher
from stipule.lsp.workspace import File, Snapshot, Workspace, name_of, path_of
from stipule.runtime.errors import InputError

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Hint,
}


def name_at(uri: str) -> str:
    """Name the file at a URI. A buffer that was never saved goes by its URI."""
    return name_of(path) if (path := to_fs_path(uri)) else uri


class Connection(LanguageServer):
    """The server's state."""

    def __init__(self) -> None:
        # Rule files are small, and pygls would misplace an edit after a form feed or U+2028.
        super().__init__("stipule", __version__, types.TextDocumentSyncKind.Full)
        self.files = Workspace()
        self.publisher = Publisher(self.files, self._publish)
        self.publishing: asyncio.Task[None] | None = None
        self._opened: dict[str, tuple[str, int]] = {}

    def client_has(self, capability: str) -> Any:
        """Give one of the client's capabilities, by its dotted name."""
        found: Any = self.client_capabilities
        for part in capability.split("."):
            found = getattr(found, part, None)
        return found

    def update(self, uri: str, version: int, text: str) -> None:
        """Take a buffer's new text."""
        name = name_at(uri)
        self._opened[name] = uri, version
        try:
            self.files.buffers[name] = File(name, text)
        except InputError as error:
            self.files.buffers.pop(name, None)
            too_large = Mark(0, 0, "error", Code.TOO_LARGE, str(error))
            self._publish(File(name, ""), [too_large], Snapshot(self.files))
        self.publisher.changed(name)

    def close(self, uri: str) -> None:
        """Forget a buffer. The files that import it go back to what is saved."""
        name = name_at(uri)
        self._opened.pop(name, None)
        self.files.buffers.pop(name, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.publisher.changed(name)

    def uri_of(self, name: str) -> str:
        """Give a file's URI, in the client's own spelling if it is open."""
        return self._opened[name][0] if name in self._opened else Path(path_of(name)).as_uri()

    def positions(self, file: File) -> Positions:
        """Give the means to convert a file's offsets."""
        return Positions(file, self.workspace.position_codec)

    def locations(self, snapshot: Snapshot, places: list[Place]) -> list[types.Location]:
        """Convert places in any files."""
        names = {place.source.name for place in places}
        files = {name: (self.uri_of(name), self.positions(snapshot.file(name))) for name in names}
        found = ((*files[place.source.name], place) for place in places)
        return [types.Location(uri, lines.range(at.start, at.end)) for uri, lines, at in found]

    def _publish(self, file: File, marks: list[Mark], snapshot: Snapshot) -> None:
        positions = self.positions(file)
        diagnostics = [
            types.Diagnostic(
                range=positions.range(mark.start, mark.end),
                message=mark.message,
                severity=_SEVERITIES[mark.severity],
                code=str(mark.code),
                source="stipule",
                tags=[types.DiagnosticTag.Unnecessary] if mark.code == Code.UNUSED else None,
                related_information=self._origin(mark, snapshot),
            )
            for mark in marks
        ]
        uri, version = self._opened[file.name]
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )

    def _origin(
        self, mark: Mark, snapshot: Snapshot
    ) -> list[types.DiagnosticRelatedInformation] | None:
        if mark.origin is None:
            return None
        name, start, end = mark.origin
        places = [Place(file.source, start, end) for file in snapshot.readable([name])]
        locations = self.locations(snapshot, places)
        return [types.DiagnosticRelatedInformation(at, "It is here.") for at in locations]
