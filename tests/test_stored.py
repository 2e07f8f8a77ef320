"""What users stored with a release opens, whole, in every later one. Never edit tests/stored/."""

import json

import pytest
from support import ROOT

import stipule
from stipule.audit.replies import Fields, read_replies
from stipule.clinical import original_text, read_audit_log
from stipule.compiler import recompile
from stipule.runtime.bundle import Bundle

STORED = ROOT / "tests" / "stored"
REPLY = """Steps:
- Complain!! It is cast iron.

Answer: no guarantee, see `sk-abc` and tck-1, `TCK-1`. <meta>{"scores": {"calm": 9}}</meta>"""


def rebuilt():
    bundle = Bundle.from_bytes((STORED / "v1.stipc").read_bytes(), "v1.stipc")
    return stipule.Rules(recompile(bundle))


@pytest.mark.parametrize(
    "load",
    [lambda: stipule.load(STORED / "v1.stip"), lambda: stipule.load(STORED / "v1.stipc"), rebuilt],
    ids=["source", "bundle", "rebuilt bundle"],
)
def test_rules(load):
    rules = load()
    assert rules.modes == ("stored", "lenient")
    result = rules.check(REPLY, "Stored Mode")
    assert [(f.code, f.severity, REPLY[f.start : f.end][:12]) for f in result.findings] == [
        ("SHOUTING", "warning", "!!"),
        ("PROMISE", "error", "It is cast i"),
        ("META", "error", '<meta>{"scor'),
        ("META", "error", '"calm": 9'),
        ("SECRET", "error", "sk-abc"),
        ("LONG", "warning", "Steps:\n- Com"),
        ("AGAIN", "warning", "- Complain!!"),
        ("AGAIN", "warning", "TCK-1"),
    ]
    assert rules.fix("Hello!! `sk-a`", "lenient").text == "Hello! `████`"


def test_the_clinical_log():
    (record,) = read_audit_log(STORED / "v1-clinical.jsonl")
    assert original_text(record) == "Ibuprofen always works."


def test_the_gateway_log():
    path = STORED / "v1-gateway.jsonl"
    replies = [reply for _, _, reply in read_replies([str(path)], Fields())]
    assert [(reply.mode, reply.text) for reply in replies] == [
        ("role-play", "The doctor sighs."),
        ("role-play", "I have two minutes."),
    ]
    assert [reply.record for reply in replies] == list(
        map(json.loads, path.read_text().splitlines())
    )
