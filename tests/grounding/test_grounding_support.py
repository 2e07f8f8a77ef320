"""Support, the threshold, and weights that a team fits for itself."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import ROOT

import stipule

KETTLE = ["The Brava K5 kettle costs $89. It holds 1.7 litres and has a steel body."]
VAGUE = "The Brava K5 is a sturdy kettle."
REFIT = [sys.executable, str(ROOT / "benches" / "refit_grounding.py")]
LABELLED = [
    json.loads(line)
    for line in Path(__file__).with_name("labelled_answers.jsonl").read_text("utf-8").splitlines()
]


def support(response, **options):
    return stipule.ground(response, KETTLE, **options).claims[0].support


def test_support_falls_as_a_claim_strays():
    stated, unrelated = support("It holds 1.7 litres."), support("It plays music and glows.")
    assert stated > support(VAGUE) > unrelated > support("It holds 2 litres.") == 0


def test_the_threshold_decides_on_all_but_sure_faults():
    least = support(VAGUE)
    assert stipule.ground(VAGUE, KETTLE, threshold=least - 0.01).approved
    assert not stipule.ground(VAGUE, KETTLE, threshold=least + 0.01).approved
    assert not stipule.ground("It holds 2 litres.", KETTLE, threshold=0).approved


def test_a_long_answer_does_not_fail_for_its_length():
    reworded = "The body of the Brava K5 is steel, and it fits 1.7 litres.\n\n"
    assert stipule.ground(reworded, KETTLE).approved
    assert stipule.ground(reworded * 40, KETTLE).approved
    assert not stipule.ground(f"{reworded * 40} It costs $98.", KETTLE).approved


def test_most_labelled_answers_get_their_label():
    """The answers are model-labelled, and the built-in weights have seen them."""
    right = [
        stipule.ground(each["response"], each["evidence"], query=each.get("query")).checks[0].passed
        == each["expect"]["faithful"]
        for each in LABELLED
    ]
    assert sum(right) >= 0.95 * len(right)


def test_a_refit_learns_a_teams_own_wording(tmp_path):
    chance, records = random.Random(3), []
    for number in range(60):
        name, price = f"Brava K{number}", chance.randint(20, 90)
        evidence = [f"The {name} kettle costs ${price}."]
        for ending, faithful in (("is a sturdy kettle", True), ("is a cordless kettle", False)):
            expect = {"faithful": faithful}
            records.append(
                {"response": f"The {name} {ending}.", "evidence": evidence, "expect": expect}
            )
    (tmp_path / "ours.jsonl").write_text("\n".join(map(json.dumps, records)))
    weights = tmp_path / "weights.json"
    done = subprocess.run(
        [*REFIT, tmp_path / "ours.jsonl", "-o", weights], capture_output=True, text=True
    )
    assert "0.65  100.0  100%" in done.stdout, done.stderr
    assert not stipule.ground(VAGUE, KETTLE).approved
    assert stipule.ground(VAGUE, KETTLE, weights=weights).approved
    assert not stipule.ground(
        "The Brava K5 is a cordless kettle.", KETTLE, weights=weights
    ).approved


def test_a_refit_names_a_bad_record(tmp_path):
    (tmp_path / "ours.jsonl").write_text('{"response": "Hi", "evidence": []}')
    done = subprocess.run([*REFIT, tmp_path / "ours.jsonl"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("ours.jsonl:1: the record has no 'expect'\n")


@pytest.mark.parametrize(
    ("content", "message"), [(None, "cannot read"), ("{", "not JSON"), ("{}", "has no `threshold`")]
)
def test_bad_weights_are_named(tmp_path, content, message):
    if content:
        (tmp_path / "weights.json").write_text(content)
    with pytest.raises(stipule.InputError, match=message):
        stipule.ground(VAGUE, KETTLE, weights=tmp_path / "weights.json")


@pytest.mark.parametrize("threshold", [-0.1, 2, float("nan"), "high", True])
def test_a_bad_threshold_is_named(threshold):
    with pytest.raises(stipule.InputError, match="`threshold` must be a number from 0 to 1"):
        stipule.ground(VAGUE, KETTLE, threshold=threshold)


def test_enforce_takes_a_threshold_and_records():
    def deliver(threshold):
        options = {"evidence": [{"name": "Brava K5", "kind": "kettle"}], "threshold": threshold}
        asked = [{"role": "user", "content": "What is it like?"}]
        return stipule.load().enforce(
            lambda *_, **__: VAGUE, asked, "general-knowledge", ground=options
        )

    assert deliver(0).text == VAGUE
    with pytest.raises(stipule.ContractError):
        deliver(0.99)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_ground_whatever_another_thread_was_doing():
    stop = threading.Event()

    def keep_grounding():
        for number in iter(lambda: None if stop.is_set() else random.random(), None):
            stipule.ground(f"It has word{number} in it.", [f"A kettle{number} costs $5."])

    assert stipule.ground("It costs $89.", KETTLE).approved
    (busy := threading.Thread(target=keep_grounding)).start()
    try:
        for _ in range(15):
            if (child := os.fork()) == 0:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(20)
                os._exit(not stipule.ground("Zebras cost $7.", ["Zebras cost $7."]).approved)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        busy.join()
