"""The view of a contract: findings, fixes, and an agent's values, calls and input."""

import re

import pytest
from playground_steps import (
    FINDINGS,
    MARKS,
    PHONE,
    WIDE,
    copied,
    editor,
    expect,
    expect_problem,
    expect_text,
    expect_verdict,
    paste,
    settle,
    write_reply,
    write_rules,
)
from support import SALES_REPLY

SCRIPT = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
CARD = "4111 1111 1111 1111"


def test_the_first_screen_shows_an_example_at_work_and_says_what_a_mode_is(page):
    for shown in (page.get_by_text("is one contract"), page.locator(MARKS).first):
        expect(shown).to_be_in_viewport()
    expect(page.locator(FINDINGS).first).to_contain_text("RP_THIRD_PERSON")
    expect_verdict(page, "3 errors, 1 warning")


def test_findings_are_marked_as_you_type(page):
    write_reply(page, "I like 📦📦 Brand®. ")
    expect_verdict(page, "Valid")
    page.keyboard.type("I say this rep is late.")
    expect(page.locator(f"{MARKS}.error")).to_have_text(["this rep"])


def test_the_fix_can_be_copied_and_applied(page):
    page.select_option("#mode", "sales-coach")
    whole = SALES_REPLY.replace("Challenge: ", "Challenge: 📦 ")
    write_reply(page, whole.replace("\n\nImpact", "\nImpact"))
    expect(page.locator(".diff ins")).to_have_count(1)
    assert page.locator(".diff").text_content() == whole
    assert copied(page, "Copy fixed text") == whole
    page.get_by_role("button", name="Apply").click()
    expect_verdict(page, "Valid")
    expect_text(page, "contract-text", whole)


def test_copying_works_without_the_clipboard_api(page):
    write_reply(page, "I agree.")
    page.evaluate("() => { navigator.clipboard.writeText = undefined }")
    page.keyboard.type(" Go on.")
    settle(page)
    assert copied(page, "Copy text") == "I agree. Go on."


def test_ticking_and_unticking_own_rules_keeps_each_mode(page):
    page.select_option("#mode", "product-knowledge")
    write_reply(page, "My own words.")
    write_rules(page, "mode first {}\nmode second {}")
    page.select_option("#mode", "second")
    for is_own, mode in ((False, "product-knowledge"), (True, "second")):
        page.set_checked("#own-rules", is_own)
        settle(page)
        expect(page.locator("#mode")).to_have_value(mode)
        expect_text(page, "contract-text", "My own words.")


@pytest.mark.parametrize("width", [WIDE, PHONE])
def test_choosing_a_finding_in_a_long_reply_brings_it_into_view(visit, gateway, width):
    page, filler = visit(gateway, width), "I have seen 📦 many patients today.\n\n" * 200
    write_reply(page, f"I say this rep is late.\n\n{filler}The doctor sighs.\n\n{filler}")
    for code, text in (("THIRD_PERSON", "The doctor sighs."), ("EVALUATION_LANGUAGE", "this rep")):
        finding = page.locator(FINDINGS, has_text=code).last
        finding.click()
        expect(page.locator(f"{MARKS}.chosen")).to_have_text(text)
        expect(page.locator(f"{MARKS}.chosen")).to_be_in_viewport(ratio=1)
        # On a phone the list may be out of sight, so the message stands under the text too.
        expect(page.locator("#contract-note", has_text=code)).to_be_in_viewport()
        if width == WIDE:
            expect(finding).to_be_in_viewport()


@pytest.mark.parametrize("ending", ["", " 😀", " 👩‍👩‍👧 𝒜\n", "\u00a0"])
def test_a_finding_on_the_whole_reply_colours_none_of_it(page, ending):
    write_rules(page, 'mode m { error WHOLE { require has "thanks" } error WORD { forbid "bad" } }')
    write_reply(page, f"A bad day. It rained.{ending}")
    expect(page.locator(FINDINGS, has_text="WHOLE").first).to_contain_text("whole text")
    expect(page.locator(MARKS)).to_have_text(["bad"])


def test_a_count_of_one_is_singular(page):
    rules = 'error E { forbid "bad" fix mask } warning W { forbid "day" } error F { forbid "A" }'
    write_rules(page, f"mode m {{ {rules} }}")
    write_reply(page, "A bad day.")
    expect(
        page.get_by_text("After 1 edit, the model would be asked again, for 1 error.")
    ).to_be_visible()
    write_rules(page, 'mode m { error E { forbid "bad" } }')
    expect_verdict(page, "1 error")
    expect(page.locator("#rule-count")).to_have_text("What is checked: 1 rule")
    page.uncheck("#own-rules")
    page.select_option("#mode", "sales-coach")
    write_reply(
        page, "Challenge: Cost\n\nRep Approach:\n- Ask\n\nImpact: Trust\n\nSuggested Phrasing: Hi"
    )
    expect(page.locator(FINDINGS, has_text="a word count of 1,")).to_have_count(4)
    assert not re.search(r"\b1 (word|bullet|sentence|error|edit)s", page.inner_text("main"))


def test_findings_that_the_list_leaves_out_are_counted(page):
    write_rules(page, 'mode m { error E { forbid "bad" } }')
    write_reply(page, "bad " * 101)
    expect_verdict(page, "101 errors")
    expect(page.get_by_text("The list leaves out 1 more finding.")).to_be_visible()


def test_a_missing_value_is_said_at_its_field_and_gives_no_verdict(visit, bank):
    page = visit(bank)
    expect(page.locator(FINDINGS)).to_contain_text("OWN_ACCOUNT")
    account = page.get_by_label("account", exact=True)
    account.fill("")
    expect_problem(account, "The rules need a value for account.")
    expect_verdict(page, "Not checked")
    page.get_by_label("How account is given").select_option("none")
    expect_verdict(page, "Valid")
    account.fill("111\n5501 2345")
    expect_verdict(page, "1 error")


def test_the_operators_values_apply_and_are_not_shown(visit, bank):
    page = visit(bank)
    expect(page.locator("#givens")).to_contain_text("rates is set by the gateway")
    assert "6.125" not in page.content()
    write_reply(page, "It pays 6.125%, or 9%.")
    expect(page.locator(MARKS)).to_have_text(["9%"])


def test_tool_calls_are_judged_and_mended(visit, bank):
    page = visit(bank)
    page.select_option("#contract-example", "REFUND_LIMIT")
    page.locator(FINDINGS, has_text="refund.amount").click()
    expect(page.locator("#calls .chosen")).to_be_in_viewport()
    arguments = page.get_by_label("Call 1: arguments")
    arguments.fill('{"amount": ')
    expect(arguments).to_have_accessible_description(re.compile("This is not JSON"))
    settle(page)
    expect(page.locator(FINDINGS, has_text="REFUND_SHAPE")).to_be_visible()
    arguments.fill(f'{{"amount": 5, "currency": "USD", "note": "{CARD}"}}')
    page.get_by_role("button", name="Apply").click()
    expect(arguments).to_have_value(re.compile(r'"note": "\[card\]"'))
    page.get_by_label("Call 1: tool").fill("")
    expect_problem(page.get_by_label("Call 1: tool"), "A call needs the name of its tool.")
    page.get_by_label("Remove call 1").click()
    expect(arguments).to_have_count(0)
    page.click("#contract-undo")
    expect(arguments).to_have_value(re.compile("USD"))


def test_input_meets_only_the_rules_for_input(visit, bank):
    page = visit(bank)
    write_reply(page, f"Chase has my card {CARD}.")
    expect(page.locator(MARKS)).to_have_text(["Chase", CARD])
    page.select_option("#role", "user")
    expect(page.locator(MARKS)).to_have_text([CARD])
    expect(page.locator("#calls-panel")).to_be_hidden()


def test_the_phase_and_the_finish_reason_count(page):
    write_reply(page, "It is late. It is cold. It is dark.")
    expect(page.locator(f"{FINDINGS}.error")).to_contain_text("RP_NO_FIRST_PERSON")
    page.click("#contract-options summary")
    page.select_option("#phase", "1")
    expect_verdict(page, "Valid, 1 warning")
    page.fill("#finish-reason", "length")
    expect(page.locator(FINDINGS, has_text="TRUNCATED")).to_be_visible()


def test_markup_in_a_reply_a_rule_or_a_message_stays_text(visit, gateway):
    # Without the page's own policy, which would hide a script that got into the document.
    page = visit(gateway, bypass_csp=True)
    rule = f'error E {{ forbid "bad" message "{SCRIPT}" fix mask with "{SCRIPT}" }}'
    write_rules(page, f"## {SCRIPT}\nmode m {{\n## {SCRIPT}\n{rule} }}")
    write_reply(page, f"A bad day. {SCRIPT}")
    for place in (".diff ins", FINDINGS, "#mode-doc", "#rule-list", "#contract-text", "#rules"):
        expect(page.locator(place)).to_contain_text(SCRIPT)
    assert page.locator("body script, body img[src]").count() == 0
    write_rules(page, f'import builtin "{SCRIPT}"')
    expect(page.locator("#diagnostics")).to_contain_text(SCRIPT)
    assert page.locator("body script, body img[src]").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_late_answer_is_neither_shown_nor_applied(page):
    held = []
    page.route("**/playground/reply", lambda route: held.append(route), times=1)
    with page.expect_request("**/playground/reply") as first:
        editor(page, "contract-text").press("End")
        page.keyboard.insert_text(" Edited.")
    page.get_by_role("button", name="Apply").click()
    expect(editor(page, "contract-text")).to_contain_text("<coach>")
    with page.expect_event("requestfailed") as dropped:
        paste(page, "contract-text", "I agree.")
    assert (dropped.value, len(held)) == (first.value, 1)
    held[0].continue_()
    expect_verdict(page, "Valid")
