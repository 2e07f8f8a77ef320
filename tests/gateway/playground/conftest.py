"""Chromium and the gateways that the playground's tests share."""

import pytest
from chromium import launched
from gateway_process import Gateway
from support import ROOT

# Chromium itself tries a `style` attribute when coloured text is typed over. That is blocked too.
RAISE_BREACHES = """addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
  if (effectiveDirective !== "style-src-attr") throw new Error(effectiveDirective);
})"""


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=20_000)
    with launched() as running:
        yield running


@pytest.fixture(scope="session")
def gateway():
    with Gateway() as running:
        yield running


@pytest.fixture(scope="session")
def bank():
    """A gateway whose operator gives one of the three values."""
    with Gateway("--rules", ROOT / "examples" / "agent.stip", "--given", "rates=6.125") as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a gateway's page. A script's error, a breach of policy or a foreign call fails it."""
    contexts, faults = [], []

    def open_page(gateway, width=1280, height=800, **options):
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.on("weberror", lambda error: faults.append(error.error))
        context.add_init_script(RAISE_BREACHES)
        context.on("request", lambda sent: gateway.url in sent.url or faults.append(sent.url))
        page = context.new_page()
        page.goto(gateway.url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, gateway):
    opened = visit(gateway)
    opened.wait_for_selector("#contract-results[aria-busy=false] .finding")
    return opened
