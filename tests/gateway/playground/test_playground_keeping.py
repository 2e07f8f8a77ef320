"""No work is lost, and what is sensitive is kept no longer than it must be."""

import pytest
from gateway_process import Gateway
from playground_steps import (
    FINDINGS,
    editor,
    expect,
    expect_text,
    expect_verdict,
    open_view,
    paste,
    settle,
    write_reply,
    write_rules,
)

RULES = "mode mine {\n  given code\n  error NO_CODE { forbid code }\n}"
REPLY = "My code is 📦 secret-77."
STORED = "JSON.stringify([localStorage, sessionStorage])"


@pytest.fixture
def worked(page):
    open_view(page, "clinical")
    page.fill("#medications", "secret-drug")
    open_view(page, "contract")
    write_reply(page, REPLY)
    write_rules(page, RULES)
    page.get_by_label("code", exact=True).fill("secret-77")
    return page


def test_a_reload_or_going_back_loses_nothing(worked, gateway):
    for leave in (worked.reload, lambda: (worked.goto(f"{gateway.url}/healthz"), worked.go_back())):
        leave()
        expect_text(worked, "rules", RULES)
        expect_text(worked, "contract-text", REPLY)
        expect(worked.locator(FINDINGS)).to_contain_text("NO_CODE")
    open_view(worked, "clinical")
    worked.reload()
    expect(worked.locator("#medications")).to_be_visible()
    expect(worked.locator("#medications")).to_have_value("secret-drug")


def test_only_the_rules_outlast_the_tab_and_tabs_keep_their_own(worked, gateway):
    other = worked.context.new_page()
    other.goto(gateway.url)
    other.check("#own-rules")
    expect_text(other, "rules", RULES)
    assert "secret" not in other.evaluate(STORED)
    write_rules(other, "mode other {}")
    worked.reload()
    expect_text(worked, "rules", RULES)


@pytest.mark.parametrize("label", ["Clear all but my rules", "Clear everything"])
def test_clearing(worked, label):
    worked.click("#open-data")
    with worked.expect_navigation():
        worked.get_by_role("button", name=label).click()
    expect_verdict(worked, "3 errors, 1 warning")
    stored = worked.evaluate(STORED)
    assert ("secret" in stored, "NO_CODE" in stored) == (False, "rules" in label)


def test_examples_can_be_undone_even_after_a_reload(page):
    write_reply(page, REPLY)
    for code in ("RP_THIRD_PERSON", "RP_HAS_COACH_BLOCK"):
        page.select_option("#contract-example", code)
        settle(page)
        expect(page.locator(FINDINGS, has_text=code)).to_be_visible()
    page.reload()
    page.click("#contract-undo")
    expect_text(page, "contract-text", REPLY)


def test_apply_can_be_undone_and_what_was_typed_since_comes_back(page):
    broken = "I agree. <coach>{}</coach>"
    write_reply(page, broken)
    page.get_by_role("button", name="Apply").click()
    expect_text(page, "contract-text", "I agree.")
    editor(page, "contract-text").press("Control+z")
    expect_text(page, "contract-text", broken)
    write_reply(page, "Typed since.")
    page.click("#contract-undo")
    expect_text(page, "contract-text", broken)
    page.click("#contract-redo")
    expect_text(page, "contract-text", "Typed since.")


def test_a_browser_that_keeps_nothing_says_so_and_asks_before_leaving(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    write_reply(page, "I agree.")
    expect_verdict(page, "Valid")
    expect(page.locator("#unsaved")).to_contain_text("can't keep your work")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


def test_a_locked_gateway_asks_for_its_key_and_never_stores_it(visit):
    with Gateway("--no-edit-rules", STIPULE_API_KEY="open-sesame") as gateway:
        page = visit(gateway)
        expect(page.locator("#key")).to_be_focused()
        for key, said in (("wrong", "not the gateway's key"), ("ключ", "can't be sent")):
            page.keyboard.insert_text(key)
            page.keyboard.press("Enter")
            expect(page.locator("#key-problem")).to_contain_text(said)
        page.fill("#key", "open-sesame")
        page.keyboard.press("Enter")
        expect_verdict(page, "3 errors, 1 warning")
        expect(page.locator("#unlock")).to_be_hidden()
        expect(page.locator("#own-rules")).to_be_disabled()
        expect(page.locator("#editing-off")).to_be_visible()
        assert "sesame" not in page.evaluate(STORED)


def test_a_refused_or_unanswered_check_is_said_and_can_be_tried_again(visit):
    with Gateway("--max-body", 2000) as gateway:
        page = visit(gateway)
        write_reply(page, "word " * 500)
        expect(page.locator("#contract-failure")).to_contain_text("over the limit of 2,000 bytes")
    paste(page, "contract-text", "I agree.")
    expect(page.locator("#contract-failure")).to_contain_text("The gateway does not answer")
    expect_verdict(page, "Not checked")
    with Gateway("--port", gateway.port):
        page.get_by_role("button", name="Try again").click()
        expect_verdict(page, "Valid")
        expect(page.locator("#contract-failure")).to_be_empty()
