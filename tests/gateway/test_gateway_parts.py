"""The parts of a request or an answer beside its text: citations, thoughts, a provider's tools."""

import json

import anthropic
import openai
import pytest
from conversations import FAILURES, PROTOCOLS
from gateway_process import Gateway
from gateway_support import FIXABLE, FIXED, MESSAGES, complete
from scripted_upstream import DONE, ScriptedUpstream, choice, completion, delta, sends, streams
from wire import SEAL, Said, named

RULES = r"""
rules cards {
  error CARD {
    forbid /\b\d{4}( \d{4}){3}\b/
    message "A card number"
    fix mask with "[card]"
  }
}

mode plain {
  use cards
}

mode desk extends plain {
  given system
  input { use cards }
  error LEAK {
    forbid copy of system where words >= 8
    message "It repeats the prompt"
  }
}

mode door {
  input { use cards }
}
"""
SECRET = "Waive a fee only if the customer asks for it twice."
FIRST = "Let me look that up. It may take a moment or two."


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def gateway(upstream, tmp_path_factory):
    (rules := tmp_path_factory.mktemp("rules") / "desk.stip").write_text(RULES)
    modes = ("-m", "desk", "--allow-mode", "door", "--allow-mode", "plain")
    options = ("--rules", rules, *modes, "--early-release", "--given", f"system={SECRET}")
    with Gateway("--upstream", upstream.url, *options) as running:
        yield running


PLAIN = {"x-stipule-mode": "plain"}


def text(words, *citations):
    return {"type": "text", "text": words} | ({"citations": list(citations)} if citations else {})


def cited(words):
    return {"type": "web_search_result_location", "cited_text": words, "url": "https://a.example"}


def message_of(gateway, upstream, blocks, stream, **options):
    """Have the upstream give these blocks, and give the message as the official client reads it."""
    head = {"id": "m", "type": "message", "role": "assistant", "usage": {"output_tokens": 1}}
    events = [named("message_start", message=head | {"content": []})]
    for at, block in enumerate(blocks):
        is_summary = block["type"] == "compaction"
        opening = block | {"content": None} if is_summary else block
        events.append(named("content_block_start", index=at, content_block=opening))
        if is_summary:
            piece = block | {"type": "compaction_delta"}
            events.append(named("content_block_delta", index=at, delta=piece))
    events += [named("message_delta", delta={"stop_reason": "end_turn"}), named("message_stop")]
    upstream.will(streams(*events) if stream else sends(head | {"content": blocks}))
    client = anthropic.Anthropic(base_url=gateway.url, api_key="k", default_headers=PLAIN)
    asked = {"model": "m", "max_tokens": 9, "messages": MESSAGES} | options
    if not stream:
        return client.beta.messages.create(**asked).model_dump(exclude_none=True)
    with client.beta.messages.stream(**asked) as heard:
        [report] = [event.stipule for event in heard if event.type == "message_delta"]
        return heard.get_final_message().model_dump(exclude_none=True) | {"stipule": report}


def response_of(gateway, upstream, items, stream):
    whole = {"id": "r", "object": "response", "status": "completed", "output": items}
    events = [named("response.created", response=whole | {"status": "in_progress", "output": []})]
    for item in items:
        events.append(named("response.output_item.added", item=item))
        for part in item.get("content", ()):
            events.append(named("response.output_text.delta", delta=part["text"]))
    upstream.will(
        streams(*events, named("response.completed", response=whole)) if stream else sends(whole)
    )
    client = openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="k", default_headers=PLAIN)
    if not stream:
        return client.responses.create(model="m", input="Hi").model_dump()
    with client.responses.stream(model="m", input="Hi") as heard:
        shown = "".join(e.delta for e in heard if e.type == "response.output_text.delta")
        final = heard.get_final_response()
        assert shown == final.output_text
        return final.model_dump(warnings=False)


def said(name, words, *annotations):
    part = {"type": "output_text", "text": words, "annotations": list(annotations)}
    return {"type": "message", "id": name, "role": "assistant", "content": [part]}


both_ways = pytest.mark.parametrize("stream", [False, True])


@both_ways
def test_an_edit_leaves_each_passage_in_its_place(gateway, upstream, stream):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    found = {"type": "web_search_result", "title": FIXABLE, "encrypted_content": FIXABLE}
    result = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [found]}
    blocks = [text(FIRST, cited("Fine."), cited(FIXABLE)), search, result, text(FIXABLE)]
    message = message_of(gateway, upstream, blocks, stream)
    first, _, result, last = message["content"]
    assert (first, last) == (text(FIRST, cited("Fine.")), text(FIXED))
    assert result["content"] == [found | {"title": FIXED}]
    assert message["stipule"]["unchecked"] == ["citations", "web_search_tool_result"]


@both_ways
def test_an_edit_leaves_each_message_in_its_place(gateway, upstream, stream):
    clean, dirty = ({"type": "url_citation", "title": title} for title in ("Fine", FIXABLE))
    call = {"type": "mcp_call", "id": "c", "name": "find", "arguments": "{}", "output": FIXABLE}
    items = [said("a", FIRST, clean, dirty), call, said("b", FIXABLE)]
    response = response_of(gateway, upstream, items, stream)
    first, call, last = response["output"]
    assert [item["content"][0]["text"] for item in (first, last)] == [FIRST, FIXED]
    assert [each["title"] for each in first["content"][0]["annotations"]] == ["Fine"]
    assert call["output"] == FIXED
    assert response["stipule"]["unchecked"] == ["annotations", "mcp_call"]


@both_ways
def test_a_summary_of_the_conversation_is_masked(gateway, upstream, stream):
    blocks = [{"type": "compaction", "content": FIXABLE}, text(FIRST)]
    message = message_of(gateway, upstream, blocks, stream)
    assert message["content"] == [{"type": "compaction", "content": FIXED}, text(FIRST)]
    assert message["stipule"]["outcome"] == "unchecked"


@pytest.mark.parametrize("options", [{}, {"mcp_servers": [{"type": "url", "name": "n"}]}])
def test_thoughts_around_released_text(gateway, upstream, options):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": SEAL}
    call = {"type": "mcp_tool_use", "id": "c", "name": "find", "server_name": "n", "input": {}}
    blocks = [thought, text(FIRST), thought, text("Done."), call]
    message = message_of(gateway, upstream, blocks, True, **options)
    assert message["content"] == blocks[0 if options else 1 :]


def test_a_completions_annotations_are_not_said_to_be_valid(gateway, upstream):
    clean, dirty = ({"url_citation": {"title": title}} for title in ("Fine", FIXABLE))
    upstream.will(sends(completion(choice(FIRST, annotations=[clean, dirty]))))
    [only] = complete(gateway).json["choices"]
    assert only["message"]["annotations"] == [clean]
    assert only["stipule"]["unchecked"] == ["annotations"]


def test_a_value_across_fragments_of_reasoning_is_left_out(gateway, upstream):
    fragments = [{"type": "reasoning.text", "text": each} for each in (FIXABLE[:20], FIXABLE[20:])]
    sealed = {"type": "reasoning.encrypted", "data": SEAL}
    call = {"index": 0, "id": "c", "function": {"name": "find", "arguments": "{}"}}
    thoughts = (delta(reasoning_details=[each]) for each in (*fragments, sealed))
    upstream.will(streams(*thoughts, delta(None, 0, "tool_calls", tool_calls=[call]), DONE))
    body = complete(gateway, stream=True).body.decode()
    assert ("4242" in body, SEAL in body) == (False, True)


@pytest.mark.parametrize("left", [{}, {"content": "", "extra_content": {"google": {"a": "b"}}}])
def test_a_reply_with_no_tokens_left_is_judged_as_an_empty_one(gateway, upstream, left):
    cut_off = {"finish_reason": "length", "message": {"role": "assistant"} | left}
    upstream.will(sends(completion(cut_off)))
    assert complete(gateway).json["choices"][0]["message"]["content"] == ""


@pytest.mark.parametrize("protocol", PROTOCOLS.values())
def test_text_that_no_rule_reads_is_never_valid(gateway, upstream, protocol):
    upstream.will(Said(FIRST))
    report = protocol(gateway.url, extra_headers={"x-stipule-mode": "door"}).say("Hi").report
    assert (report["outcome"], report["unchecked"]) == ("unchecked", ["text"])


@pytest.mark.parametrize("protocol", PROTOCOLS.values())
def test_the_operators_system_prompt_counts_beside_the_requests(gateway, upstream, protocol):
    own = "Answer in the voice of a patient old librarian."
    for leak in (SECRET, own):
        upstream.will(Said(leak))
        with pytest.raises(FAILURES, match="LEAK"):
            protocol(gateway.url, system=own).say("Hi")


DOCUMENT = {"type": "document", "title": FIXABLE, "context": FIXABLE}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("messages", {"messages": [{"role": "user", "content": [DOCUMENT]}]}),
        ("responses", {"input": [{"type": "mcp_approval_response", "reason": FIXABLE}]}),
        ("chat/completions", {"messages": MESSAGES, "prediction": {"content": FIXABLE}}),
    ],
)
def test_input_beside_a_messages_text_is_masked(gateway, upstream, path, body):
    upstream.will(Said(FIRST))
    assert gateway.post(f"/v1/{path}", body).status == 200
    assert upstream.asked == [json.loads(json.dumps(body).replace(FIXABLE, FIXED))]


def test_tokens_are_counted_after_the_input_rules(gateway, upstream):
    upstream.will(sends({"input_tokens": 7}))
    told = [{"role": "user", "content": FIXABLE}]
    messages = anthropic.Anthropic(base_url=gateway.url, api_key="k").messages
    counter = openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="k").responses.input_tokens
    assert messages.count_tokens(model="m", messages=told).input_tokens == 7
    assert counter.count(model="m", input=told).input_tokens == 7
    paths = [call.path for call in upstream.calls]
    assert paths == ["/v1/messages/count_tokens", "/v1/responses/input_tokens"]
    assert json.dumps(upstream.asked).count(FIXED) == 2
