"""The model tier: an entailment model on the CPU, for claims that reword their evidence."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

from stipule.grounding.document import Sentence
from stipule.grounding.evidence import Evidence
from stipule.runtime.errors import InputError, missing_extra, wrong_type

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"

_PREMISE_WORDS = 200
_RETRIEVED = 60
#: Once a chosen sentence has a key, the key counts this much towards the next choice.
_REPEAT_WEIGHT = 0.4
_MOST_TOKENS = 512
_WINDOW_OVERLAP = 64


@runtime_checkable
class Entailment(Protocol):
    """Anything that says how surely a premise implies a claim."""

    def entails(self, premise: str, claim: str) -> float:
        """Return a probability."""


ModelChoice = Entailment | str | os.PathLike[str] | bool | None


def resolve_model(model: ModelChoice) -> Entailment | None:
    """Turn the `model` argument into a model. True means the default one."""
    if model is None or model is False:
        return None
    if model is True:
        return _load(DEFAULT_MODEL)
    if isinstance(model, str | os.PathLike):
        return _load(os.fspath(model))
    if isinstance(model, Entailment):
        return model
    raise wrong_type("model", "a name, a folder, True, or an object with `entails`", model)


class _Classifier:
    """A sequence classifier with an `entailment` label, run by Transformers."""

    def __init__(self, name: str) -> None:
        if (os.path.isabs(name) or name.startswith(".")) and not os.path.isdir(name):
            raise InputError(f"cannot load the model `{name}`: there is no such folder")
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra("the model tier", "model") from None
        transformers.utils.logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
            self._network: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32
            )
        except Exception as error:  # The hub, the disk and each weight format raise their own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot load the model `{name}`: {cause}") from None
        self._network.eval().requires_grad_(False)
        labels = {label.lower(): int(at) for at, label in self._network.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(
                f"`{name}` is not an entailment model: its labels are {', '.join(labels)}"
            )
        self._label = labels["entailment"]
        self._limit = min(self._tokenizer.model_max_length, _MOST_TOKENS)
        self._lock = threading.Lock()

    def entails(self, premise: str, claim: str) -> float:
        """Each part of a long claim must follow from some window of a long premise."""
        with self._lock:
            scores = []
            for part in self._windows(claim, self._limit // 3, 0):
                room = self._limit - len(self._tokenizer(part)["input_ids"]) - 8
                windows = self._windows(premise, room, min(_WINDOW_OVERLAP, room // 4))
                scores.append(max(self._score(window, part) for window in windows))
            return min(scores)

    def _windows(self, text: str, size: int, overlap: int) -> list[str]:
        tokens = self._tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        if len(tokens) <= size:
            return [text]
        parts = [tokens[at : at + size] for at in range(0, len(tokens) - overlap, size - overlap)]
        return [text[part[0][0] : part[-1][1]] for part in parts]

    def _score(self, premise: str, claim: str) -> float:
        logits = self._network(**self._tokenizer(premise, claim, return_tensors="pt")).logits
        return float(logits.softmax(-1)[0, self._label])


@lru_cache(maxsize=2)
def _load(name: str) -> Entailment:
    return _Classifier(name)


def premise_for(claim: Sentence, evidence: Evidence) -> str:
    """Gather the sentences that bear on a claim, from anywhere in the evidence, in their order."""
    weights = {key: evidence.weight(key) for key in claim.keys}
    candidates = evidence.closest(claim.keys, (*claim.names, *claim.topic), _RETRIEVED)
    # Room that is left goes to the opening sentences, which tend to say what it is all about.
    candidates = list(dict.fromkeys([*candidates, *evidence.sentences[:_RETRIEVED]]))
    chosen: set[Sentence] = set()
    room = _PREMISE_WORDS
    while candidates and room > 0:
        best = max(candidates, key=lambda s: sum(w for k, w in weights.items() if k in s.keys))
        candidates.remove(best)
        added = {best, best.header or best.antecedent or best} - chosen
        size = _size(list(added))
        if size <= room or not chosen:
            chosen |= added
            room -= size
            for key in best.keys & weights.keys():
                weights[key] *= _REPEAT_WEIGHT
    return " ".join(sentence.text for sentence in evidence.sentences if sentence in chosen)


def _size(sentences: Sequence[Sentence]) -> int:
    return sum(len(sentence.text.split()) for sentence in sentences)
