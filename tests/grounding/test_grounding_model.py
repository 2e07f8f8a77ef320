"""The model tier: with a checker of the caller's, and with the real default model."""

from importlib.util import find_spec

import pytest

import stipule

needs_model = pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `model`")

MATCH = ["The match was called off because the pitch was waterlogged. Tickets cost $30."]
REWORDED = "The game was cancelled owing to a flooded pitch."


class Checker:
    def __init__(self, score):
        self.score, self.asked = score, []

    def entails(self, premise, claim):
        self.asked.append((premise, claim))
        return self.score


def test_the_score_moves_the_support_either_way():
    low, none, high = (
        stipule.ground(REWORDED, MATCH, model=model).claims[0]
        for model in (Checker(0.0), None, Checker(1.0))
    )
    assert low.support < none.support < high.support
    assert (low.entailment, none.entailment, high.entailment) == (0, None, 1)


def test_no_model_can_approve_a_wrong_value():
    assert not stipule.ground("Tickets cost $35.", MATCH, model=Checker(1.0)).approved


def test_only_the_weakest_claims_are_put_to_the_model():
    checker = Checker(1.0)
    stipule.ground("Tickets cost $30. " * 20 + f"**{REWORDED}** [1]", MATCH, model=checker)
    assert checker.asked[0] == (MATCH[0], REWORDED)
    assert len(checker.asked) <= 3


def test_the_premise_is_short_and_has_what_bears_on_the_claim():
    checker, filler = Checker(1.0), [f"Stand {n} sells scarves and mugs." for n in range(200)]
    stipule.ground(REWORDED, [" ".join(filler), *MATCH], model=checker)
    [(premise, _)] = checker.asked
    assert "waterlogged" in premise
    assert len(premise.split()) <= 120


@pytest.mark.parametrize("score", [7, None, "yes", float("nan")])
def test_a_checker_must_give_a_probability(score):
    with pytest.raises(stipule.InputError, match="must return a probability"):
        stipule.ground(REWORDED, MATCH, model=Checker(score))


@needs_model
def test_the_model_accepts_a_paraphrase():
    assert not stipule.ground(REWORDED, MATCH).approved
    verdict = stipule.ground(REWORDED, MATCH, model=True)
    assert verdict.approved
    assert verdict.claims[0].entailment > 0.5


@needs_model
def test_the_model_catches_swapped_roles():
    evidence, swapped = ["The landlord sued the tenant."], "The tenant sued the landlord."
    assert not stipule.ground(swapped, evidence, model=True).approved


@needs_model
def test_the_end_of_a_long_sentence_is_read():
    rambling = "the club sells scarves and mugs and " * 90 + MATCH[0].lower()
    assert stipule.ground("The match was cancelled.", [rambling], model=True).approved


@needs_model
def test_a_folder_without_a_model_is_a_clear_error(tmp_path):
    with pytest.raises(stipule.InputError, match="cannot load the model"):
        stipule.ground(REWORDED, MATCH, model=tmp_path)
