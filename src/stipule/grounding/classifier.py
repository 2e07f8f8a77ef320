"""Load an entailment classifier, and run it by ONNX Runtime where it can, else by PyTorch."""

import hashlib
import inspect
import math
import os
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stipule.runtime.errors import InputError, StipuleError, missing_extra

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
#: The weights were fitted on the scores of this revision.
_REVISIONS = {DEFAULT_MODEL: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"}
_MOST_TOKENS, _WINDOW_OVERLAP = 512, 64
#: Takes the tokenizer's arrays, and gives a logit for each label.
Network = Callable[[dict[str, Any]], list[float]]


class _Classifier:
    """A sequence classifier with an `entailment` label."""

    def __init__(self, name: str) -> None:
        if (os.path.isabs(name) or name.startswith(".")) and not os.path.isdir(name):
            raise InputError(f"cannot load the model `{name}`: there is no such folder")
        if not find_spec("transformers"):
            raise missing_extra("the model tier", "model")
        import transformers

        transformers.utils.logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
        revision = _REVISIONS.get(name, "main")
        try:
            config = transformers.AutoConfig.from_pretrained(name, revision=revision)
            labels = {label.lower(): int(at) for at, label in config.id2label.items()}
            if "entailment" not in labels:
                found = ", ".join(labels)
                raise InputError(f"`{name}` is not an entailment model: its labels are {found}")
            tokenizers: Any = transformers.AutoTokenizer
            self._tokenizer = tokenizers.from_pretrained(name, revision=revision)
            revision = getattr(config, "_commit_hash", None) or revision
            self._network = _open(name, revision, self._tokenizer)
        except StipuleError:
            raise
        except Exception as error:  # The hub, the disk and each weight format raise their own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot load the model `{name}`: {cause}") from None
        self._label = labels["entailment"]
        self._limit = min(self._tokenizer.model_max_length, _MOST_TOKENS)

    def entails(self, premise: str, claim: str) -> float:
        """Each part of a long claim must follow from some window of a long premise."""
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
        logits = self._network(dict(self._tokenizer(premise, claim, return_tensors="np")))
        odds = [math.exp(logit - max(logits)) for logit in logits]
        return odds[self._label] / sum(odds)


load_classifier = lru_cache(maxsize=2)(_Classifier)


def _open(name: str, revision: str, tokenizer: Any) -> Network:
    """Use the folder's own ONNX file, or one that is converted once and then kept."""
    files = sorted(Path(name).glob("*.*")) if os.path.isdir(name) else []
    identity = [name, revision, *((file.resolve(), file.stat().st_mtime_ns) for file in files)]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "stipule")
    converted = cache / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}.onnx"
    has_runtime = find_spec("onnxruntime")
    for path in (Path(name, "model.onnx"), converted):
        if has_runtime and path.is_file():
            return _session(path)
    if not find_spec("torch"):
        raise missing_extra("a model that is not in ONNX form", "model")
    import torch
    import transformers

    classifiers: Any = transformers.AutoModelForSequenceClassification
    model = classifiers.from_pretrained(name, revision=revision, dtype=torch.float32)
    model.eval().requires_grad_(False)

    def run(inputs: dict[str, Any]) -> list[float]:
        return list(model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits[0].tolist())

    if has_runtime:
        # A network that can't be converted, or a disk that can't be written, only costs speed.
        with suppress(Exception):
            _convert(model, run, tokenizer, converted)
            return _session(converted)
    return run


def _convert(model: Any, run: Network, tokenizer: Any, target: Path) -> None:
    import torch

    sample = dict(tokenizer("A short premise.", "A claim.", return_tensors="pt"))
    names = [name for name in inspect.signature(model.forward).parameters if name in sample]
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path, axes = Path(folder, "model.onnx"), {name: {1: "tokens"} for name in names}
        torch.onnx.export(
            model, (), str(path), kwargs=sample, input_names=names, dynamic_axes=axes, dynamo=False
        )
        # Tracing can freeze a length into the graph, so it is tried on another.
        longer = dict(tokenizer("The shop is shut. " * 9, "It is open.", return_tensors="np"))
        pairs = zip(_session(path)(longer), run(longer), strict=True)
        is_same = all(abs(ours - theirs) < 0.01 for ours, theirs in pairs)
        # A network of over 2 GB is written as several files, and is left to PyTorch.
        if is_same and len(os.listdir(folder)) == 1:
            path.replace(target)


def _session(path: Path) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # A pool of threads does not survive a fork, so there is none unless one is asked for.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda inputs: session.run(None, {n: inputs[n] for n in names})[0][0].tolist()
