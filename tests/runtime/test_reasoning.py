"""A model's reasoning is never checked, and never delivered."""

import pytest
from support import codes

import stipule
from stipule.authoring.examples import firings
from stipule.enforcement.rules import engine_of

OWN = stipule.loads("""
block think
mode m { error SECRET { forbid "secret" fails "A secret." } }
mode inside extends m { starts in think }
mode data { block data error JSON { each reply require is json or has data } }
""")
BOTH = pytest.mark.parametrize(
    ("rules", "mode"), [(OWN, "m"), (stipule.load(), "general-knowledge")], ids=["own", "built-in"]
)


def delivered(rules, mode, text):
    return rules.enforce(lambda messages, **_: text, [], mode, max_attempts=1).text


def streamed(mode, chunks):
    stream = OWN.stream(mode)
    return "".join(map(stream.feed, chunks)) + stream.close().text


@BOTH
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<think>A secret ` plan\n```</think>\n\nHello.", "Hello."),
        ("Secret plan.\n</think>\n\nHello.", "Hello."),
        ("<think>Secret.</think> More secret.</THINK>Hello.", "Hello."),
        ("Use the <think> tag to reason.", "Use the <think> tag to reason."),
        ("It says <think> and then `</think>` too.", "It says <think> and then `</think>` too."),
        (
            "Use <think> so:\n```\n<think>a</think>\n```",
            "Use <think> so:\n```\n<think>a</think>\n```",
        ),
        ("Well, <think> a secret</think> hello.", "Well, hello."),
        ("It ends with `</think>` there.", "It ends with `</think>` there."),
        ('{"a": "It ends with </think> there."}', '{"a": "It ends with </think> there."}'),
        ("Hello.\n\n<think>a secret</think>", "Hello."),
    ],
)
def test_what_is_delivered(rules, mode, text, shown):
    assert delivered(rules, mode, text) == shown


@BOTH
@pytest.mark.parametrize("text", ["<think>never closed", "<think>a</think>\n", "A plan.</think>"])
def test_a_reply_with_nothing_to_show_is_not_valid(rules, mode, text):
    assert codes(rules.check(text, mode).errors) == {"EMPTY_RESPONSE"}
    assert rules.check(text, mode, finish_reason="tool_calls").valid


@pytest.mark.parametrize("tag", ["think", "thinking", "reasoning"])
@pytest.mark.parametrize("mode", stipule.load().modes)
def test_every_built_in_mode_hides_it(mode, tag):
    reply = "I wonder. What did you feel [1]?"
    hidden = f"<{tag}>In my clinic, the rep should:\nImpact: [ref]</{tag}>\n{reply}"
    assert codes(stipule.check(hidden, mode).errors) == codes(stipule.check(reply, mode).errors)


def test_json_or_a_block_may_follow_it():
    assert delivered(OWN, "data", '<think>a</think>\n{"a": 1}') == '{"a": 1}'
    assert delivered(OWN, "data", "<think>a</think><data>1</data>") == ""
    assert not OWN.check('<think>a</think>{"a": "b\\nsecret"}', "m").valid


def test_a_mode_whose_replies_start_inside_it():
    text = "A plan, and a secret. More.\n</think>\n\nHello there."
    assert delivered(OWN, "inside", text) == streamed("inside", text).strip() == "Hello there."
    assert delivered(OWN, "inside", f"<think>{text}") == "Hello there."
    assert streamed("inside", "A plan that is cut off. More") == ""
    assert OWN.check("Hello.", "inside", blocks={"think": "A plan."}).valid
    mode = engine_of(OWN).mode("inside")
    [rule] = [rule for rule in mode.spec.rules if rule.code == "SECRET"]
    assert firings(mode, rule, rule.examples[0])


def test_without_that_a_stream_can_only_drop_what_it_still_holds():
    assert streamed("m", ["A plan.</think>Hello."]) == "Hello."
    assert streamed("m", ["A plan ", "here.</think>Hello."]) == "A plan Hello."


def test_a_reply_can_start_only_in_a_block():
    with pytest.raises(stipule.CompileError, match="only start in a block, not `sentence`"):
        stipule.loads("mode m { starts in sentence error E { forbid url } }")
