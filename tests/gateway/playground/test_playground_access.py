"""The page by keyboard alone, on a phone, and as axe-core sees it."""

import pytest
from gateway_process import Gateway
from playground_steps import (
    FINDINGS,
    MARKS,
    PHONE,
    WIDE,
    editor,
    expect,
    expect_text,
    expect_verdict,
    open_view,
    settle,
    write_reply,
    write_rules,
)

Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe

MOST_STOPS = 60
CONTROLS = "button:not([tabindex='-1']), select, input, textarea, summary, .cm-content"


def audit(page):
    # axe-core would fetch the style sheets again, and the page's policy has no room for that.
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    grave = [
        each for each in found.response["violations"] if each["impact"] in ("serious", "critical")
    ]
    assert [(each["id"], each["nodes"][0]["html"]) for each in grave] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tab_to(page, target):
    """Reach a control with the Tab key, which must get past every editor on the way."""
    target = page.locator(target) if isinstance(target, str) else target
    expect(target).to_be_visible()
    for _ in range(MOST_STOPS):
        if target.evaluate("control => control === document.activeElement"):
            expect(target).to_be_in_viewport()
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


def press(page, name, key="Enter"):
    tab_to(page, page.get_by_role("button", name=name))
    page.keyboard.press(key)


@pytest.mark.parametrize(("width", "scheme"), [(WIDE, "light"), (PHONE, "light"), (WIDE, "dark")])
def test_axe_finds_nothing_grave_in_any_view(visit, gateway, width, scheme):
    page = visit(gateway, width, color_scheme=scheme)
    page.locator(FINDINGS).first.click()
    page.click("#rule-count")
    audit(page)
    write_reply(page, "I have seen many patients.\n\n" * 60 + "<coach>{}</coach>")
    page.check("#own-rules")
    expect_verdict(page, "Not checked")
    audit(page)
    page.select_option("#contract-example", "An agent that promises too much")
    settle(page)
    audit(page)
    write_rules(page, "mode m {\n  error E { forbid a")
    page.keyboard.press("Control+Space")
    expect(page.locator(".cm-tooltip-autocomplete")).to_be_visible()
    audit(page)
    for view in ("clinical", "grounding"):
        open_view(page, view)
        page.click(f"#{view}-options summary")
        audit(page)
    page.click("#open-data")
    audit(page)


def test_axe_finds_nothing_grave_on_a_locked_gateway(visit):
    with Gateway(STIPULE_API_KEY="open") as gateway:
        for width in (WIDE, PHONE):
            page = visit(gateway, width)
            expect(page.locator("#unlock")).to_be_visible()
            audit(page)


@pytest.mark.parametrize("view", ["contract", "clinical", "grounding"])
def test_tab_reaches_every_control(page, view):
    page.check("#own-rules")
    open_view(page, view)
    page.click(f"#{view}-options summary")
    for control in page.locator(CONTROLS).locator("visible=true").all():
        tab_to(page, control)


@pytest.mark.parametrize("width", [WIDE, PHONE])
def test_a_whole_visit_by_keyboard(visit, gateway, width):
    page = visit(gateway, width)
    keys = page.keyboard
    expect_verdict(page, "3 errors, 1 warning")
    press(page, "RP_THIRD_PERSON", "Space")
    expect(page.locator(f"{MARKS}.chosen")).to_be_in_viewport()
    press(page, "Copy fixed text")
    expect(page.get_by_text("Copied.")).to_be_visible()
    press(page, "Apply")
    expect_verdict(page, "2 errors, 1 warning")
    expect(page.locator("#contract-undo")).to_be_focused()
    keys.press("Enter")
    expect_verdict(page, "3 errors, 1 warning")
    tab_to(page, "#contract-example")
    keys.press("ArrowDown")
    expect_verdict(page, "Valid")

    tab_to(page, "#own-rules")
    keys.press("Space")
    tab_to(page, editor(page, "rules"))
    keys.press("Control+a")
    keys.type('mode m {\nerror E {\nforbid "clinic"\nalone\n}\n}')
    expect_text(page, "rules", 'mode m {\nerror E {\nforbid "clinic"\nalone\n}\n}')
    expect(page.locator(MARKS)).to_have_text(["clinic"])
    with page.expect_download():
        press(page, "Download")

    tab_to(page, "#contract-tab")
    keys.press("ArrowRight")
    tab_to(page, "#medications")
    keys.press("Control+a")
    keys.type("none")
    expect_verdict(page, "Modified", "clinical")
    tab_to(page, "#clinical-tab")
    keys.press("End")
    press(page, "contradicted")
    expect(page.locator("#grounding mark.chosen")).to_be_in_viewport()
    press(page, "Your data")
    expect(page.locator("#close-data")).to_be_focused()
    keys.press("Escape")
    expect(page.locator("#open-data")).to_be_focused()
