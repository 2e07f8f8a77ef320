"""The server's process, and what it agrees on with its client."""

import re
import subprocess
import sys

import psutil
import pytest
from editor import COMMAND, editing
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities
from support import ROOT

from stipule.compiler.analysis.lower import BUILT_IN
from stipule.grammar.diagnostics import Code
from stipule.grammar.words import keywords, words_in
from stipule.lsp.checks import check
from stipule.lsp.completion import complete
from stipule.lsp.hover import glossary, hover
from stipule.lsp.workspace import File, Snapshot, Workspace

ODD = (
    '\ufeffterms t = "😀é" let a = t # \u2028\x0c\r\n'
    'mode m { error A { forbid "👩‍⚕️" or a or nope } error B { forbid "😀 x" passes "😀 x" } }\r'
)
EVERY_OPERATION = ROOT / "tests" / "fuzz" / "every_operation.stip"


@pytest.mark.asyncio
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-32"])
async def test_positions_are_in_the_units_of_the_client(tmp_path, encoding):
    async with editing(tmp_path, encoding) as editor:
        editor.save("closed.stip", '\ufeffimport "a.stip" let b = "😀" or t')
        editor.type("a.stip", ODD)
        marks = [("unknown-name", "nope"), ("failing-example", 'passes "😀 x"')]
        assert await editor.marks("a.stip") == marks
        assert await editor.definition("a.stip", "or |a or") == [("a.stip", 1, "a")]
        assert await editor.rename("a.stip", "a = |t", "u") == {
            "a.stip": ODD.replace(" t ", " u "),
            "closed.stip": 'import "a.stip" let b = "😀" or u',
        }


@pytest.mark.asyncio
async def test_a_client_with_no_capabilities_gets_plain_answers(tmp_path, capfd):
    async with editing(tmp_path, capabilities=types.ClientCapabilities()) as editor:
        editor.type("a.stip", "## Doc.\nmode m { error A { forbid url } }")
        assert await editor.hover("a.stip", "mode |m") == "mode m\n\nDoc."
        outline = await editor.outline("a.stip")
        assert [(each.name, each.container_name) for each in outline] == [("m", None), ("A", "m")]
        with pytest.raises(JsonRpcException, match=r"cannot read .*absent\.stip"):
            await editor.outline("absent.stip")
        assert editor.registered == []
    assert capfd.readouterr().err == ""


@pytest.mark.asyncio
async def test_the_worker_is_replaced_if_it_dies_and_ends_with_the_server(tmp_path):
    failing = 'mode m { error A { forbid "x" passes "x" } }'
    before = set(psutil.Process().children())
    async with editing(tmp_path, capabilities=client_capabilities("visual-studio-code")) as editor:
        editor.type("a.stip", failing)
        await editor.diagnostics("a.stip")
        assert editor.registered == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]
        [server] = set(psutil.Process().children()) - before
        server.children()[0].kill()
        editor.type("a.stip", failing.replace("x", "y"))
        assert await editor.marks("a.stip") == [("failing-example", 'passes "y"')]
        [worker] = server.children()
    assert psutil.wait_procs([server, worker], timeout=30)[1] == []


def test_the_server_ends_quietly_with_its_input():
    done = subprocess.run(COMMAND, input=b"", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")


def test_without_the_extra_the_command_says_what_to_install():
    script = "import sys; sys.modules['pygls'] = None; from stipule.cli import main; main(['lsp'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: `stipule lsp` needs the extra `lsp`")


def test_each_built_in_name_and_each_code_is_explained():
    assert glossary()["names"].keys() == BUILT_IN.keys()
    assert glossary()["keywords"].keys() <= {*keywords()}
    page = (ROOT / "docs" / "editors.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE) == list(Code)


@given(st.data())
def test_any_half_typed_file_gets_answers(data):
    text, workspace = EVERY_OPERATION.read_text(encoding="utf-8"), Workspace()
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.sampled_from(words_in(text, 0, len(text)))).start
        typed = data.draw(st.sampled_from([*keywords(), "", '"', "/", "\n"]))
        text = f"{text[:start]}{typed} {text[start + data.draw(st.integers(0, 60)) :]}"
    file = workspace.buffers[str(EVERY_OPERATION)] = File(str(EVERY_OPERATION), text)
    snapshot, cursor = Snapshot(workspace), start + len(typed)
    marks = check(snapshot, file)
    assert all(0 <= mark.start <= mark.end <= len(text) for mark in marks)
    assert sum(mark.code in ("syntax", "bad-escape") for mark in marks) >= len(file.parsed.errors)
    assert complete(snapshot, file, cursor)[0] <= cursor
    found = hover(snapshot, file, cursor)
    assert found is None or found[0].start <= cursor <= found[0].end
