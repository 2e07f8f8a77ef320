"""An editor for the tests: pytest-lsp's client, talking to `stipule lsp` in a process."""

import asyncio
import re
import sys
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.protocol import default_converter
from pygls.uris import to_fs_path
from pytest_lsp import LanguageClient, client_capabilities

COMMAND = (sys.executable, "-m", "stipule.cli", "lsp", "--stdio")
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
PATIENCE = 60


@asynccontextmanager
async def editing(folder, encoding="utf-16", capabilities=None):
    editor = Editor(folder, encoding)
    capabilities = capabilities or client_capabilities("neovim")
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await editor.client.start_io(*COMMAND)
    folders = [types.WorkspaceFolder(folder.as_uri(), "rules")]
    await editor.client.initialize_session(
        types.InitializeParams(capabilities, workspace_folders=folders)
    )
    try:
        yield editor
    finally:
        await editor.client.shutdown_session()
        await editor.client.stop()


class Editor:
    """Files are named from `folder`. In a `where`, `|` is the cursor in a piece of the text."""

    def __init__(self, folder, encoding):
        self.folder, self.codec = folder, CODECS[encoding]
        self.texts, self.version, self.registered = {}, 0, []
        self.published, self.news = defaultdict(list), asyncio.Event()
        self.client = LanguageClient(converter_factory=default_converter)

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def keep(params):
            self.published[params.uri].append(params)
            self.news.set()

        @self.client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registered += [each.method for each in params.registrations]

    def uri(self, name):
        return name if str(name).startswith("untitled:") else (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def save(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def type(self, name, text):
        """Open a buffer with this text, or change it."""
        uri, self.version = self.uri(name), self.version + 1
        self.published.clear()
        if uri in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(uri, "stipule", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text

    def close(self, name):
        self.published.clear()
        del self.texts[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    async def diagnostics(self, name, count=2):
        """Wait for a publication since the last change. The second has the slow checks too."""
        async with asyncio.timeout(PATIENCE):
            while len(self.published[self.uri(name)]) < count:
                self.news.clear()
                await self.news.wait()
        return self.published[self.uri(name)][count - 1].diagnostics

    async def marks(self, name, count=2):
        """List the errors and warnings, each as its code and the text that it underlines."""
        found = await self.diagnostics(name, count)
        shown = (each for each in found if each.severity != types.DiagnosticSeverity.Hint)
        return [(each.code, self.under(self.uri(name), each.range)) for each in shown]

    def text_of(self, uri):
        if uri in self.texts:
            return self.texts[uri]
        return Path(to_fs_path(uri)).read_bytes().decode("utf-8-sig")

    def offset(self, text, position):
        starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
        (codec, size), start = self.codec, starts[position.line]
        return start + len(text[start:].encode(codec)[: position.character * size].decode(codec))

    def under(self, uri, stretch):
        text = self.text_of(uri)
        return text[self.offset(text, stretch.start) : self.offset(text, stretch.end)]

    def edited(self, uri, edits):
        text = self.text_of(uri)
        spans = [
            (self.offset(text, e.range.start), self.offset(text, e.range.end), e) for e in edits
        ]
        for start, end, edit in sorted(spans, key=lambda span: span[:2], reverse=True):
            text = text[:start] + edit.new_text + text[end:]
        return text

    def at(self, name, where):
        text, (codec, size) = self.text_of(self.uri(name)), self.codec
        lines = re.split(
            r"\r\n|\r|\n", text[: text.index(where.replace("|", "")) + where.index("|")]
        )
        position = types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)
        return {"text_document": self.document(name), "position": position}

    def places(self, locations):
        """Give each location as its file's name, its line and its text."""
        return sorted(
            (Path(to_fs_path(at.uri)).name, at.range.start.line + 1, self.under(at.uri, at.range))
            for at in locations or ()
        )

    async def hover(self, name, where):
        found = await self.client.text_document_hover_async(
            types.HoverParams(**self.at(name, where))
        )
        return found and found.contents.value

    async def definition(self, name, where):
        params = types.DefinitionParams(**self.at(name, where))
        return self.places(await self.client.text_document_definition_async(params))

    async def references(self, name, where, declaration=True):
        params = types.ReferenceParams(types.ReferenceContext(declaration), **self.at(name, where))
        return self.places(await self.client.text_document_references_async(params))

    async def rename(self, name, where, new):
        """Give the new text of each file that changes."""
        params = types.RenameParams(**self.at(name, where), new_name=new)
        changes = (await self.client.text_document_rename_async(params)).changes
        return {Path(to_fs_path(uri)).name: self.edited(uri, changes[uri]) for uri in changes}

    async def completions(self, name, where):
        params = types.CompletionParams(**self.at(name, where))
        return (await self.client.text_document_completion_async(params)).items

    async def outline(self, name):
        params = types.DocumentSymbolParams(self.document(name))
        return await self.client.text_document_document_symbol_async(params)

    async def formatted(self, name):
        params = types.DocumentFormattingParams(
            self.document(name), types.FormattingOptions(4, True)
        )
        return self.edited(self.uri(name), await self.client.text_document_formatting_async(params))
