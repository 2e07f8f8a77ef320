"""/chat, with the built-in rules and the sample facts."""

import pytest
from gateway_process import Gateway
from scripted_upstream import ScriptedUpstream, choice, completion, sends
from support import ROOT, SALES_REPLY

import stipule

FACTS = ROOT / "examples" / "facts.csv"
SITE = "https://app.example.com"
PERSONAS = {
    "hiv_fp_md_timepressed": ("hiv_im_decile3_prep_lowshare", "HIV-PREP-SAFETY-002"),
    "hiv_id_md_guideline_strict": ("hiv_np_decile10_highshare_access", "HIV-PREP-TEST-001"),
    "onco_hemonc_md_costtox": ("onc_md_decile10_io_adc_pathways", "ONC-IO-SAFETY-002"),
    "vax_peds_np_hesitancy": ("vac_np_decile5_primary_care_capture", "VAC-FLU-SAFETY-002"),
}
REPLIES = {
    "sales-coach": SALES_REPLY,
    "role-play": "I have a few minutes before my next patient. What brings you by?",
    "emotional-assessment": "That pause showed self-awareness. What did you feel just then?",
    "product-knowledge": "Side effects call for regular monitoring [CV-AF-TRIAL-001].",
    "general-knowledge": "Most people cope well, and a clinician can explain the details.",
}
HELLO = {"mode": "role-play", "user": "Hello"}


def citing(reply, fact_id):
    for cited in ("CV-AF-TRIAL-001", "CV-AF-ACCESS-002", "CV-AF-SAFETY-003"):
        reply = reply.replace(cited, fact_id)
    return reply


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def gateway(upstream):
    options = ("--facts", FACTS, "--upstream-model", "small", "--cors-origin", f"{SITE}/")
    with Gateway("--upstream", upstream.url, "--rate-limit", 0, *options) as running:
        yield running


@pytest.mark.parametrize("persona", PERSONAS)
@pytest.mark.parametrize("mode", REPLIES)
def test_every_mode_with_every_persona(gateway, upstream, mode, persona):
    disease, fact_id = PERSONAS[persona]
    upstream.will(citing(REPLIES[mode], fact_id))
    payload = {"mode": mode, "persona": persona, "disease": disease, "goal": "Book a visit"}
    answer = gateway.post("/chat", payload | {"user": "Hello", "session": "widget-1"}).json

    assert answer.keys() == {"reply", "coach", "validation"}
    assert (answer["validation"]["valid"], answer["validation"]["mode"]) == (True, mode)
    assert stipule.check(answer["reply"], mode, blocks={"coach": answer["coach"]}).valid
    assert "<coach>" not in answer["reply"]
    assert (answer["coach"] is not None) == (mode == "sales-coach")
    [asked] = upstream.asked
    prompt = asked["messages"][0]["content"]
    assert prompt.endswith(stipule.load().instructions(mode))
    assert all(part in prompt for part in (persona, disease, "Book a visit", f"[{fact_id}]"))
    assert (prompt.count("\n["), asked["model"]) == (3, "small")


def test_reasoning_reaches_no_client(gateway, upstream):
    upstream.will(f"A secret plan.\n</think>\n\n{REPLIES['role-play']}")
    body = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    relayed = gateway.post("/v1/chat/completions", body, {"X-Stipule-Mode": "role-play"})
    for answer in (gateway.post("/chat", HELLO).body, relayed.body):
        assert REPLIES["role-play"].encode() in answer
        assert b"secret" not in answer


def test_both_payloads_ask_the_same(gateway, upstream):
    upstream.will(REPLIES["emotional-assessment"])
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    turns = [*history, {"role": "user", "content": "I froze"}]
    shared = {"mode": "Emotional Intelligence", "eiContext": "Three loops of reflection"}
    gateway.post("/chat", shared | {"user": "I froze", "history": history})
    gateway.post("/chat", shared | {"messages": turns})
    widget, worker = (asked["messages"] for asked in upstream.asked)
    assert widget == worker
    assert widget[1:] == turns
    assert "Three loops of reflection" in widget[0]["content"]


def test_a_pages_system_message_comes_before_the_contract(gateway, upstream):
    upstream.will(REPLIES["role-play"])
    messages = [{"role": "system", "content": "Be curt"}, {"role": "user", "content": "Hi"}]
    gateway.post("/chat", {"mode": "role-play", "messages": messages})
    system, _ = upstream.asked[0]["messages"]
    assert system["content"].index("Be curt") < system["content"].index("must keep these rules")


def test_citations_are_numbered(gateway, upstream):
    upstream.will(citing(REPLIES["product-knowledge"], "ONC-IO-SAFETY-002"))
    assert gateway.post("/chat", {"mode": "product-knowledge", "user": "Risks?"}).json["reply"] == (
        "Side effects call for regular monitoring [1].\n\nReferences:\n"
        "1. Sample fact on side effects (https://example.com/oncology/safety)"
    )


def test_an_invented_fact_is_refused(gateway, upstream):
    upstream.will(REPLIES["product-knowledge"])
    answer = gateway.post("/chat", {"mode": "product-knowledge", "user": "Risks?"})
    assert (answer.status, answer.error["codes"]) == (422, ["UNKNOWN_CITATION"])


def test_a_leaked_block_is_removed_and_not_returned(gateway, upstream):
    upstream.will(REPLIES["role-play"] + '\n<coach>{"scores": {}}</coach>')
    answer = gateway.post("/chat", HELLO).json
    assert (answer["reply"].strip(), answer["coach"]) == (REPLIES["role-play"], None)
    assert answer["validation"]["outcome"] == "fixed"


def test_a_models_refusal_is_no_reply(gateway, upstream):
    upstream.will(sends(completion(choice(None, refusal="No."))))
    assert gateway.post("/chat", HELLO).error["type"] == "model_refusal"


@pytest.mark.parametrize(
    ("payload", "named"),
    [
        ({"user": "Hi"}, "name a mode"),
        (HELLO | {"mode": "roleplay"}, "did you mean `role-play`"),
        (HELLO | {"user": " "}, "nothing to answer"),
        (HELLO | {"persona": 3}, "`persona`"),
        (HELLO | {"history": [{"role": "rep", "content": "Hi"}]}, "`history[0].role`"),
        (HELLO | {"messages": [{"role": "user", "content": "Hi"}]}, "not both"),
        (HELLO | {"stipule": {"references": {}}}, "--facts"),
    ],
)
def test_a_bad_payload_is_explained(gateway, payload, named):
    answer = gateway.post("/chat", payload)
    assert answer.status == 400
    assert named in answer.error["message"]


@pytest.mark.parametrize(("origin", "allowed"), [(SITE, True), ("https://other.example", False)])
def test_only_listed_origins_may_call(gateway, upstream, origin, allowed):
    upstream.will(REPLIES["role-play"])
    preflight = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    for answer in (
        gateway.request("OPTIONS", "/chat", None, preflight),
        gateway.post("/chat", HELLO, {"Origin": origin}),
    ):
        assert (answer.status == 200) == allowed
        assert answer.headers["access-control-allow-origin"] == (origin if allowed else None)
    assert len(upstream.calls) == allowed


@pytest.mark.parametrize(("proxy", "other"), [((), 429), (("--trust-proxy", "127.0.0.1"), 200)])
def test_each_client_has_its_own_rate(upstream, proxy, other):
    upstream.will(REPLIES["role-play"])
    with Gateway("--upstream", upstream.url, "--rate-limit", 2, *proxy) as gateway:
        clients = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "192.0.2.1"]
        answers = [gateway.post("/chat", HELLO, {"X-Forwarded-For": each}) for each in clients]
    assert [answer.status for answer in answers] == [200, 200, 429, other]
    assert 1 <= int(answers[2].headers["retry-after"]) <= 60


def test_observing_returns_the_reply_with_its_verdict(upstream):
    upstream.will("Next time, try a softer opening.")
    with Gateway("--upstream", upstream.url, "--observe") as gateway:
        answer = gateway.post("/chat", HELLO).json
    assert answer["reply"] == "Next time, try a softer opening."
    assert (answer["validation"]["valid"], len(upstream.calls)) == (False, 1)
