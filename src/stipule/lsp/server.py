"""Serve the Language Server Protocol on standard input and output."""

import asyncio
import gc
import logging
import sys
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from stipule.grammar.recovery import starters
from stipule.lsp.connection import Connection, name_at
from stipule.lsp.requests import HANDLERS, Request
from stipule.runtime.errors import StipuleError

_WATCHED = "**/*.{stip,txt,csv,tsv,json}"
_OPTIONS = {types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(['"', "{", "/"])}
_SWITCH_SECONDS = 0.001


class _Refusal(JsonRpcException):
    """A request that cannot be met. The editor shows its message."""

    CODE = types.LSPErrorCodes.RequestFailed.value


def serve() -> bool:
    """Serve one editor. Tell whether it asked for a shutdown before it left."""
    logging.basicConfig(level=logging.ERROR, format="%(levelname)s: %(message)s")
    logging.getLogger().handlers[0].addFilter(_is_fault)
    # A request passes between threads several times, and would wait 5 ms for a check at each.
    sys.setswitchinterval(_SWITCH_SECONDS)
    starters()  # builds the parser, which the first request would wait for
    server, shutdowns = Connection(), []
    for method, handler in HANDLERS.items():
        server.feature(method, _OPTIONS.get(method))(_answering(server, handler))
    _follow_files(server)
    server.feature(types.SHUTDOWN)(lambda _: shutdowns.append(True))
    gc.freeze()  # a full collection would go through all that was imported
    server.start_io()
    return bool(shutdowns)


def _is_fault(record: logging.LogRecord) -> bool:
    """pygls logs each error response with a traceback, but a refusal is no fault."""
    return not (record.exc_info and isinstance(record.exc_info[1], _Refusal))


def _answering(
    server: Connection, handler: Callable[[Request, Any], object]
) -> Callable[[Any], object]:
    def answer(params: Any) -> object:
        try:
            return handler(Request.of(server, params), params)
        except StipuleError as error:
            raise _Refusal(str(error)) from None

    return answer


def _follow_files(server: Connection) -> None:
    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def read_folders(_: object) -> None:
        uris = [folder.uri for folder in server.workspace.folders.values()]
        paths = (to_fs_path(uri) for uri in uris or [server.workspace.root_uri] if uri)
        server.files.folders = [path for path in paths if path]

    @server.feature(types.INITIALIZED)
    def start(_: types.InitializedParams) -> None:
        read_folders(None)
        server.publishing = asyncio.create_task(server.publisher.run())
        if server.client_has("workspace.did_change_watched_files.dynamic_registration"):
            options = types.DidChangeWatchedFilesRegistrationOptions(
                [types.FileSystemWatcher(_WATCHED)]
            )
            watching = types.Registration(
                "files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options
            )
            server.client_register_capability(types.RegistrationParams([watching]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def update(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        server.update(uri, version, server.workspace.get_text_document(uri).source)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def close(params: types.DidCloseTextDocumentParams) -> None:
        server.close(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def save(params: types.DidSaveTextDocumentParams) -> None:
        # With a client that watches no files, this is how a changed list of terms is noticed.
        server.publisher.changed(name_at(params.text_document.uri))

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def reread(params: types.DidChangeWatchedFilesParams) -> None:
        for name in {
            name_at(change.uri) for change in params.changes
        } - server.files.buffers.keys():
            server.publisher.changed(name)
