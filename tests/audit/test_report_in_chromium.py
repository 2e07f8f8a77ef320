"""The report, as a reader meets it."""

import json
import re

import pytest
from audited import BAD, GOOD, audited, daily
from chromium import launched
from support import cases

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="they need axe too")

WIDE, NARROW = 1280, 390


@pytest.fixture(scope="module")
def browser():
    with launched() as running:
        yield running


@pytest.fixture
def show(browser):
    # Without the page's own policy, which would hide a script that got into the document.
    page, urls = browser.new_page(bypass_csp=True), []
    page.on("request", lambda request: urls.append(request.url))

    def show(out, width=WIDE):
        page.set_viewport_size({"width": width, "height": 844})
        page.goto((out / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert all(url.endswith("/report.html") for url in urls)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """Every built-in case once, and a month in which role-play gets worse on the 21st."""
    others = [{"time": "2026-03-05", **case} for case in cases("modes")]
    odd = [{"mode": "role-play", "id": "x" * 300, "text": f"The doctor {'nods' * 99}."}, "{cut"]
    return audited(tmp_path_factory.mktemp("month"), daily([5] * 20 + [30] * 10) + others + odd)[0]


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def open_all(page):
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")


def tab_to(page, text):
    for _ in range(30):
        page.keyboard.press("Tab")
        if text in page.evaluate("document.activeElement.innerText"):
            return
    pytest.fail(f"the keyboard does not reach {text}")


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_first_screen_answers_three_questions(show, month, width):
    page = show(month, width)
    assert "Which mode fails most? role-play" in words(page, "#worst-mode")
    assert "RP_THIRD_PERSON A sentence" in words(page, "#worst-rule")
    assert "Yes, it is worse Since 21 Mar 2026, 30.0% of 1,000 replies" in words(page, "#direction")
    assert "Rising most: RP_THIRD_PERSON" in words(page, "#direction")
    assert page.locator("#direction .answer").bounding_box()["y"] < 800


@pytest.mark.parametrize(("width", "scheme"), [(WIDE, "light"), (NARROW, "light"), (WIDE, "dark")])
def test_axe_finds_nothing_and_nothing_overflows(show, month, width, scheme):
    page = show(month, width)
    page.emulate_media(color_scheme=scheme)
    open_all(page)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    # The entries are all built alike, and axe takes long over many.
    page.eval_on_selector_all(
        ".codes", "all => all.forEach(e => [...e.children].slice(8).forEach(c => c.open = false))"
    )
    results = axe.Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_trend_can_be_read_and_the_keyboard_opens_its_table(show, month, width):
    page = show(month, width)
    labels = page.locator(".scale span, .dates span").all()
    assert [label.inner_text() for label in labels][2:] == ["0%", "1 Mar 2026", "30 Mar 2026"]
    assert min(label.bounding_box()["height"] for label in labels) >= 12
    early, late = (page.locator(".columns span span").nth(n).bounding_box() for n in (0, 29))
    assert late["height"] == pytest.approx(6 * early["height"], rel=0.05)
    assert late["width"] >= 5

    assert not page.is_visible(".periods")
    tab_to(page, "as a table")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    assert page.locator(".periods tbody tr:visible").count() == 30
    assert words(page, ".periods tbody tr:last-child") == "30 Mar 2026 100 30 30.0%"


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_keyboard_reaches_a_code_and_its_examples(show, month, width):
    page = show(month, width)
    code = words(page, ".modes tbody tr:nth-child(2) a")
    entry = page.locator(f".codes details:has(summary .name:text-is('{code}'))")
    assert not entry.locator(".examples").is_visible()
    tab_to(page, code)
    page.keyboard.press("Enter")
    playwright.expect(entry.locator(".examples")).to_be_in_viewport()
    playwright.expect(entry.locator("summary")).to_be_in_viewport()
    page.keyboard.press("Tab")
    following = page.locator("details:focus-within .examples")
    assert not following.is_visible()
    page.keyboard.press("Space")
    assert following.is_visible()


def test_paper_gets_every_table_and_example(show, month):
    page = show(month)
    assert page.locator("blockquote:visible").count() <= 3
    page.emulate_media(media="print")
    assert page.locator("blockquote:visible").count() == page.locator("blockquote").count() > 50
    assert page.is_visible(".periods")


def test_every_code_is_listed_with_its_doc_comment(show, tmp_path):
    rule = '## Never say `w{0}`.\n##\n## Reason {0}.\n{1} CODE_{0} {{ forbid "w{0}" }}\n'
    rules = "".join(rule.format(n, "warning" if n < 20 else "error") for n in range(40))
    records = [{"mode": "m", "text": f"I say w{n}."} for n in range(40) for _ in range(41 - n)]
    page = show(audited(tmp_path, records, rules=f"mode m {{\n{rules}}}")[0])
    for name, numbers in (("errors", range(20, 40)), ("warnings", range(20))):
        assert page.locator(f"#{name} summary .about").all_inner_texts() == [
            f"CODE_{n}\nNever say w{n}." for n in numbers
        ]
    open_all(page)
    assert words(page, "#errors details:last-child .body").startswith("Reason 39. Found in m (2 of")


def test_a_code_counts_as_an_error_only_where_it_was_one(show, tmp_path):
    records = [{"mode": "role-play", "text": BAD, "phase": 1}] * 99
    out, _ = audited(tmp_path, [*records, records[0] | {"phase": 3, "id": "last"}])
    assert json.loads((out / "summary.json").read_text())["error_codes"] == {"RP_THIRD_PERSON": 1}
    page = show(out)
    assert "It is an error in 1 reply," in words(page, "#worst-rule")
    assert words(page, "#errors .amount") == "1 reply 1.0% of all and a warning in 99 more"
    assert words(page, ".examples .badge") == "error"
    assert "Id last" in words(page, ".examples")


def test_counts_of_one(show, tmp_path):
    refusal = {"choices": [{"message": {"role": "assistant", "content": None, "refusal": "No."}}]}
    record = {"mode": "role-play", "text": "I do. <coach>{}</coach>", "time": "soon"}
    out, printed = audited(tmp_path, [record, refusal, "{cut"], "--ground")
    assert "1 reply, 1 invalid, 1 unreadable." in printed
    assert "warning: 1 reply has no day" in printed
    page = show(out)
    open_all(page)
    text = words(page, "body")
    assert not re.search(r"\b1 (\w+ )?(replies|records|rules|days|are|were|have)\b", text)
    for phrase in (
        "1 of 1 reply breaks its",
        "1 of its 1 reply fails",
        "1 rule makes",
        "1 reply was",
    ):
        assert phrase in text


def test_examples_differ_and_give_their_id_mode_and_date(show, tmp_path):
    texts = [f"The doctor nods {n} times." for n in range(500)]
    texts[250:250] = ["Fine. The physician leaves the room.", "The clinician smiles. I will wait."]
    records = [
        {"id": f"r{n}", "mode": "Role Play", "time": "2026-03-02T23:00:00-05:00", "text": text}
        for n, text in enumerate(texts)
    ]
    page = show(audited(tmp_path, records)[0])
    assert sorted(page.locator("blockquote").all_inner_texts()) == sorted(
        texts[:1] + texts[250:252]
    )
    assert words(page, ".examples dl").startswith("Id r0 Mode role-play Date 3 Mar 2026 Log ")


def test_a_reply_stays_text(show, tmp_path):
    script = '"><script>window.ran=1</script><img src=x onerror=window.ran=1> &amp; {0}'
    rules = (
        f'mode m {{\n## {script}\nerror E {{ each line forbid words > 1 message "{{match}}" }} }}'
    )
    records = [
        {"mode": "m", "id": script, "text": f"I say {script}\u202e\0"},
        {"mode": "<img>", "text": ""},
    ]
    page = show(audited(tmp_path, records, rules=rules)[0])
    assert (page.evaluate("window.ran"), page.locator("script, img").count()) == (None, 0)
    assert page.inner_text("blockquote") == f"I say {script}\ufffd\ufffd"
    for place in (".about", ".message", "dl", "#worst-rule"):
        assert script in page.inner_text(place)
    assert "<img>" in page.inner_text(".reasons")


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (daily([30] * 5 + [5] * 5), "No, it is better Since 6 Mar 2026, 5.0% of 500 replies fail."),
        (daily([9, 12, 10, 8, 11, 13]), "No clear change The share that fails moves no more"),
        (daily([0, 0]), "No No reply fails on any day."),
        (
            daily([0, 5, 9], size=9),
            "Cannot tell There are too few to compare: 27 replies on 3 days.",
        ),
        (daily([50]), "Cannot tell There are too few to compare: 100 replies on 1 day."),
        ([{"mode": "role-play", "text": BAD}], "Cannot tell No reply has a date"),
        (
            [*daily([5, 50]), {"mode": "role-play", "text": GOOD}],
            "leaves out 1 reply with no date.",
        ),
        (
            daily([20] * 8, phase=1)[:400] + daily([20] * 8, phase=3)[400:],
            "It was 0% of 400 in 1–4 Mar 2026. But the mix of replies has changed.",
        ),
    ],
)
def test_the_trend_is_put_plainly(show, tmp_path, records, expected):
    assert expected in words(show(audited(tmp_path, records)[0]), "#direction")


@pytest.mark.parametrize(
    ("days", "unit", "last"), [(60, "Week", "27–29 Apr 2026"), (400, "Month", "Apr 2027")]
)
def test_a_long_log_is_shown_in_longer_periods(show, tmp_path, days, unit, last):
    stray = {"mode": "role-play", "text": GOOD, "time": "1999-01-01"}
    page = show(audited(tmp_path, [stray, *daily([1] * days, size=2)])[0], NARROW)
    open_all(page)
    assert (words(page, ".periods th"), words(page, ".periods tbody tr:last-child th")) == (
        unit,
        last,
    )
    assert page.locator(".columns > span").count() < 20


@pytest.mark.parametrize(
    ("records", "verdict"),
    [
        (["{cut"], "No reply could be checked."),
        (daily([0]), "All 100 replies keep their contract."),
    ],
)
def test_a_log_with_no_finding(show, tmp_path, records, verdict):
    page = show(audited(tmp_path, records)[0])
    assert words(page, ".verdict") == verdict
    assert axe.Axe().run(page).violations_count == 0


def test_a_code_of_the_clinical_gate_has_its_doc_comment(show, tmp_path):
    records = [{"mode": "general-knowledge", "text": "Antacids never cause constipation."}]
    page = show(audited(tmp_path, records, "--scrub")[0])
    assert "ABSOLUTE_NEVER Rare is not never." in words(page, "#warnings")
