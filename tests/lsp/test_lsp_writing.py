"""Completion, the outline and formatting."""

import pytest

pytestmark = pytest.mark.asyncio(loop_scope="module")

START = """import builtin "pii"
## Words that commit us.
terms promise = "guarantee"
mode elsewhere { terms private = "x" }
mode m {
  given account
  error FIRST { forbid promise }
"""


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ("|", "error use terms", "forbid promise import"),
        ("err|\n}", "error", "forbid"),
        ("}\n|", "mode import", "error"),
        ("error |", "", "promise FIRST"),
        ("error A {\n|\n}\n}", "each forbid passes", "error promise"),
        ("error A {\nforbid |\n}\n}", "promise account card sentence has", "private error"),
        ("error A {\nforbid pro|", "promise", "private"),
        ("error A {\nforbid promise |", "outside or message", "promise"),
        ("error A {\nforbid ?\nrequire is |", "json question", "forbid"),
        ("error A {\nforbid url\nunless |", "FIRST", "promise"),
        ("error A {\nforbid url\nfix |", "mask remove", "promise"),
        ('error A {\nfails "x" with |', "account finish_reason", "promise"),
        ('error A {\nmessage "Saw {|}"', "match words promise", "forbid"),
        ('error A {\nmessage "Saw {count pro|', "promise", "forbid"),
        ('error A {\nmessage "Saw |"', "", "match promise forbid"),
        ("use mask_pii, |\n}", "mask_pii", "promise"),
        ("use mask_pii\nset |", "PII_CARD FIRST", "promise"),
        ("set FIRST to |", "off warning", "promise"),
        ("input {\nerror A { forbid |", "account", "private"),
        ("}\nmode n extends |", "m sales-coach", "promise n"),
        ('}\nimport builtin "|"', "pii secrets common", "mode"),
        ('}\nimport "|', "lib", "a.stip"),
        ('}\nimport "lib/|"', "base.stip", "words.txt"),
        ('terms t = file "lib/w|"', "words.txt", "base.stip"),
        ("# pro|", "", "promise error"),
    ],
)
async def test_completion(editor, typed, offered, not_offered):
    for name in ("a.stip", "lib/base.stip", "lib/words.txt"):
        editor.save(name, "")
    editor.type("a.stip", START + typed.replace("|", ""))
    labels = {item.label for item in await editor.completions("a.stip", START + typed)}
    assert labels >= set(offered.split())
    assert not labels & set(not_offered.split())


async def test_a_completion_has_its_doc_and_replaces_the_whole_word(editor):
    text = '## Of no risk.\nterms risk-free = "x"\nlet a = risk-f'
    editor.type("a.stip", text)
    [item] = [i for i in await editor.completions("a.stip", "= risk-f|") if i.label == "risk-free"]
    assert item.documentation.value == "Of no risk."
    assert editor.edited(editor.uri("a.stip"), [item.text_edit]) == f"{text}ree"


async def test_an_empty_file_offers_what_starts_one(editor):
    editor.type("a.stip", "")
    assert {"import", "mode"} <= {item.label for item in await editor.completions("a.stip", "|")}


async def test_the_outline_of_a_file_that_does_not_parse(editor):
    editor.type("a.stip", f"{START}  warning B {{\n forbid (\n input {{ error {{")

    def names(symbols):
        return [
            [each.name, *names(each.children)] if each.children else each.name for each in symbols
        ]

    assert names(await editor.outline("a.stip")) == [
        "promise",
        ["elsewhere", "private"],
        ["m", "account", "FIRST", "B", ["input", "(no name)"]],
    ]


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_formatting_keeps_the_line_ends_and_the_byte_order_mark(editor, mark, line_end):
    messy = 'terms  t="😀"\n\nmode m {\nerror A { forbid t } # why\n}'
    neat = 'terms t = "😀"\n\nmode m {\n  error A {\n    forbid t\n  }  # why\n}\n'
    editor.type("a.stip", mark + messy.replace("\n", line_end))
    assert await editor.formatted("a.stip") == mark + neat.replace("\n", line_end)


async def test_formatting_leaves_a_file_that_does_not_parse(editor):
    editor.type("a.stip", "mode   m {")
    assert await editor.formatted("a.stip") == "mode   m {"
