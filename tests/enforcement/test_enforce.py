import asyncio
import pickle

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SALES_REPLY, codes

import stipule

RULES = stipule.load()
ASKED = [{"role": "user", "content": "Hello"}]
SHORT_BULLET = SALES_REPLY.replace("\n\nImpact", "\n• Be brief [CV-AF-X-001].\nImpact")


class Model:
    """Gives its answers in turn, and notes how it was called."""

    def __init__(self, *answers):
        self.answers, self.calls = list(answers), []

    def __call__(self, messages, **options):
        self.calls.append((messages, options))
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer


def test_a_fix_saves_a_second_call_and_blocks_are_split_off():
    model = Model(SALES_REPLY.replace("\n\nImpact", "\nImpact"))
    outcome = RULES.enforce(model, ASKED, "sales-coach")
    assert outcome.text == SALES_REPLY.partition("\n\n<coach>")[0]
    assert outcome.blocks["coach"]["scores"]["clarity"] == 4
    assert model.calls == [(ASKED, {})]
    assert codes(outcome.attempts[0].original.errors) == {"SC_NO_SECTION_SEPARATION"}
    assert outcome.result == RULES.check(outcome.text, "sales-coach", blocks=outcome.blocks)


def test_one_reprompt_holds_every_remaining_error_and_the_rules_options():
    model = Model(SHORT_BULLET.replace('"empathy": 3', '"charm": 3'), SALES_REPLY)
    outcome = RULES.enforce(model, ASKED, "sales-coach")
    (asked, said, prompt), options = model.calls[1]
    assert (asked, said["content"]) == (ASKED[0], outcome.attempts[0].generated)
    assert options == {"max_tokens": 800, "temperature": 0.2}
    for part in (
        "Bullet 4 has a word count of 3",
        "20 to 35 words",
        "lack empathy",
        "charm is not",
        "whole reply",
    ):
        assert part in prompt["content"]
    assert "blank line" not in prompt["content"]
    assert [attempt.valid for attempt in outcome.attempts] == [False, True]
    assert len(ASKED) == 1


def test_no_valid_attempt_raises_or_falls_back():
    with pytest.raises(stipule.ContractError, match="in 2 attempts: RP_THIRD_PERSON") as raised:
        RULES.enforce(Model("", "The doctor nods."), ASKED, "role-play")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (len(copy.attempts), copy.result.valid) == (2, False)
    outcome = RULES.enforce(Model(""), ASKED, "role-play", max_attempts=1, fallback="Sorry.")
    assert (outcome.text, outcome.fell_back, outcome.result.valid) == ("Sorry.", True, False)


def test_the_finish_reason_counts():
    model = Model(stipule.Generation("I agree.", "length"), ("I do.", "stop"))
    assert RULES.enforce(model, ASKED, "role-play").text == "I do."


def test_an_exception_arrives_with_the_earlier_attempts():
    with pytest.raises(TimeoutError) as raised:
        RULES.enforce(Model("The doctor nods.", TimeoutError()), ASKED, "role-play")
    assert [attempt.generated for attempt in raised.value.attempts] == ["The doctor nods."]


def test_aenforce():
    model = Model("The doctor nods.", "I nod. <coach>{}</coach>")

    async def generate(messages, **options):
        return model(messages, **options)

    assert asyncio.run(RULES.aenforce(generate, ASKED, "role-play", scrub=True)).text == "I nod."
    assert "first person" in model.calls[1][0][-1]["content"]


@pytest.mark.parametrize(
    "options",
    [
        {"max_attempts": 0},
        {"generate": None},
        {"messages": "Hi"},
        {"phase": 0},
        {"fallback": 1},
        {"scrub": {"patiant": {}}},
        {"scrub": {"patient": {"age_years": "abc"}}},
        {"ground": {}},
    ],
)
def test_a_bad_option_costs_no_call(options):
    model = Model()
    with pytest.raises(stipule.InputError):
        RULES.enforce(**{"generate": model, "messages": ASKED, "mode": "role-play"} | options)
    assert not model.calls


def test_an_answer_that_is_no_text():
    with pytest.raises(stipule.InputError, match=r"must return text.*not NoneType"):
        RULES.enforce(Model(None), ASKED, "role-play")


def test_a_phrase_that_a_block_parted_is_caught_once_the_block_is_gone():
    rules = stipule.loads("mode m { block t error E { forbid /a b/ } }")
    with pytest.raises(stipule.ContractError):
        rules.enforce(Model("a <t>x</t> b"), ASKED, "m", max_attempts=1)


def test_the_clinical_gate_softens_and_blocks():
    model = Model("Take amoxicillin.", "Azithromycin always clears this infection.")
    scrub = {"patient": {"allergies": ["penicillin"]}}
    outcome = RULES.enforce(model, ASKED, "general-knowledge", scrub=scrub)
    assert outcome.text == "Azithromycin typically clears this infection."
    assert "penicillin" in model.calls[1][0][-1]["content"].lower()


def test_a_contraindication_box_hides_no_cut():
    scrub = {"patient": {"medications": ["warfarin"]}}
    with pytest.raises(stipule.ContractError, match="TRUNCATED"):
        RULES.enforce(
            Model("Take ibuprofen and"), ASKED, "general-knowledge", max_attempts=1, scrub=scrub
        )


def test_grounding_reprompts_with_its_hints():
    model = Model("The kettle costs $35.", "The kettle costs $30.")
    outcome = RULES.enforce(
        model, ASKED, "general-knowledge", ground={"evidence": ["The kettle costs $30."]}
    )
    assert [attempt.verdict.decision for attempt in outcome.attempts] == ["REVISE", "APPROVE"]
    assert outcome.attempts[0].verdict.revision_hints in model.calls[1][0][-1]["content"]


def test_no_evidence_is_not_worth_a_reprompt():
    with pytest.raises(stipule.ContractError, match="1 attempt: RETRY"):
        RULES.enforce(
            Model("The kettle costs $30."), ASKED, "general-knowledge", ground={"evidence": []}
        )


@given(
    st.lists(strategies.soup, min_size=3, max_size=3),
    st.integers(1, 3),
    st.sampled_from(RULES.modes),
)
def test_never_an_invalid_reply_and_never_too_many_calls(answers, max_attempts, mode):
    model = Model(*answers)
    outcome = RULES.enforce(model, ASKED, mode, max_attempts=max_attempts, fallback="none")
    assert len(outcome.attempts) == len(model.calls) <= max_attempts
    if outcome.fell_back:
        assert not any(
            RULES.fix(said, mode).result.valid and "coach>" not in said
            for said in answers[:max_attempts]
        )
    else:
        assert RULES.check(outcome.text, mode, blocks=outcome.blocks).valid


def test_instructions_follow_the_rules():
    assert "action_insight, resilience" in RULES.instructions("sales-coach")
    assert "blank line" in RULES.instructions("sales-coach")
    relaxed = RULES.configure(overrides={"SC_NO_SECTION_SEPARATION": "off"})
    assert "blank line" not in relaxed.instructions("sales-coach")
    derived = stipule.load(ROOT / "examples" / "support.stip").instructions("support")
    for part in ("online shop", "needs a ticket", '"risk free"', "TCK-", "120"):
        assert part in derived
