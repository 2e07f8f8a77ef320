"""/v1/chat/completions, through the official client."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from gateway_process import Gateway
from gateway_support import (
    BAD,
    FIXABLE,
    FIXED,
    GOOD,
    MESSAGES,
    RULES,
    client_of,
    complete,
    create,
    final,
)
from scripted_upstream import (
    DONE,
    ScriptedUpstream,
    choice,
    completion,
    delta,
    drops,
    event,
    events,
    hangs,
    says,
    sends,
    streams,
)

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
CALL = {"id": "call_1", "type": "function", "function": {"name": "track", "arguments": '{"n": 7}'}}
LOGPROBS = {"content": [{"token": "4242", "logprob": -0.5, "bytes": None, "top_logprobs": []}]}


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


def serving(upstream, *options):
    return Gateway("--upstream", upstream.url, "--rules", RULES, "--mode", "shop", *options)


@pytest.fixture(scope="module")
def gateway(upstream):
    with serving(upstream, "--allow-mode", "lenient") as running:
        yield running


@pytest.fixture(scope="module")
def early(upstream):
    with serving(upstream, "--early-release", "--allow-field", "reasoning") as running:
        yield running


@pytest.fixture(scope="module")
def observer(upstream):
    with serving(upstream, "--observe", "--phase", 2) as running:
        yield running


@both_ways
def test_a_valid_reply_arrives_whole(gateway, upstream, stream):
    upstream.will(GOOD)
    answer = final(gateway, stream, seed=7)
    [only] = answer.choices
    assert (only.message.role, only.message.content) == ("assistant", GOOD)
    assert (only.finish_reason, answer.system_fingerprint) == ("stop", "fp_1")
    [call] = upstream.calls
    assert (call.path, call.asked["seed"], call.asked["messages"]) == (
        "/v1/chat/completions",
        7,
        MESSAGES,
    )
    assert call.headers["authorization"] == "Bearer client-key"


@both_ways
def test_a_fix_costs_no_second_call(gateway, upstream, stream):
    upstream.will(FIXABLE)
    assert final(gateway, stream).choices[0].message.content == FIXED
    assert len(upstream.calls) == 1


@both_ways
def test_a_reprompt_quotes_the_fault_and_usage_is_summed(gateway, upstream, stream):
    upstream.will(BAD, GOOD)
    answer = final(gateway, stream, **{"stream_options": {"include_usage": True}} if stream else {})
    assert answer.choices[0].message.content == GOOD
    assert (answer.usage.total_tokens, answer.usage.prompt_tokens_details.cached_tokens) == (30, 4)
    *_, said, correction = upstream.asked[1]["messages"]
    assert said == {"role": "assistant", "content": BAD}
    assert "Don't say risk free" in correction["content"]


@both_ways
def test_a_hopeless_reply_is_a_422_that_does_not_quote_it(gateway, upstream, stream):
    upstream.will(says(BAD, size=1))
    with pytest.raises(openai.UnprocessableEntityError) as caught:
        create(gateway, stream=stream)
    assert (caught.value.type, caught.value.body["codes"]) == ("contract_violation", ["PROMISE"])
    assert "risk" not in caught.value.response.text + gateway.log
    assert len(upstream.calls) == 2


@both_ways
def test_every_choice_is_enforced(gateway, upstream, stream):
    upstream.will(says(GOOD, BAD, FIXABLE), "It is on its way.")
    choices = final(gateway, stream, n=3).choices
    assert [each.message.content for each in choices] == [GOOD, "It is on its way.", FIXED]
    assert [each.index for each in choices] == [0, 1, 2]
    assert "n" not in upstream.asked[1]


def test_one_hopeless_choice_refuses_them_all(gateway, upstream):
    upstream.will(says(GOOD, BAD), BAD)
    assert complete(gateway, n=2).status == 422


@pytest.mark.parametrize(
    ("script", "outcome"), [([GOOD], "valid"), ([FIXABLE], "fixed"), ([BAD, GOOD], "reprompted")]
)
def test_the_outcome_is_reported(gateway, upstream, script, outcome):
    upstream.will(*script)
    answer = complete(gateway)
    report = answer.json["choices"][0]["stipule"]
    assert report["outcome"] == answer.headers["x-stipule-outcome"] == outcome
    assert report["attempts"] == len(script)


def test_a_block_is_split_off(gateway, upstream):
    upstream.will(GOOD + '\n<notes>{"mood": 2}</notes>')
    [only] = complete(gateway).json["choices"]
    assert (only["message"]["content"], only["stipule"]["blocks"]) == (GOOD, {"notes": {"mood": 2}})


def test_a_reprompt_takes_the_rules_options_unless_the_model_refuses_them(gateway, upstream):
    refusal = sends({"error": {"message": "no temperature"}}, 400)
    upstream.will(sends(completion(choice("It", "length"))), refusal, GOOD)
    assert complete(gateway, max_completion_tokens=5).status == 200
    options = [(each["max_completion_tokens"], each.get("temperature")) for each in upstream.asked]
    assert options == [(5, None), (900, 0.2), (5, None)]


@pytest.mark.parametrize("members", [{"tool_calls": [CALL]}, {"refusal": "I can't help."}])
def test_a_choice_without_text_passes_as_unchecked(gateway, upstream, members):
    upstream.will(sends(completion(choice(None, **members))))
    [only] = complete(gateway, {"X-Stipule-Mode": "lenient"}).json["choices"]
    assert only["message"] == {"role": "assistant", "content": None, **members}
    assert only["stipule"].items() >= {"outcome": "unchecked", "attempts": 1}.items()


def test_a_streamed_tool_call_is_put_together(gateway, early, upstream):
    opening = CALL | {"index": 0, "function": {"name": "track", "arguments": '{"n"'}}
    rest = {"index": 0, "function": {"arguments": ": 7}"}}
    parts = delta(tool_calls=[opening]), delta(tool_calls=[rest]), delta(None, 0, "tool_calls")
    upstream.will(streams(*parts, DONE))
    for each in (gateway, early):
        [call] = final(each, stream=True).choices[0].message.tool_calls
        assert (call.id, call.function.name, call.function.arguments) == (
            "call_1",
            "track",
            '{"n": 7}',
        )


def test_text_beside_a_tool_call_is_checked(gateway, upstream):
    upstream.will(sends(completion(choice(BAD, tool_calls=[CALL]))))
    assert complete(gateway).status == 422


@both_ways
def test_unchecked_text_is_dropped_unless_allowed(gateway, early, upstream, stream):
    thoughts = {"reasoning": "secret-1", "novel_field": {"text": "secret-2"}, "refusal": "secret-3"}
    whole = completion(choice(GOOD, logprobs=LOGPROBS, **thoughts) | {"text": "secret-4"})
    parts = [delta(**thoughts), *events(GOOD)]
    upstream.will(streams(*parts) if stream else sends(whole))
    strict, allowing = (complete(each, stream=stream).body for each in (gateway, early))
    assert b"Friday" in strict
    assert b"secret" not in strict
    assert b'"token"' not in strict
    assert (allowing.count(b"secret"), allowing.count(b"secret-1")) == (1, 1)


@pytest.mark.parametrize(("text", "kept"), [(GOOD, LOGPROBS), (FIXABLE, None)])
def test_logprobs_are_dropped_after_an_edit(gateway, upstream, text, kept):
    upstream.will(sends(completion(choice(text, logprobs=LOGPROBS)) | {"vendor": "kept"}))
    answer = complete(gateway).json
    assert (answer["choices"][0]["logprobs"], answer["vendor"]) == (kept, "kept")


def test_a_model_that_only_reasons_is_asked_again(gateway, upstream):
    upstream.will(sends(completion(choice(None, "length", reasoning_content="Hmm"))), GOOD)
    assert create(gateway).choices[0].message.content == GOOD


def test_content_in_parts_is_read(gateway, upstream):
    parts = [{"type": "text", "text": text} for text in ("It is risk ", "free.")]
    upstream.will(sends(completion(choice(parts))))
    assert complete(gateway).error["codes"] == ["PROMISE"]


UNREADABLE = {
    "not JSON": sends(f"<html>{BAD}</html>".encode()),
    "a list": sends([BAD]),
    "no choices": sends({"output": BAD}),
    "empty choices": sends({"choices": []}),
    "a legacy choice": sends({"choices": [{"text": BAD}]}),
    "no content": sends({"choices": [{"message": {"body": BAD}}]}),
    "content as an object": sends(completion(choice({"text": BAD}))),
    "an unknown part": sends(completion(choice([{"type": "speech", "text": BAD}]))),
    "audio alone": sends(completion(choice(None, audio={"transcript": BAD}))),
    "text for tool calls": sends(completion(choice(None, tool_calls=BAD))),
    "a bad second choice": sends(completion(GOOD, {"text": BAD})),
    "a chunk that is no JSON": streams(b"data: risk free\n\n", DONE),
    "a legacy chunk": streams(event({"choices": [{"text": BAD}]}), DONE),
    "another protocol": streams(event({"type": "text.delta", "delta": BAD}), DONE),
    "text beside null content": sends(completion(choice(None, output=BAD))),
    "a delta in another field": streams(delta(text=BAD), DONE),
    "no chunk": streams(DONE),
}


@both_ways
@pytest.mark.parametrize("shape", UNREADABLE)
def test_an_unreadable_reply_is_never_a_pass(gateway, upstream, shape, stream):
    upstream.will(UNREADABLE[shape])
    checks = gateway.count("checks_total")
    answer = complete(gateway, stream=stream)
    assert (answer.status, answer.error["type"]) == (502, "upstream_unreadable")
    assert "risk" not in answer.body.decode() + gateway.log
    assert gateway.count("checks_total") == checks


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_may_be_cut_anywhere(gateway, early, upstream, line_end):
    text = GOOD.encode("utf-16-le")
    halves = [
        text[at : at + 2].decode("utf-16-le", "surrogatepass") for at in range(0, len(text), 2)
    ]
    data = b"".join([b": waiting\n\n", *map(delta, halves), delta(None, 0, "stop"), DONE])
    data = data.replace(b"\\u00f6", "ö".encode()).replace(b"\n", line_end)
    upstream.will(streams(*(data[at : at + 7] for at in range(0, len(data), 7))))
    for each in (gateway, early):
        assert final(each, stream=True).choices[0].message.content == GOOD


@pytest.mark.parametrize(
    ("tail", "kind"), [(b"data: [DONE]", None), (b'data: {"choices": [{"del', "upstream_dropped")]
)
def test_a_mark_may_open_a_stream_and_its_last_blank_line_may_be_missing(
    gateway, upstream, tail, kind
):
    upstream.will(streams(b"\xef\xbb\xbf", delta(GOOD), tail))
    answer = complete(gateway).json
    assert answer.get("error", {}).get("type") == kind
    assert kind or answer["choices"][0]["message"]["content"] == GOOD


def test_a_stream_comes_even_if_the_upstream_sends_none(gateway, upstream):
    upstream.will(sends(completion(FIXABLE)))
    chunks = list(create(gateway, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == FIXED


@both_ways
@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (400, openai.BadRequestError),
        (401, openai.AuthenticationError),
        (429, openai.RateLimitError),
        (503, openai.InternalServerError),
    ],
)
def test_upstream_errors_keep_their_kind(gateway, upstream, status, kind, stream):
    error = {"message": "No.", "type": "their_type", "code": "their_code", "failed_generation": BAD}
    upstream.will(sends({"error": error}, status, retry_after=7))
    with pytest.raises(kind) as caught:
        create(gateway, stream=stream)
    assert (caught.value.code, caught.value.body["message"]) == ("their_code", "No.")
    assert caught.value.response.headers["retry-after"] == "7"
    assert "risk" not in caught.value.response.text


def test_the_clients_own_retry_works(gateway, upstream):
    upstream.will(sends(b"slow down", 429, retry_after_ms=5), GOOD)
    answer = client_of(gateway, max_retries=1).chat.completions.create(model="m", messages=MESSAGES)
    assert answer.choices[0].message.content == GOOD


@pytest.mark.parametrize(
    ("act", "kind"),
    [
        (drops, "upstream_dropped"),
        (streams(delta(GOOD), complete=False), "upstream_dropped"),
        (streams(delta(GOOD)), "upstream_dropped"),
        (streams(delta(GOOD), event({"error": {"message": "Overloaded"}})), "upstream_error"),
        (sends(b"", 307, location="/v1/elsewhere"), "upstream_error"),
    ],
)
def test_a_reply_that_stops_short_is_an_error(gateway, upstream, act, kind):
    upstream.will(act)
    with pytest.raises(openai.InternalServerError) as caught:
        create(gateway, stream=True)
    assert (caught.value.status_code, caught.value.type, len(upstream.calls)) == (502, kind, 1)


def test_a_slow_upstream_is_a_504_and_an_absent_one_a_502():
    upstream = ScriptedUpstream()
    with serving(upstream, "--timeout", 0.3) as gateway:
        with upstream:
            for act in (hangs, streams(delta("It"), hangs)):
                upstream.will(act)
                answer = complete(gateway, stream=True)
                assert (answer.status, answer.error["type"]) == (504, "upstream_timeout")
        answer = complete(gateway)
        assert (answer.status, answer.error["type"]) == (502, "upstream_unreachable")


@pytest.mark.parametrize("server", ["gateway", "early", "observer"])
@pytest.mark.parametrize("act", [hangs, streams(delta(GOOD + " And "), hangs)])
def test_a_client_that_leaves_cancels_the_upstream_call(request, upstream, server, act):
    upstream.will(act)
    connection = request.getfixturevalue(server).connect()
    body = json.dumps({"messages": MESSAGES, "stream": True})
    connection.request("POST", "/v1/chat/completions", body)
    assert upstream.hanging.wait(10)
    connection.close()
    assert upstream.hung_up.wait(10)


def test_the_header_names_only_allowed_modes(gateway, upstream):
    upstream.will(BAD)
    statuses = {
        mode: complete(gateway, {"X-Stipule-Mode": mode}).status
        for mode in ("lenient", "Shop Desk", "other", "nonsense")
    }
    assert statuses == {"lenient": 200, "Shop Desk": 422, "other": 403, "nonsense": 400}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"messages": []}, "`messages`"),
        ({"stream": "yes"}, "`stream`"),
        ({"stipule": []}, "`stipule`"),
        ({"stipule": {"pateint": {}}}, "did you mean `patient`"),
        ({"stipule": {"patient": {"age_years": "old"}}}, "`patient.age_years`"),
        ({"stipule": {"phase": 1}}, "no field 'phase'"),
        ({"stipule": {"scrub": {"audit_log": "log"}}}, "no field 'audit_log'"),
        ({"stipule": {"ground": {"evidence": [], "model": "m"}}}, "no field 'model'"),
        ({"stipule": {"ground": {}}}, "`stipule.ground.evidence`"),
        ({"stipule": {"references": {"A-B-1": 3}}}, "A-B-1"),
    ],
)
def test_a_bad_request_costs_no_call_of_the_model(gateway, upstream, body, named):
    upstream.will(GOOD)
    answer = complete(gateway, **body)
    assert (answer.status, upstream.calls) == (400, [])
    assert named in answer.error["message"]


def test_a_patient_switches_on_the_clinical_gate_and_is_not_forwarded(gateway, upstream):
    upstream.will("Take amoxicillin 500 mg three times a day.")
    answer = complete(gateway, stipule={"patient": {"allergies": ["penicillin"]}})
    assert (answer.status, answer.error["codes"]) == (422, ["DRUG-ALLERGY"])
    assert all("stipule" not in asked for asked in upstream.asked)

    upstream.will("Take ibuprofen 400 mg for the pain.")
    [only] = complete(gateway, stipule={"patient": {"medications": ["warfarin"]}}).json["choices"]
    assert only["stipule"]["scrub"]["status"] == "flagged"
    assert "CONTRAINDICATION" in only["message"]["content"]


def test_a_gate_holds_an_early_stream(early, upstream):
    upstream.will("The parcel weighs 9 kg. It left on Monday.", "The parcel weighs 2 kg.")
    options = {"stipule": {"ground": {"evidence": ["The parcel weighs 2 kg. It left on Monday."]}}}
    [only] = final(early, stream=True, extra_body=options).choices
    assert only.message.content == "The parcel weighs 2 kg."


def test_the_operator_can_switch_on_both_gates(upstream):
    with serving(upstream, "--scrub", "--ground") as gateway:
        upstream.will("This drug cures asthma.")
        assert complete(gateway).status == 400
        options = {"scrub": False, "ground": {"evidence": ["This drug effectively treats asthma."]}}
        [only] = complete(gateway, stipule=options).json["choices"]
    assert only["message"]["content"] == "This drug effectively treats asthma."
    assert only["stipule"]["ground"]["decision"] == "APPROVE"


def test_early_release_shows_text_before_the_model_has_finished(early, upstream):
    seen = threading.Event()
    first, rest = delta(GOOD + " More news "), delta("soon.<notes>hidden</notes>", 0, "stop")
    upstream.will(streams(first, lambda _: seen.wait(20), rest, DONE))
    chunks = create(early, stream=True)
    assert next(chunks).choices[0].delta.role == "assistant"
    texts = [next(chunks).choices[0].delta.content]
    seen.set()
    assert "soon" not in texts[0]
    texts += [chunk.choices[0].delta.content or "" for chunk in chunks]
    assert "".join(texts) == GOOD + " More news soon."


def test_early_release_keeps_choices_apart(early, upstream):
    upstream.will(says(GOOD, "It is late. We are sorry for that.", "No."))
    messages = [each.message for each in final(early, stream=True, n=3).choices]
    assert [each.content for each in messages] == [
        GOOD,
        "It is late. We are sorry for that.",
        "No.",
    ]
    assert {each.role for each in messages} == {"assistant"}


@pytest.mark.parametrize("cut", range(len("risk free") + 1))
def test_early_release_shows_no_part_of_a_forbidden_phrase(early, upstream, cut):
    parts = delta(f"{GOOD} It is {'risk free'[:cut]}"), delta(f"{'risk free'[cut:]}. Bye now.")
    upstream.will(streams(*parts, delta(None, 0, "stop"), DONE))
    shown = []
    with pytest.raises(openai.APIError) as caught:
        shown.extend(chunk.choices[0].delta.content for chunk in create(early, stream=True))
    assert caught.value.type == "contract_violation"
    assert "".join(shown)
    assert f"{GOOD} It is ".startswith("".join(shown))


def test_early_release_still_repairs_while_nothing_was_shown(early, upstream):
    upstream.will("Risk free!", GOOD)
    assert final(early, stream=True).choices[0].message.content == GOOD


def test_an_early_stream_that_is_dropped_ends_in_an_error(early, upstream):
    upstream.will(streams(delta(GOOD + " And then "), complete=False))
    with pytest.raises(openai.APIError) as caught:
        list(create(early, stream=True))
    assert caught.value.type == "upstream_dropped"


@pytest.mark.parametrize("server", ["gateway", "early"])
def test_concurrent_streams_are_neither_lost_nor_mixed(request, upstream, server):
    gateway, count = request.getfixturevalue(server), 40
    texts = [f"Order {number} has left. It is parcel {number}." for number in range(count)]
    together = threading.Barrier(count, timeout=20)

    def answer(line):
        parts = events(texts[line.asked["seed"]])
        streams(*parts[:9], lambda _: together.wait(), *parts[9:])(line)

    def read(seed):
        chunks = map(json.loads, complete(gateway, stream=True, seed=seed).events[:-1])
        return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)

    upstream.will(answer)
    with ThreadPoolExecutor(count) as pool:
        assert list(pool.map(read, range(count))) == texts


@both_ways
def test_observing_changes_nothing_and_counts(observer, upstream, stream):
    before = observer.count("findings_total", mode="shop", code="PROMISE")
    upstream.will(BAD)
    sent = b"".join(events(BAD)) if stream else json.dumps(completion(BAD)).encode()
    assert complete(observer, stream=stream).body == sent
    assert final(observer, stream).choices[0].message.content == BAD
    assert len(upstream.calls) == 2
    assert observer.count("findings_total", mode="shop", code="PROMISE") == before + 2


@pytest.mark.parametrize("shape", ["no choices", "another protocol"])
def test_observing_counts_an_unreadable_reply_as_such(observer, upstream, shape):
    before = observer.count("replies_total", outcome="unreadable"), observer.count("checks_total")
    upstream.will(UNREADABLE[shape])
    assert BAD.encode() in complete(observer).body
    assert observer.count("replies_total", outcome="unreadable") == before[0] + 1
    assert observer.count("checks_total") == before[1]


def test_the_metrics_say_what_the_next_phase_would_block(observer, upstream):
    upstream.will("Yes!! Today!!", GOOD)
    assert [complete(observer).headers["x-stipule-outcome"] for _ in "12"] == ["valid", "valid"]
    assert observer.count("would_block_total", mode="shop", phase="3") == 1
    assert observer.count("would_block_findings_total", phase="3", code="SHOUTING") == 1


def test_the_list_of_models_is_relayed(gateway, upstream):
    upstream.will(sends({"object": "list", "data": [{"id": "scripted"}]}))
    assert [model.id for model in client_of(gateway).models.list()] == ["scripted"]
    assert upstream.calls[0].path == "/v1/models"
