"""The model tier: with a checker of the caller's, a tiny network, and the real default model."""

import os
import shutil
from importlib.util import find_spec

import pytest

import stipule
from stipule.grounding import classifier

needs_model = pytest.mark.skipif(
    not find_spec("transformers") and not os.environ.get("STIPULE_EXTRAS"),
    reason="needs the extra `model`; run .ci/extras",
)
MODEL = os.environ.get("STIPULE_TEST_MODEL") or True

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
    verdict = stipule.ground(REWORDED, MATCH, model=MODEL)
    assert verdict.approved
    assert verdict.claims[0].entailment > 0.5


@needs_model
def test_the_model_catches_swapped_roles():
    evidence, swapped = ["The landlord sued the tenant."], "The tenant sued the landlord."
    assert not stipule.ground(swapped, evidence, model=MODEL).approved


@needs_model
def test_the_end_of_a_long_sentence_is_read():
    rambling = "the club sells scarves and mugs and " * 90 + MATCH[0].lower()
    assert stipule.ground("The match was cancelled.", [rambling], model=MODEL).approved


@needs_model
def test_a_folder_without_a_model_is_a_clear_error(tmp_path):
    with pytest.raises(stipule.InputError, match="cannot load the model"):
        stipule.ground(REWORDED, MATCH, model=tmp_path)


def save_tiny_model(folder, labels):
    """Save a real network of random weights, which needs no download."""
    import torch
    import transformers

    torch.manual_seed(0)
    folder.mkdir()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "match", "game", "pitch", "was"]
    (folder / "vocab.txt").write_text("\n".join(words))
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    return folder


@needs_model
def test_a_model_scores_alike_in_pytorch_converted_and_from_its_onnx_file(tmp_path, monkeypatch):
    def score(folder, cache):
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        classifier.load_classifier.cache_clear()
        return stipule.ground(REWORDED, MATCH, model=folder).claims[0].entailment

    folder = save_tiny_model(tmp_path / "tiny", ["entailment", "other"])
    (tmp_path / "no-folder").touch()
    in_pytorch = score(folder, tmp_path / "no-folder")
    assert 0.01 < in_pytorch < 0.99
    assert score(folder, tmp_path) == pytest.approx(in_pytorch, abs=1e-3)
    [converted] = (tmp_path / "stipule").iterdir()
    shutil.move(converted, folder / "model.onnx")
    (folder / "model.safetensors").unlink()
    assert score(folder, tmp_path) == pytest.approx(in_pytorch, abs=1e-3)


@needs_model
def test_a_classifier_of_something_else_is_a_clear_error(tmp_path):
    folder = save_tiny_model(tmp_path / "tiny", ["glad", "sad"])
    with pytest.raises(stipule.InputError, match="its labels are glad, sad"):
        stipule.ground(REWORDED, MATCH, model=folder)
