"""Fit the grounding check's weights to labelled answers, and measure them on unseen sources.

    python benches/refit_grounding.py labelled.jsonl -o weights.json

Each line has `response`, `evidence`, perhaps `query`, and `expect`: `{"faithful": true}`, or
`{"faithful": false}` with optional `spans`, each `[start, end]`, of what is unfaithful. `set` names
a group that is reported apart. Answers with the same evidence, or the same `source`, stay in one
fold. `FILE:2` makes each answer of that file count twice, and `FILE:2:0.65` also weighs each set as
if 65% of it were faithful. Needs the extra `fit`.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np
from msgspec.structs import asdict
from scipy.optimize import minimize

from stipule import StipuleError
from stipule.grounding.claims import Response, Trace
from stipule.grounding.classifier import DEFAULT_MODEL
from stipule.grounding.entailment import Entailment, resolve_model
from stipule.grounding.faults import find_faults
from stipule.grounding.reading.evidence import read_evidence
from stipule.grounding.requests import GroundRequest, read_passages
from stipule.grounding.scorer import Scorer
from stipule.grounding.support import Weights, features_of, load_weights

FOLDS = 5
THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9)
#: Features that describe a claim's setting. Any other is a sign of a fault, and can only cost.
EITHER_WAY = {"base", "claims", "alone", "length", "item", "copied", "brief", "terse", "digest"}
EITHER_WAY |= {"digest_new", "digest_scattered"}
#: A new word counts for half once true answers have added it in this many sources.
HALVING_SOURCES = 2
#: Or once this share of all sources has it.
COMMON = 0.1


@dataclass(eq=False)
class Answer:
    """A labelled response, read and checked for faults."""

    file: str
    group: str
    source: str
    weight: float
    faithful: bool
    spans: list[list[int]]
    response: Response

    @property
    def fold(self) -> int:
        return int(hashlib.sha256(self.source.encode()).hexdigest(), 16) % FOLDS

    def is_marked(self, start: int, end: int) -> bool:
        return any(span[0] < end and start < span[1] for span in self.spans)

    def labels(self) -> Iterator[tuple[list[Trace], bool]]:
        """Give groups of claims, and whether each group has an unfaithful one."""
        traces = self.response.traces
        if self.faithful or self.spans:
            for trace in traces:
                if not trace.sure_fault:
                    yield [trace], self.is_marked(trace.sentence.start, trace.sentence.end)
        elif traces and not any(trace.sure_fault for trace in traces):
            yield traces, True


class Remembered:
    """An entailment model whose scores are kept in a file, since a fit asks the same often."""

    def __init__(self, name: str, path: Path | None) -> None:
        self.name, self.path = name, path
        lines = path.read_text("utf-8").splitlines() if path and path.exists() else []
        self.scores = {(premise, claim): score for premise, claim, score in map(json.loads, lines)}

    def entails(self, premise: str, claim: str) -> float:
        if (premise, claim) not in self.scores:
            score = self.scores[premise, claim] = resolve_model(self.name).entails(premise, claim)
            if self.path:
                with self.path.open("a", encoding="utf-8") as file:
                    print(json.dumps([premise, claim, score]), file=file)
        return self.scores[premise, claim]


def read_answers(argument: str) -> list[Answer]:
    name, weight, share = re.fullmatch(r"(.*?)(?::(\d+\.?\d*)(?::(0\.\d+))?)?", argument).groups()
    if not (path := Path(name)).is_file():
        raise click.ClickException(f"{path}: there is no such file")
    answers = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                answers.append(read_answer(json.loads(line), path.stem, float(weight or 1)))
        except KeyError as error:
            raise click.ClickException(f"{path}:{number}: the record has no {error}") from None
        except (StipuleError, ValueError, TypeError, AttributeError) as error:
            raise click.ClickException(f"{path}:{number}: {error}") from None
    sizes = Counter((answer.group, answer.faithful) for answer in answers)
    for answer in answers if share else ():
        whole = sizes[answer.group, True] + sizes[answer.group, False]
        wanted = float(share) if answer.faithful else 1 - float(share)
        answer.weight *= wanted * whole / sizes[answer.group, answer.faithful]
    return answers


def read_answer(record: dict[str, Any], file: str, weight: float) -> Answer:
    passages, expect = read_passages(GroundRequest.read(record).evidence), record["expect"]
    if not isinstance(expect["faithful"], bool):
        raise ValueError("`expect.faithful` must be true or false")
    evidence = read_evidence(passages)
    query = evidence.read(record["query"]) if record.get("query") else None
    response = Response(record["response"], evidence, query)
    find_faults(response)
    source = str(record.get("source") or [passage.text for passage in passages])
    spans = [[int(start), int(end)] for start, end, *_ in expect.get("spans") or []]
    return Answer(
        file, record.get("set", "all"), source, weight, expect["faithful"], spans, response
    )


class WordCosts(dict[str, float]):
    """What each new word costs, from the sources in which true and false claims added it."""

    def __init__(self, answers: Sequence[Answer], start: Weights | None) -> None:
        super().__init__(start.word_costs if start else {})
        self.before = dict(self)
        self.sources: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for answer in answers:
            for trace in answer.response.traces if answer.faithful or answer.spans else ():
                for key, word in trace.new.items():
                    # A name or a number is never a way of putting things.
                    if key.isalpha() and not any(key in phrase.names for phrase in trace.phrases):
                        start = trace.sentence.start + trace.sentence.text.find(word)
                        self.sources[key][answer.is_marked(start, start + 1)].add(answer.source)
        # Words that texts on any subject use are ways of putting things, too.
        texts = {
            a.source: a.response.evidence.index
            for a in answers
            if not any(s.field for s in a.response.evidence.sentences)
        }
        uses = Counter(key for keys in texts.values() for key in keys if key.isalpha())
        self.common = {
            key: count / len(texts) / COMMON for key, count in uses.items() if count >= 10
        }
        self.update({key: self.cost(key, set()) for key in [*self.sources, *self.common]})

    def cost(self, key: str, left_out: set[str]) -> float:
        true, false = (len(sources - left_out) for sources in self.sources.get(key, (set(), set())))
        evidence = (true if true > 1 else 0) / HALVING_SOURCES + self.common.get(key, 0)
        return round(min(self.before.get(key, 1), (1 + false) / (1 + false + evidence)), 2)

    def unseen_by(self, answer: Answer) -> dict[str, float]:
        """Give the costs as they would be without this answer's source, as a new answer has it."""
        keys = {key for trace in answer.response.traces for key in trace.new}
        return {key: self.cost(key, {answer.source}) for key in keys}


def fit_weights(
    groups: list[tuple[list[Trace], bool, float]],
    fixed: dict[str, float] | None,
    start: dict[str, float],
) -> dict[str, float]:
    """Fit by likelihood, where a group of claims is faithful if each of them is.

    With `fixed`, the result is what to add to those weights for a claim that a model has read.
    A penalty keeps each weight near `start`, so that a small file can't move it far.
    """
    traces = [trace for group, _, _ in groups for trace in group]
    names = sorted({name for trace in traces for name in trace.features} | start.keys())
    features = np.array(
        [[trace.features.get(name, 0) for name in names] for trace in traces], float
    )
    offset = features @ np.array([(fixed or {}).get(name, 0) for name in names])
    if fixed is not None:
        features[[trace.entailment is None for trace in traces]] = 0
    member = np.repeat(np.arange(len(groups)), [len(group) for group, _, _ in groups])
    unfaithful, weight = (np.array([group[at] for group in groups]) for at in (1, 2))
    prior, penalty = np.array([start.get(name, 0.0) for name in names]), 1 if fixed is None else 4

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        each = -np.logaddexp(0, -(features @ weights + offset))
        whole = np.minimum(np.bincount(member, each), -1e-9)
        likelihood = np.where(unfaithful, np.log(-np.expm1(whole)), whole)
        slope = weight * np.where(unfaithful, np.exp(whole) / -np.expm1(whole), -1)
        moved = weights - prior
        gradient = features.T @ (slope[member] * -np.expm1(each)) + penalty * moved
        return penalty * moved @ moved / 2 - weight @ likelihood, gradient

    free = EITHER_WAY | {"entailment", "entailment_alone", "entailment_brief"}
    bounds = [(None, None if name in free else -(fixed or {}).get(name, 0)) for name in names]
    found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {
        name: round(float(size), 3)
        for name, size in zip(names, found, strict=True)
        if abs(size) > 0.001
    }


def score(answer: Answer, weights: Weights, model: Entailment | None) -> float:
    """Return the support of the weakest claim, or -1 for a sure fault."""
    scorer = Scorer(model, 0, None)
    scorer.weights = weights
    scorer.claims(answer.response, settle_early=True)
    return min((-1 if t.sure_fault else t.support for t in answer.response.traces), default=1)


def fit(
    answers: Sequence[Answer], model: Entailment | None, start: Weights | None, threshold: float
) -> Weights:
    costs = WordCosts(answers, start)
    for answer in answers:
        unseen = costs.unseen_by(answer)
        for trace in answer.response.traces:
            trace.features = features_of(trace, answer.response, unseen)
    groups = [(*label, answer.weight) for answer in answers for label in answer.labels()]
    plain = fit_weights(groups, None, dict(start.plain) if start else {})
    with_model = dict(start.with_model) if start else {}
    if model:
        for answer in answers:
            score(answer, Weights(0, plain, {}, costs.unseen_by(answer)), model)
        read = [group for group in groups if any(t.entailment is not None for t in group[0])]
        with_model = fit_weights(read, plain, with_model)
    return Weights(threshold, plain, with_model, {k: c for k, c in sorted(costs.items()) if c < 1})


def report(title: str, scores: dict[Answer, float]) -> None:
    """Print balanced accuracy, as the mean of each file's sets, and the faithful that pass."""
    click.echo(f"\n{title}: balanced accuracy (of each set), faithful answers that pass")
    for file in dict.fromkeys(answer.file for answer in scores):
        click.echo(file)
        for threshold in THRESHOLDS:
            right = defaultdict(lambda: defaultdict(list))
            for answer, support in scores.items():
                if answer.file == file:
                    right[answer.group][answer.faithful].append(
                        (support >= threshold) == answer.faithful
                    )
            sets = {
                name: 100 * fmean(map(fmean, marks.values()))
                for name, marks in sorted(right.items())
            }
            passed = [mark for marks in right.values() for mark in marks.get(True, [])]
            detail = ", ".join(f"{name} {figure:.0f}" for name, figure in sets.items())
            accuracy, share = fmean(sets.values()), 100 * fmean(passed or [0])
            click.echo(f"  {threshold:4}  {accuracy:.1f}  {share:3.0f}%  ({detail})")


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file of weights to write.",
)
@click.option(
    "--threshold", type=click.FloatRange(0, 1), help="The default that the file will hold."
)
@click.option(
    "--model", is_flag=False, flag_value=DEFAULT_MODEL, help="Also fit for this entailment model."
)
@click.option(
    "--scores",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the model's scores here.",
)
@click.option("--afresh", is_flag=True, help="Do not start from the built-in weights.")
@click.option("--credit", default="", help="Whose labels these are.")
def main(files, output, threshold, model, scores, afresh, credit):
    answers = [answer for file in files for answer in read_answers(file)]
    if len({answer.fold for answer in answers}) < 2 or len({a.faithful for a in answers}) < 2:
        raise click.ClickException(
            "a fit needs faithful and unfaithful answers, on several sources"
        )
    threshold = load_weights(None).threshold if threshold is None else threshold
    start = None if afresh else load_weights(None)
    reader = Remembered(model, scores) if model else None
    plain, with_model = {}, {}
    try:
        for fold in range(FOLDS):
            weights = fit([a for a in answers if a.fold != fold], reader, start, threshold)
            for answer in (a for a in answers if a.fold == fold):
                plain[answer] = score(answer, weights, None)
                with_model[answer] = score(answer, weights, reader)
        weights = fit(answers, reader, start, threshold)
    except StipuleError as error:
        raise click.ClickException(str(error)) from None
    report("On unseen sources", {answer: plain[answer] for answer in answers})
    if reader:
        report(
            "On unseen sources, with the model", {answer: with_model[answer] for answer in answers}
        )
    if output:
        output.write_text(
            json.dumps({"credit": credit} | asdict(weights), indent=1) + "\n", "utf-8"
        )


if __name__ == "__main__":
    main()
