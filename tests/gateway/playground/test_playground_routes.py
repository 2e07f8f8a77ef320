"""What the server gives the page."""

import json
import re

from support import ROOT

import stipule


def tried(gateway, mode, example, source=None):
    """Send an example as the page does, with the names that it leaves out as empty lists."""
    route = "/playground/rules" if source else "/playground/reply"
    record = {"mode": mode["name"], "source": source} | example
    record["given"] = {each["name"]: [] for each in mode["givens"]} | example.get("given", {})
    return gateway.post(route, record).json


def test_each_example_of_a_rule_breaks_that_rule(gateway, bank):
    for server in (gateway, bank):
        for name in server.get("/playground/setup").json["modes"]:
            mode = server.post("/playground/reply", {"text": "", "mode": name}).json["mode"]
            assert mode["examples"]
            for example in mode["examples"]:
                answer = tried(server, mode, example)
                found = answer["result"]["findings"] + answer["fix"]["edits"]
                assert example["title"].split()[0] in {each["code"] for each in found}


def test_each_mode_opens_with_a_sample_that_has_findings(gateway):
    setup = gateway.get("/playground/setup").json
    assert setup["samples"]["modes"].keys() == set(setup["modes"])
    for mode, (first, *_) in setup["samples"]["modes"].items():
        assert stipule.check(first["text"], mode).findings
    starter = stipule.loads(setup["starter_rules"])
    for sample in setup["samples"]["own"]["support"]:
        del sample["title"]
        assert not starter.check(mode="support", **sample).valid


def test_the_operators_values_win_and_reach_no_rules_from_a_page(bank):
    draft = {"text": "It pays 9%.", "given": {"rates": [9], "account": [], "system": ""}}
    answer = bank.post("/playground/reply", draft)
    assert answer.json["result"]["errors"] == ["UNKNOWN_RATE: 9% is not a rate that we quoted"]
    assert b"6.125" not in answer.body + bank.get("/playground/setup").body
    source = "mode bank { given rates error E { forbid rates } }"
    answer = bank.post("/playground/rules", {"text": "6.125", "source": source})
    assert answer.json["missing"] == ["rates"]


def test_an_optional_value_is_never_missing(gateway):
    source = "mode m { optional given vip given account error E { forbid vip or account } }"
    answer = gateway.post("/playground/rules", {"text": "Hello", "source": source})
    assert answer.json["missing"] == ["account"]


def test_a_bad_draft_is_not_blamed_on_the_rules(gateway):
    draft = {"text": "", "role": "narrator", "source": "mode m {}"}
    for route in ("/playground/reply", "/playground/rules"):
        assert "`role` must be" in gateway.post(route, draft).error["message"]


def test_grounding_answers_as_the_public_route_does(gateway):
    record = {"response": "It costs $5.", "evidence": ["It costs $6."]}
    answer = gateway.post("/playground/ground", record).json
    assert (len(answer.pop("claims")), answer.pop("threshold")) == (1, 0.65)
    assert answer == gateway.post("/v1/ground", record).json


def test_the_policy_admits_only_the_pages_own_files_and_a_fresh_nonce(gateway):
    first, second = (gateway.get("/") for _ in range(2))
    policy = first.headers["content-security-policy"]
    [nonce] = re.findall("'nonce-(.+?)'", policy)
    assert (nonce.encode() in first.body, nonce.encode() in second.body) == (True, False)
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    assert gateway.get("/playground/routes.py").status == 404


def test_the_editors_notice_names_the_versions_that_its_recipe_pins(gateway):
    lock = json.loads((ROOT / "editors" / "web" / "package-lock.json").read_text())["packages"]
    notice = gateway.get("/playground/vendor/LICENSES.txt").body.decode()
    listed = dict(re.findall(r"^(\S+) (\d+\.\d+\.\d+)$", notice, re.MULTILINE))
    assert "@codemirror/view" in listed
    assert listed == {name: lock[f"node_modules/{name}"]["version"] for name in listed}
    assert not any("resolved" in package for package in lock.values())
