import shutil

import pytest_asyncio
from editor import editing
from lsprotocol import types


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(tmp_path_factory):
    async with editing(tmp_path_factory.mktemp("our rules é")) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(running):
    """A module's tests share one server, and each leaves it with no files."""
    yield running
    for uri in list(running.texts):
        del running.texts[uri]
        closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        running.client.text_document_did_close(closed)
    # Once this is answered, all that was published for those files has arrived.
    running.save("last.stip", "")
    await running.outline("last.stip")
    shutil.rmtree(running.folder)
    running.folder.mkdir()
