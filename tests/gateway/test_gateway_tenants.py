"""`--config`: tenants that can't reach each other, and files that are wrong."""

import json

import pytest
from click.testing import CliRunner
from conversations import FAILURES, PROTOCOLS
from gateway_process import Gateway
from gateway_support import BAD, GOOD, RULES, complete
from scripted_upstream import ScriptedUpstream
from support import ROOT
from wire import Said

from stipule.cli import main

CONFIG = """
max_attempts = 1

[[tenant]]
name = "cards"
key_env = "CARDS_KEY"
upstream = "{cards}"
upstream_key_env = "CARDS_UPSTREAM_KEY"
rules = "examples/agent.stip"
mode = "bank"
given = {{ rates = [6.5, 7.25], account = "55012345" }}
audit_log = "cards.jsonl"

[[tenant]]
name = "shop"
key_env = "SHOP_KEY"
upstream = "{shop}"
rules = "shop.stip"
mode = "shop"
"""
KEYS = {"CARDS_KEY": "cards-key", "SHOP_KEY": "shop-key", "CARDS_UPSTREAM_KEY": "cards-secret"}
CARDS, SHOP = ({"authorization": f"Bearer {name}-key"} for name in ("cards", "shop"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "shop.stip").symlink_to(RULES)
    with ScriptedUpstream() as cards, ScriptedUpstream() as shop:
        (folder / "gateway.toml").write_text(CONFIG.format(cards=cards.url, shop=shop.url))
        with Gateway("--config", folder / "gateway.toml", **KEYS) as gateway:
            yield gateway, cards, shop, folder


@pytest.mark.parametrize("protocol", PROTOCOLS.values())
def test_a_key_chooses_the_rules_the_upstream_and_its_key(site, protocol):
    gateway, cards, shop, folder = site
    cards.will(Said("It pays 7.25%."), Said("It pays 9%."))
    shop.will(Said("It pays 9%."), Said(BAD))
    for name, code in (("cards", "UNKNOWN_RATE"), ("shop", "PROMISE")):
        talk = protocol(gateway.url, key=f"{name}-key")
        assert talk.say("Hello").text.startswith("It pays")
        with pytest.raises(FAILURES, match=code):
            talk.say("Hello")
    assert [call.headers["authorization"] for call in cards.calls] == ["Bearer cards-secret"] * 2
    assert len(shop.calls) == 2
    assert not any(key in str(call.headers) for call in shop.calls for key in KEYS.values())
    logged = map(json.loads, (folder / "cards.jsonl").read_text().splitlines())
    assert {(line["tenant"], line["mode"]) for line in logged} == {("cards", "bank")}


def test_a_tenant_sees_nothing_of_another(site):
    gateway, cards, shop, _ = site
    cards.will(GOOD)
    shop.will(GOOD)
    assert complete(gateway, CARDS).status == complete(gateway, SHOP).status == 200
    assert complete(gateway, CARDS | {"x-stipule-mode": "shop"}).status in (400, 403)
    assert complete(gateway, SHOP | {"x-stipule-mode": "lenient"}).status == 403
    assert gateway.post("/v1/check", {"text": "Hi", "mode": "bank"}, SHOP).status in (400, 403)
    counts = gateway.get("/metrics", SHOP).body.decode()
    assert ('tenant="shop"' in counts, "cards" in counts, "bank" in counts) == (True, False, False)


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer cards-secret"}])
def test_no_other_key_gets_in(site, headers):
    assert complete(site[0], headers).status == site[0].get("/metrics", headers).status == 401


ROW = '[[tenant]]\nname = "a"\nkey_env = "CARDS_KEY"\n'


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("workers = ", "not TOML"),
        ("wokers = 2", "workers"),
        ('workers = "two"', "`workers`: it must be a whole number"),
        ("workers = 0", "`workers`"),
        ('[tenant]\nname = "a"', "[[tenant]]"),
        ('[[tenant]]\nname = "a"', "tenant a: `key_env`"),
        (ROW * 2, "another tenant has that name"),
        (ROW + ROW.replace('"a"', '"b"'), "key"),
        (ROW.replace("CARDS_KEY", "UNSET_KEY"), "UNSET_KEY"),
        (ROW + 'upstream_key_env = "UNSET_KEY"', "UNSET_KEY"),
        (ROW.replace("CARDS_KEY", "cards-key"), "`key_env` must name an environment variable"),
        ('upstream_key_env = "CARDS_KEY"', "belongs under a [[tenant]]"),
        (ROW + 'gate = "no:such"', "tenant a: --gate"),
        (ROW + 'allow_mode = "shop"', "tenant a: --allow-mode"),
        ("timeout = nan", "--timeout must be a number"),
        (ROW + "check_timeout = nan", "tenant a: --check-timeout must be a number"),
        ('rules = "a\\u0000"', "`rules`: it must hold no NUL"),
        (ROW + "port = 1", "`port` holds for the whole server"),
        (ROW + 'rules = "missing.stip"', "missing.stip"),
        (ROW + 'mode = "missing"', "missing"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, written, named):
    (tmp_path / "gateway.toml").write_text(written)
    done = CliRunner(env=KEYS).invoke(main, ["serve", "--config", str(tmp_path / "gateway.toml")])
    assert (done.exit_code, "Traceback" in done.output) == (2, False)
    assert named in done.output
    assert "cards-key" not in done.output
