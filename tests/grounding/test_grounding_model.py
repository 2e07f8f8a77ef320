"""The model tier, with the real default model."""

from importlib.util import find_spec

import pytest

import stipule

needs_model = pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `model`")

MATCH = ["The match was called off because the pitch was waterlogged. Tickets cost $30."]
REWORDED = "The game was cancelled owing to a flooded field."


class Credulous:
    def entails(self, premise, claim):
        return 1.0


def test_no_model_can_approve_a_wrong_value():
    assert stipule.ground(REWORDED, MATCH, model=Credulous()).approved
    assert not stipule.ground("Tickets cost $35.", MATCH, model=Credulous()).approved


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
