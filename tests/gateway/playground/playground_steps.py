"""What a user does on the page, in the words of the tests."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

WIDE, PHONE = 1280, 390
MARKS = "#contract-text mark"
FINDINGS = "#contract-results .finding"


def settle(page, view="contract"):
    """Wait until the results speak of the present draft."""
    expect(page.locator(f"#{view}-results")).to_have_attribute("aria-busy", "false")


def editor(page, name):
    return page.locator(f"#{name} .cm-content")


def paste(page, name, text):
    """Replace an editor's text by way of the clipboard."""
    editor(page, name).focus()
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+v" if text else "Delete")


def write_reply(page, text, view="contract"):
    settle(page, view)
    paste(page, f"{view}-text", text)
    settle(page, view)


def write_rules(page, source):
    page.check("#own-rules")
    paste(page, "rules", source)
    settle(page)


def expect_text(page, name, text):
    expect(editor(page, name).locator(".cm-line")).to_have_text(text.split("\n"))


def expect_verdict(page, text, view="contract"):
    expect(page.locator(f"#{view}-verdict")).to_have_text(text)


def expect_problem(field, text):
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_have_accessible_description(text)


def open_view(page, view):
    page.click(f"#{view}-tab")
    settle(page, view)


def copied(page, label):
    page.get_by_role("button", name=label).click()
    expect(page.get_by_text("Copied.").locator("visible=true")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")
