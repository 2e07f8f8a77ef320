"""The rule editor."""

from playground_steps import FINDINGS, editor, expect, expect_text, paste, settle, write_rules

SUGGESTED = ".cm-tooltip-autocomplete .cm-completionLabel"


def test_the_starter_rules_come_with_their_example(page):
    page.check("#own-rules")
    codes = ["UNBACKED_PROMISE", "UNKNOWN_PRICE", "PII_CARD", "REFUND_LIMIT"]
    expect(page.locator(f"{FINDINGS} b")).to_have_text(codes)


def test_lines_have_numbers_and_words_have_colours(page):
    write_rules(page, '# "a"\nlet x = /#"/ in sentence\nterms t = """a\n# b""", "c # d"')
    expect(page.locator(".cm-lineNumbers .cm-gutterElement:visible")).to_have_text(list("1234"))
    for kind, texts in {
        "comment": ['# "a"'],
        "keyword": ["let", "in", "terms"],
        "typeName": ["x", "t"],
        "string2": ['/#"/'],
        "atom": ["sentence"],
        "string": ['"""a', '# b"""', '"c # d"'],
    }.items():
        expect(page.locator(f".tok-{kind}")).to_have_text(texts)


def test_the_compilers_errors_show_in_place_after_an_emoji(page):
    write_rules(page, 'terms ticket = "a"\nmode m { error E { forbid "😀😀" or tickit } }')
    expect(page.locator(".cm-lintRange-error")).to_have_text(["tickit"])
    expect(page.locator(FINDINGS)).to_have_count(0)
    page.locator("#diagnostics button", has_text="did you mean ticket").click()
    page.keyboard.press("Control+Delete")
    page.keyboard.insert_text("ticket")
    expect(page.locator("#diagnostics li, .cm-lintRange-error")).to_have_count(0)


def test_a_mistake_at_the_end_or_with_no_place_is_listed(page):
    for source, said in (("mode m {\n", "Line "), ("", "no mode is declared")):
        write_rules(page, source)
        expect(page.locator("#diagnostics")).to_contain_text(said)


def test_completion_knows_the_grammar_the_file_and_its_imports(page):
    page.check("#own-rules")
    head = 'import builtin "pii"\n## Big words.\nterms boasts = "best"\nmode m {\n'
    for before, typed, wanted in (
        ("error E { ", "forb", "forbid"),
        ("error E { forbid ", "boa", "boasts"),
        ("error E { forbid ", "iba", "iban"),
        ("error E { each ", "parag", "paragraph"),
        ("error E { fix ", "new_p", "new_paragraph"),
        ("use ", "ma", "mask_pii"),
        ("set ", "PII_CA", "PII_CARD"),
        ("}\nmode n extends ", "rol", "role-play"),
        ('}\nimport builtin "', "sec", "secrets"),
    ):
        paste(page, "rules", head + before)
        page.keyboard.type(typed)
        expect(page.locator(SUGGESTED).first).to_have_text(wanted)
        expect(page.locator(".cm-tooltip-autocomplete-disabled")).to_have_count(0)
        page.keyboard.press("Enter")
        expect_text(page, "rules", head + before + wanted)


def test_a_pack_that_is_not_imported_is_not_suggested(page):
    write_rules(page, 'import builtin "secrets"\n## Ours.\nrules own {}\nmode m { use ')
    page.keyboard.press("Control+Space")
    expect(page.locator(SUGGESTED)).to_have_text(["own", "mask_secrets"])
    expect(page.locator(".cm-completionInfo")).to_have_text("Ours.")


def test_rules_can_be_downloaded_and_opened_and_none_are_lost(page, tmp_path):
    mine = "# 📦 é\nmode mine {}"
    write_rules(page, mine)
    with page.expect_download() as download:
        page.click("#download-rules")
    assert download.value.suggested_filename == "rules.stip"
    assert download.value.path().read_text(encoding="utf-8") == mine

    (file := tmp_path / "theirs.stip").write_bytes(b"\xff\xfe\x00")
    page.set_input_files("#rules-file", file)
    expect(page.locator("#rules-problem")).to_contain_text("theirs.stip can't be read")
    file.write_bytes(b"\xef\xbb\xbfmode theirs {\r\n}")
    page.set_input_files("#rules-file", file)
    expect(page.locator("#mode")).to_have_value("theirs")
    page.click("#reset-rules")
    page.reload()
    page.click("#restore-rules")
    expect_text(page, "rules", "mode theirs {\n}")
    page.click("#restore-rules")
    expect_text(page, "rules", mine)
    page.click("#reset-rules")
    expect(editor(page, "rules")).to_contain_text("mode support")
    page.click("#restore-rules")
    settle(page)
    expect(page.locator("#mode")).to_have_value("mine")
