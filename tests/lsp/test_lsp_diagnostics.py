"""What the server marks as a file is typed."""

import pytest
from lsprotocol import types
from support import ROOT

from stipule.runtime.builtin import RULES_FOLDER

pytestmark = pytest.mark.asyncio(loop_scope="module")

SOUND = """terms promise = "guarantee"
mode m {
  error A {
    forbid promise
    passes "It ships."
    fails "We guarantee it."
  }
}
"""


async def test_a_sound_file_has_no_marks(editor):
    editor.type("a.stip", (ROOT / "examples" / "support.stip").read_text())
    assert list(await editor.diagnostics("a.stip")) == []


@pytest.mark.parametrize("name", ["sales-coach.stip", "packs/pii.stip", "common.stip"])
async def test_a_built_in_file_has_no_marks(editor, name):
    path = ROOT / RULES_FOLDER / name
    editor.type(path, path.read_text(encoding="utf-8"))
    assert await editor.marks(path) == []


async def test_syntax_errors_other_errors_warnings_and_examples_show_together(editor):
    editor.type(
        "a.stip",
        """terms cut = "a",
terms idle = "b"
mode m {
  error A {
    forbdi cut
  }
  error B {
    each sentence where
    require has promis
  }
  error C {
    forbid words > 9 and words < 2
  }
  error D {
    forbid /./
    passes "x"
  }
""",
    )
    assert await editor.marks("a.stip") == [
        ("syntax", ","),
        ("unused", "idle"),
        ("syntax", "forbdi"),
        ("syntax", "e"),
        ("unknown-name", "promis"),
        ("never-fires", "forbid words > 9 and words < 2"),
        ("slow-pattern", "/./"),
        ("failing-example", 'passes "x"'),
        ("syntax", "}"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('= "guarantee"', "="),
        ('terms promise = "guarantee"', "pattern promise = /guar"),
        ("forbid promise", "forb"),
        ("forbid promise", "forbid (promise or"),
        ("error A {", "use\n  error A {"),
        ("mode m {", "mode m extends {"),
    ],
)
async def test_one_syntax_error_causes_no_other_mark(editor, old, new):
    editor.type("a.stip", SOUND.replace(old, new) + "mode n { error B { forbid promise } }")
    assert [code for code, _ in await editor.marks("a.stip")] == ["syntax"]


async def test_a_failing_example_stays_marked_until_it_holds(editor):
    failing = SOUND.replace("We guarantee it.", "We hope so.")
    editor.type("a.stip", failing)
    [found] = await editor.diagnostics("a.stip")
    assert found.message == "A does not fire on this `fails` example (mode m)"
    editor.type("a.stip", f"# A new line.\n{failing}")
    assert await editor.marks("a.stip", 1) == [("failing-example", 'fails "We hope so."')]
    await editor.diagnostics("a.stip")
    editor.type("a.stip", failing.replace('"guarantee"', '"hope"'))
    assert await editor.marks("a.stip") == []


async def test_the_examples_of_a_group_run_without_a_mode(editor):
    editor.type("a.stip", 'rules g { error A { forbid "x" passes "y" passes "x" fails "x" } }')
    assert await editor.marks("a.stip") == [("failing-example", 'passes "x"')]


async def test_a_rule_without_examples_gets_a_hint(editor):
    editor.type("untitled:Untitled-1", "mode m { error A { forbid url } }")
    [found] = await editor.diagnostics("untitled:Untitled-1")
    assert (found.code, found.severity) == ("no-examples", types.DiagnosticSeverity.Hint)


async def test_a_pattern_that_hyperscan_refuses(editor):
    editor.type("a.stip", (ROOT / "tests/compiler/errors/refused.stip").read_text())
    assert "bad-pattern" in dict(await editor.marks("a.stip"))


async def test_a_mistake_in_a_placeholder_with_escapes_is_on_its_message(editor):
    message = r'"{count (\"a\" or nope)}"'
    editor.type("a.stip", f"mode m {{\n error A {{ forbid url message {message} }} }}")
    assert await editor.marks("a.stip") == [("unknown-name", message)]


async def test_an_importer_follows_the_unsaved_buffer_and_then_the_disk(editor):
    editor.save("lib/words.stip", 'terms promise = "guarantee"')
    editor.type("a.stip", SOUND.replace('terms promise = "guarantee"', 'import "lib/words.stip"'))
    assert await editor.marks("a.stip") == []
    editor.type("lib/words.stip", 'terms promise = "hope"')
    assert await editor.marks("a.stip") == [("failing-example", 'fails "We guarantee it."')]
    editor.type("lib/words.stip", "\nterms promise = guarantee")
    [found] = await editor.diagnostics("a.stip")
    assert editor.under(editor.uri("a.stip"), found.range) == '"lib/words.stip"'
    assert found.message.startswith("words.stip, line 2: unknown name `guarantee`")
    assert editor.places([found.related_information[0].location]) == [
        ("words.stip", 2, "guarantee")
    ]
    editor.close("lib/words.stip")
    assert await editor.marks("a.stip") == []
    assert list(editor.published[editor.uri("lib/words.stip")][-1].diagnostics) == []


async def test_a_file_that_appears_on_disk_is_noticed(editor):
    editor.type("a.stip", SOUND.replace('= "guarantee"', '= file "words.txt"'))
    assert await editor.marks("a.stip") == [("unreadable-file", '"words.txt"')]
    editor.save("words.txt", "guarantee\n")
    editor.published.clear()
    event = types.FileEvent(editor.uri("words.txt"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await editor.marks("a.stip") == []


async def test_a_name_that_only_an_importer_uses_is_not_unused(editor):
    editor.type("a.stip", f'terms shared = "x"\n{SOUND}')
    assert await editor.marks("a.stip") == [("unused", "shared")]
    editor.type("b.stip", 'import "a.stip" mode n { error B { forbid shared } }')
    assert await editor.marks("a.stip") == []
    editor.type("b.stip", 'import "a.stip" mode n { error B { forbid url } }')
    assert await editor.marks("a.stip") == [("unused", "shared")]


async def test_the_marks_after_fast_typing_are_those_of_the_last_text(editor):
    for end in range(0, len(SOUND), 3):
        editor.type("a.stip", SOUND[:end])
    editor.type("a.stip", SOUND.replace("It ships.", "A guarantee."))
    count = 1
    while not (marks := await editor.marks("a.stip", count)) or marks[0][0] != "failing-example":
        count += 1
    assert marks == [("failing-example", 'passes "A guarantee."')]
    assert editor.published[editor.uri("a.stip")][count - 1].version == editor.version
