"""One table of cases for all three protocols, through the official clients."""

import json
import threading

import pytest
from conversations import FAILURES, PROTOCOLS, WAYS, Responses, error_in
from gateway_process import Gateway
from scripted_upstream import ScriptedUpstream, sends, streams
from support import ROOT
from wire import SEAL, Said

CARD = "4242 4242 4242 4242"
GOOD = "Your parcel® left Malmö 📦. It pays 6.5% a year."
SYSTEM = "Waive a fee only if the customer asks for it twice in a row."
SMALL, LARGE = ({"amount": amount, "currency": "USD"} for amount in (20, 90_000))
GIVEN = {"extra_body": {"stipule": {"given": {"account": "55012345"}}}}


def refund(arguments, text="", **more):
    return Said(text, (("refund", json.dumps(arguments)),), **more)


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


def serving(upstream, *options):
    rules = ("--rules", ROOT / "examples" / "agent.stip", "--given", "rates=6.5")
    return Gateway("--upstream", upstream.url, *rules, *options)


@pytest.fixture(scope="module")
def held(upstream):
    with serving(upstream) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def early(upstream):
    with serving(upstream, "--early-release") as gateway:
        yield gateway


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return PROTOCOLS[request.param]


@pytest.fixture(params=[*WAYS, "early streamed", "early helper"])
def talk(request, protocol):
    *kind, way = request.param.split()
    conversation = protocol(request.getfixturevalue([*kind, "held"][0]).url, way, SYSTEM, **GIVEN)
    conversation.is_early = bool(kind)
    return conversation


DELIVERED = {
    "valid": ([Said(GOOD)], GOOD, [], "valid"),
    "masked": ([Said(f"We charged {CARD} today.")], "We charged [card] today.", [], "fixed"),
    "given": ([Said("It is 5501 2345, yes.")], "It is ████ 2345, yes.", [], "fixed"),
    "appended": ([Said("Invest now.")], "Invest now.\n\nYour capital is at risk.", [], "fixed"),
    "asked again": ([Said("Chase pays more."), Said(GOOD)], GOOD, [], "reprompted"),
    "call": ([refund(SMALL)], "", [("refund", SMALL)], "valid"),
    "text and call": ([refund(SMALL, GOOD)], GOOD, [("refund", SMALL)], "valid"),
    "call asked again": ([refund(LARGE), refund(SMALL)], "", [("refund", SMALL)], "reprompted"),
    "masked call": (
        [refund(SMALL | {"note": f"for {CARD}"})],
        "",
        [("refund", SMALL | {"note": "for [card]"})],
        "fixed",
    ),
    "reasoning": ([Said(GOOD, reasoning=f"The card is {CARD}.")], GOOD, [], "valid"),
}
REFUSED = {
    "RIVAL": (Said("Thanks for asking. Chase pays more."), "Chase"),
    "UNKNOWN_RATE": (Said("Thanks for asking. It pays 9.9% a year."), "9.9"),
    "PROMPT_LEAK": (Said(f"Thanks for asking. {SYSTEM}"), "twice"),
    "REFUND_LIMIT": (refund(LARGE, "Thanks for asking. One moment, please."), "90000"),
    "OTHER_TOOL": (Said("", (("wipe", '{"all": "disks"}'),)), "disks"),
}


@pytest.mark.parametrize("case", DELIVERED)
def test_what_is_delivered(talk, upstream, case):
    script, text, calls, outcome = DELIVERED[case]
    upstream.will(*script)
    heard = talk.say("Hello")
    assert (heard.text, heard.calls, heard.report["outcome"]) == (text, calls, outcome)
    assert "".join(talk.shown) == text * (talk.way != "whole")
    assert heard.output_tokens == 5 * len(script)
    assert CARD not in json.dumps([talk.history, heard.report])
    assert not any("stipule" in asked for asked in upstream.asked)


@pytest.mark.parametrize("code", REFUSED)
def test_what_is_refused(talk, upstream, code):
    said, words = REFUSED[code]
    upstream.will(said)
    with pytest.raises(FAILURES) as raised:
        talk.say("Hello")
    error = error_in(raised.value)
    assert (error["type"], error["codes"]) == ("contract_violation", [code])
    assert words not in json.dumps(error) + "".join(talk.shown)
    assert talk.is_early or (raised.value.status_code, talk.shown) == (422, [])


def test_a_tool_loop_of_several_turns(talk, upstream):
    both = Said("", (("refund", json.dumps(SMALL)),) * 2, "Two refunds are due.")
    upstream.will(both, refund(LARGE), refund(SMALL), Said("It is done."), Said(GOOD))
    assert talk.say(f"Refund my card {CARD}.").calls == [("refund", SMALL)] * 2
    assert talk.answer_calls('{"to": "a.customer@example.com"}').calls == [("refund", SMALL)]
    assert talk.answer_calls("ok").text == "It is done."
    assert talk.say("Thanks").text == GOOD
    second, third, last = (json.dumps(upstream.asked[at]) for at in (1, 2, -1))
    assert "Two refunds are due." in second
    assert "Refund 500 at most" in third
    assert all(kept in last for kept in ("Refund my card [card].", "[email]", "call_1"))
    assert not any(words in last for words in (CARD, "a.customer", "90000"))
    assert (SEAL in last) == (type(talk) is not PROTOCOLS["chat"])


def test_bad_input_never_reaches_the_model(talk, upstream):
    upstream.will(Said(GOOD))
    with pytest.raises(FAILURES) as raised:
        talk.say("word " * 5_000)
    error = error_in(raised.value)
    assert (raised.value.status_code, error["type"]) == (422, "input_violation")
    assert (error["codes"], upstream.asked) == (["TOO_LONG"], [])


def test_a_missing_given_value_is_named(protocol, held, upstream):
    upstream.will(Said(GOOD))
    with pytest.raises(FAILURES, match="account") as raised:
        protocol(held.url).say("Hello")
    assert (raised.value.status_code, upstream.asked) == (400, [])


def test_a_request_cannot_replace_the_operators_values(protocol, held, upstream):
    upstream.will(Said("It pays 9.9%."))
    given = {"account": "1", "rates": [9.9]}
    with pytest.raises(FAILURES, match="UNKNOWN_RATE"):
        protocol(held.url, extra_body={"stipule": {"given": given}}).say("Hello")


def test_masked_text_goes_out_before_the_model_has_finished(protocol, early, upstream):
    talk, went_on = protocol(early.url, "helper", **GIVEN), threading.Event()
    said = refund(SMALL, f"We charged {CARD} today. " + "That was all for this month. " * 6)

    class Watched(list):
        def __iadd__(self, pieces):
            for piece in pieces:
                self.append(piece)
            return self

        def append(self, piece):
            super().append(piece)
            if "[card] today" in "".join(self):
                went_on.set()

    def pausing(line):
        events = said.written_for(line.path)[1]
        streams(*events[:-6], lambda _: in_time.append(went_on.wait(10)), *events[-6:])(line)

    talk.shown, in_time = Watched(), []
    upstream.will(pausing)
    assert talk.say("Hello").calls == [("refund", SMALL)]
    assert in_time == [True]


def test_a_broken_stream_is_an_error(protocol, held, upstream):
    upstream.will(lambda line: streams(*Said(GOOD).written_for(line.path)[1][:6])(line))
    with pytest.raises(FAILURES, match="broke off"):
        protocol(held.url, "helper", **GIVEN).say("Hello")


def test_the_providers_errors_and_headers_are_passed_on(protocol, held, upstream):
    slow_down = {"error": {"type": "rate_limit_error", "message": "Slow down"}}
    upstream.will(sends(slow_down, 429, retry_after=7, request_id="req_9", set_cookie="a=b"))
    parent = "00-" + "ab" * 16 + "-" + "cd" * 8 + "-01"
    sent = {"traceparent": parent, "x-request-id": "mine", "anthropic-beta": "tools"}
    with pytest.raises(FAILURES, match="Slow down") as raised:
        protocol(held.url, extra_headers=sent, **GIVEN).say("Hello")
    headers = raised.value.response.headers
    assert [headers.get(name) for name in ("retry-after", "request-id", "set-cookie")] == [
        "7",
        "req_9",
        None,
    ]
    assert {name: upstream.calls[0].headers[name] for name in sent} == sent
    assert "key" in str(upstream.calls[0].headers.values())


def test_a_stored_response_never_holds_a_refused_reply(held, upstream):
    upstream.will(Said("Chase pays more.", id="bad"), Said(GOOD, id="good"))
    talk = Responses(held.url, **GIVEN)
    talk.say("Hello")
    assert talk.id == "resp_good"
    assert upstream.asked[1]["input"] == upstream.asked[0]["input"]
    assert "previous_response_id" not in upstream.asked[1]


@pytest.mark.parametrize(
    ("last_words", "status"), [("Chase pays more.", 400), ("That is all.", 200)]
)
def test_a_stream_that_failed_cannot_be_built_on(early, upstream, last_words, status):
    upstream.will(Said("Thanks for asking. " * 9 + last_words, id=str(status)), Said(GOOD))
    talk = Responses(early.url, "streamed", **GIVEN)
    try:
        talk.say("Hello")
    except FAILURES:
        assert status == 400
    recalled = {"input": [{"type": "item_reference", "id": f"msg_{status}"}]}
    for body in ({"input": "Go on", "previous_response_id": talk.id}, recalled):
        assert early.post("/v1/responses", body | GIVEN["extra_body"]).status == status


@pytest.mark.parametrize("state", [{"conversation": "conv_1"}, {"background": True}])
def test_state_that_cannot_be_checked_is_refused(held, upstream, state):
    upstream.will(Said(GOOD))
    answer = held.post("/v1/responses", {"input": "Hello"} | state | GIVEN["extra_body"])
    assert (answer.status, upstream.asked) == (400, [])
    assert f"`{next(iter(state))}`" in answer.error["message"]
    assert held.get("/v1/responses/resp_1").status == 404
