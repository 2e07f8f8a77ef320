"""Time the language server as an editor sees it, over its pipes, on the largest built-in files.

Each round types into the file and asks at once, so an answer includes parsing the new text, and
competes with the checks that the keystroke began. Marks are timed from the keystroke.
"""

import argparse
import asyncio
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pytest_lsp import client_capabilities

from stipule.lsp.mentions import mentions_in
from stipule.lsp.workspace import File
from stipule.runtime.builtin import RULES_FOLDER

FILES = [
    "sales-coach.stip",
    "clinical/inflections.stip",
    "packs/promotion.stip",
    "grounding/reading.stip",
]


def requests_on(client, uri, text):
    """Put the cursor on the last use of the name that the file uses most."""
    mentions = [each for each in mentions_in(File(uri, text)) if each.kind == "name"]
    declared = [each.name for each in mentions if each.declares]
    uses = max(([each for each in mentions if each.name == name] for name in declared), key=len)
    before = text[: uses[-1].place.start + 1].split("\n")
    document = types.TextDocumentIdentifier(uri)
    at = {"text_document": document, "position": types.Position(len(before) - 1, len(before[-1]))}
    layout = types.DocumentFormattingParams(document, types.FormattingOptions(2, True))
    return {
        "hover": (client.text_document_hover_async, types.HoverParams(**at)),
        "definition": (client.text_document_definition_async, types.DefinitionParams(**at)),
        "references": (
            client.text_document_references_async,
            types.ReferenceParams(types.ReferenceContext(True), **at),
        ),
        "rename": (client.text_document_rename_async, types.RenameParams(**at, new_name="fresh")),
        "completion": (client.text_document_completion_async, types.CompletionParams(**at)),
        "outline": (
            client.text_document_document_symbol_async,
            types.DocumentSymbolParams(document),
        ),
        "formatting": (client.text_document_formatting_async, layout),
    }


async def measure(folder, name, rounds):
    client, published = LanguageClient("bench", "1"), asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
        lambda params: published.put_nowait(params)
    )
    await client.start_io(sys.executable, "-m", "stipule.cli", "lsp")
    capabilities = client_capabilities("neovim")
    capabilities.general = None
    await client.initialize_async(types.InitializeParams(capabilities, root_uri=folder.as_uri()))
    client.initialized(types.InitializedParams())
    uri, text = (folder / name).as_uri(), (folder / name).read_text(encoding="utf-8")
    times, version = defaultdict(list), 0

    def keystroke():
        nonlocal version
        version += 1
        change = types.TextDocumentContentChangeWholeDocument(f"{text}#   {version}\n\n")
        document = types.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return time.perf_counter()

    async def marks(label, since):
        while (params := await published.get()).version != version:
            pass
        assert not [found for found in params.diagnostics if found.severity == 1], params
        times[label].append(time.perf_counter() - since)

    start = time.perf_counter()
    item = types.TextDocumentItem(uri, "stipule", version, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await marks("marks on opening", start)
    await marks("examples on opening", start)
    for _ in range(rounds):
        for label, (ask, params) in requests_on(client, uri, text).items():
            start = keystroke()
            answer = await ask(params)
            times[label].append(time.perf_counter() - start)
            assert answer, label
            await marks("marks, with a request", start)
        start = keystroke()
        await marks("marks", start)
        await marks("examples", start)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=FILES, help="paths within rules/")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    # A copy is the workspace, since a built-in name cannot be renamed.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(RULES_FOLDER, Path(scratch, "rules")))
        for path in folder.rglob("*.stip"):
            top = "../" * len(path.relative_to(folder).parent.parts)
            own = re.sub(
                r'^import builtin "(\w+)"',
                rf'import "{top}\1.stip"',
                path.read_text("utf-8"),
                flags=re.M,
            )
            path.write_text(own, "utf-8")
        for name in options.files:
            print(f"{name}, {(folder / name).stat().st_size:,} bytes: median and worst, in ms")
            for label, taken in asyncio.run(measure(folder, name, options.rounds)).items():
                print(f"  {label:22} {statistics.median(taken) * 1e3:6.0f} {max(taken) * 1e3:6.0f}")


if __name__ == "__main__":
    main()
