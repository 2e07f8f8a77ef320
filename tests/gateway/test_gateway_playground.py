"""The playground, in Chromium."""

import shutil

import pytest
from gateway_process import Gateway
from support import SALES_REPLY

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCRIPT = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the browser tests need chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture(scope="module")
def gateway():
    with Gateway() as running:
        yield running


@pytest.fixture
def page(browser, gateway):
    # Without the page's own policy, which would hide a script that got into the document.
    opened, errors, urls = browser.new_page(bypass_csp=True), [], []
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("request", lambda request: urls.append(request.url))
    opened.goto(gateway.url)
    expect(opened.locator("#mode option")).to_have_count(5)
    yield opened
    opened.close()
    assert errors == []
    assert all(url.startswith(gateway.url) for url in urls)


def test_findings_are_marked_as_you_type(page):
    page.select_option("#mode", "role-play")
    page.fill("#reply", "I like 📦📦 Brand®. ")
    expect(page.locator("#verdict")).to_have_text("Valid")
    page.locator("#reply").press_sequentially("I say this rep is late.")
    expect(page.locator("#reply-marks mark.error")).to_have_text(["this rep"])
    page.click("#findings button:has-text('RP_EVALUATION_LANGUAGE')")
    selected = page.eval_on_selector(
        "#reply", "e => e.value.slice(e.selectionStart, e.selectionEnd)"
    )
    assert selected == "this rep"


def test_the_fix_is_a_diff_that_can_be_applied(page):
    page.select_option("#mode", "sales-coach")
    page.fill("#reply", SALES_REPLY.replace("\n\nImpact", "\nImpact"))
    expect(page.locator("#diff ins")).to_have_count(1)
    page.click("#apply")
    expect(page.locator("#verdict")).to_have_text("Valid")
    expect(page.locator("#reply")).to_have_value(SALES_REPLY)


def test_an_example_breaks_its_rule(page):
    page.select_option("#mode", "role-play")
    page.select_option("#example", label="RP_HAS_COACH_BLOCK")
    expect(page.locator("#findings")).to_contain_text("RP_HAS_COACH_BLOCK")


def test_the_compilers_errors_show_in_place(page):
    page.fill("#reply", "We guarantee it.")
    page.check("#own-rules")
    expect(page.locator("#findings")).to_contain_text("UNBACKED_PROMISE")
    page.fill("#rules", page.input_value("#rules").replace("has ticket", "has tickit"))
    expect(page.locator("#rules-marks mark")).to_have_text(["tickit"])
    expect(page.locator("#diagnostics")).to_contain_text("did you mean `ticket`")
    expect(page.locator("#findings li")).to_have_count(0)
    page.uncheck("#own-rules")
    expect(page.locator("#mode option")).to_have_count(5)


def test_markup_in_a_reply_a_rule_or_a_message_stays_text(page):
    rule = f'error E {{ forbid "bad" message "{SCRIPT}" fix mask with "{SCRIPT}" }}'
    page.check("#own-rules")
    page.fill("#rules", f"mode m {{ {rule} }}")
    page.fill("#reply", f"A bad day. {SCRIPT}")
    expect(page.locator("#diff ins")).to_have_text(SCRIPT)
    for place in ("#findings", "#reply-marks", "#rules-marks"):
        expect(page.locator(place)).to_contain_text(SCRIPT)
    page.fill("#rules", f'import builtin "{SCRIPT}"')
    expect(page.locator("#diagnostics")).to_contain_text(SCRIPT)
    assert page.locator("body script, body img").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_locked_gateway_asks_for_its_key(browser):
    with Gateway("--no-edit-rules", STIPULE_API_KEY="open") as gateway:
        page = browser.new_page()
        page.goto(gateway.url)
        page.fill("#key", "open")
        page.press("#key", "Enter")
        expect(page.locator("#mode option")).to_have_count(5)
        expect(page.locator("#unlock")).to_be_hidden()
        expect(page.locator("#own-rules")).to_be_disabled()
        page.close()
