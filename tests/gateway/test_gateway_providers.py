"""What real providers and clients do that the formats' own descriptions leave out."""

import json

import openai
import pytest
from conversations import PROTOCOLS
from gateway_process import Gateway
from gateway_support import BAD, FIXABLE, FIXED, GOOD, MESSAGES, RULES, client_of, complete, final
from scripted_upstream import (
    DONE,
    ENVELOPE,
    ScriptedUpstream,
    choice,
    completion,
    delta,
    events,
    sends,
    streams,
)
from wire import Said

CALL = ("track", '{"n": 7}')


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def gateway(upstream):
    options = ("--rules", RULES, "--mode", "shop", "--allow-mode", "lenient")
    with Gateway("--upstream", upstream.url, *options) as running:
        yield running


@pytest.mark.parametrize("ids", [("a", "b"), ("", "")])
def test_parallel_calls_that_share_an_index_stay_apart(gateway, upstream, ids):
    functions = [{"name": "track", "arguments": f'{{"n": {n}}}'} for n in (1, 2)]
    calls = [
        {"index": 0, "id": name, "type": "function", "function": function}
        for name, function in zip(ids, functions, strict=True)
    ]
    upstream.will(streams(*(delta(tool_calls=[c]) for c in calls), delta(None, 0, "stop"), DONE))
    delivered = final(gateway, stream=True).choices[0].message.tool_calls
    assert [call.function.arguments for call in delivered] == ['{"n": 1}', '{"n": 2}']


def test_a_thinking_part_is_left_out(gateway, upstream):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": BAD}]}
    parts = [thought, {"type": "text", "text": GOOD}]
    upstream.will(sends(completion(choice(parts))))
    assert final(gateway, stream=False).choices[0].message.content == GOOD
    upstream.will(streams(delta([thought]), delta(GOOD), delta(None, 0, "stop"), DONE))
    assert final(gateway, stream=True).choices[0].message.content == GOOD


@pytest.mark.parametrize("left", [{}, {"message": {"role": "assistant"}}])
def test_a_filtered_choice_is_judged_as_an_empty_one(gateway, upstream, left):
    upstream.will(sends(ENVELOPE | {"choices": [{"finish_reason": "content_filter"} | left]}))
    [only] = complete(gateway).json["choices"]
    assert (only["finish_reason"], only["message"]["content"]) == ("content_filter", "")


@pytest.mark.parametrize("data", [b'{"type": "ping"}', b"2026-01-01 10:00:00"])
def test_a_ping_is_passed_over(gateway, upstream, data):
    upstream.will(streams(b"event: ping\ndata: %s\n\n" % data, *events(GOOD)))
    assert final(gateway, stream=True).choices[0].message.content == GOOD


def test_reasoning_beside_a_call_is_masked_and_said_to_be_unchecked(gateway, upstream):
    upstream.will(Said("", (CALL,), FIXABLE))
    [only] = complete(gateway).json["choices"]
    assert only["message"]["reasoning_content"] == FIXED
    assert only["stipule"]["outcome"] == "unchecked"
    assert only["stipule"]["unchecked"] == ["reasoning_content"]


@pytest.mark.parametrize("protocol", PROTOCOLS.values())
def test_a_call_that_no_rule_reads_is_never_valid(gateway, upstream, protocol):
    upstream.will(Said(GOOD, (CALL,)))
    report = protocol(gateway.url, extra_headers={"x-stipule-mode": "lenient"}).say("Hi").report
    assert (report["outcome"], report["unchecked"]) == ("unchecked", ["tool_calls"])


def test_a_refusal_is_masked(gateway, upstream):
    upstream.will(sends(completion(choice(None, refusal=FIXABLE))))
    assert complete(gateway).json["choices"][0]["message"]["refusal"] == FIXED
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": FIXABLE}]}
    upstream.will(sends({"output": [refusal]}))
    answer = gateway.post("/v1/responses", {"input": "Hi"}).json
    assert answer["output"][0]["content"] == [{"type": "refusal", "refusal": FIXED}]
    assert answer["stipule"]["outcome"] == "unchecked"


@pytest.mark.parametrize(
    ("path", "given", "asked"),
    [
        ("chat/completions", {}, {}),
        ("chat/completions", {"max_tokens": 4000}, {"max_tokens": 4000}),
        ("chat/completions", {"max_completion_tokens": 5}, {"max_completion_tokens": 900}),
        ("responses", {}, {}),
        ("responses", {"max_output_tokens": 5}, {"max_output_tokens": 900}),
        ("messages", {"max_tokens": 5}, {"max_tokens": 900}),
    ],
)
def test_a_reprompt_only_raises_the_limit_that_was_set(gateway, upstream, path, given, asked):
    upstream.will(Said("It", cut_off=True), Said(GOOD))
    assert gateway.post(f"/v1/{path}", {"messages": MESSAGES} | given).status == 200
    assert {name: value for name, value in upstream.asked[1].items() if "token" in name} == asked


@pytest.mark.parametrize(
    ("path", "asking"),
    [
        ("chat/completions", {"response_format": {"type": "json_object"}}),
        ("responses", {"text": {"format": {"type": "json_schema"}}}),
        ("messages", {"output_config": {"format": {"type": "json_schema"}}}),
    ],
)
def test_a_reply_that_must_be_json_stays_json(upstream, path, asking):
    written = {"advice": "This drug always works.", "sure": True}
    upstream.will(Said(json.dumps(written)))
    with Gateway("--upstream", upstream.url, "--rules", RULES, "-m", "lenient", "--scrub") as gated:
        answer = gated.post(f"/v1/{path}", {"messages": MESSAGES} | asking).json
    [holder] = answer.get("choices") or answer.get("output") or [answer]
    content = holder.get("message", holder)["content"]
    delivered = json.loads(content if isinstance(content, str) else content[0]["text"])
    assert delivered.keys() == written.keys()
    assert "always" not in delivered["advice"]


def test_a_reply_that_can_never_be_read_is_asked_for_once(gateway, upstream):
    upstream.will(sends({"choices": "none"}))
    with pytest.raises(openai.InternalServerError):
        client_of(gateway, max_retries=2).chat.completions.create(model="m", messages=MESSAGES)
    assert len(upstream.asked) == 1


@pytest.mark.parametrize(
    "body", [[{"error": {"code": 400, "message": "No such model"}}], {"detail": "No such model"}]
)
def test_an_error_of_another_shape_keeps_its_message(gateway, upstream, body):
    upstream.will(sends(body, 400))
    assert complete(gateway).error["message"] == "No such model"


def test_metrics_come_in_the_format_that_is_asked_for(gateway):
    answer = gateway.get("/metrics", {"accept": "application/openmetrics-text; version=1.0.0"})
    assert answer.headers["content-type"].startswith("application/openmetrics-text")
    assert answer.body.endswith(b"# EOF\n")
    assert gateway.get("/metrics").headers["content-type"].startswith("text/plain")


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("/openai", "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21"),
        ("/v1", "/v1/chat/completions"),
    ],
)
def test_azures_client(upstream, base, path):
    upstream.will(Said(FIXABLE))
    options = ("--upstream", upstream.url.replace("/v1", base), "--rules", RULES, "-m", "shop")
    with Gateway(*options, STIPULE_API_KEY="ours", STIPULE_UPSTREAM_KEY="theirs") as azure:
        client = openai.AzureOpenAI(
            azure_endpoint=azure.url, api_key="ours", api_version="2024-10-21"
        )
        answer = client.chat.completions.create(model="gpt-4o", messages=MESSAGES)
        assert client.responses.create(model="gpt-4o", input="Hi").output_text == FIXED
        newer = openai.OpenAI(base_url=f"{azure.url}/openai/v1", api_key="ours")
        newer.chat.completions.create(model="gpt-4o", messages=MESSAGES)
    assert upstream.calls[-1].path == base.removesuffix("/v1") + "/v1/chat/completions"
    assert answer.choices[0].message.content == FIXED
    assert (upstream.calls[0].path, upstream.calls[0].headers["api-key"]) == (path, "theirs")
