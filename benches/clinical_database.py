"""Time the clinical gate with a made-up database the size of a licensed one.

python benches/clinical_database.py
"""

import csv
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from test_clinical_speed import PATIENT, REPLIES

from stipule import scrub
from stipule.clinical import Tables, load_tables

NAMES, PAIRS, INGREDIENTS = 30_000, 250_000, 3_000
SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstvxz" for vowel in "aeiou"]
ENDINGS = ["mab", "pril", "statin", "olol", "azole", "cillin", "tinib", "ine", "ex", "one"]
# The drugs of the timed replies get the most pairs, as they would in a real database.
BUSY = ["warfarin", "acetaminophen", "ibuprofen", "metformin", "lisinopril"]
LOAD = """
import sys, time
from stipule.clinical import load_tables
start = time.perf_counter()
load_tables(sys.argv[1])
print(time.perf_counter() - start)
"""


def write_database(folder: Path) -> list[tuple[str, str]]:
    """Write the two files, with a text of its own for each pair, and give the pairs."""
    chance = random.Random(1)
    spellings: dict[str, None] = {}
    while len(spellings) < NAMES:
        spellings["".join(chance.choices(SYLLABLES, k=3)) + chance.choice(ENDINGS)] = None
    names = list(spellings)
    drugs = names[:INGREDIENTS]
    pairs = dict.fromkeys((busy, drug) for busy in BUSY for drug in chance.sample(drugs, 1_000))
    while len(pairs) < PAIRS:
        first, second = sorted(chance.sample(drugs, 2))
        pairs[first, second] = None
    with open(folder / "drugs.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["name", "other_names", "source"])
        for index, drug in enumerate(drugs):
            rows.writerow([drug, "; ".join(names[index + INGREDIENTS :: INGREDIENTS]), "made up"])
    with open(folder / "interactions.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["drug", "other_drug", "severity", "details", "recommendation", "source"])
        for first, second in pairs:
            details = f"{first} slows the clearance of {second}, whose level may then turn toxic."
            rows.writerow([first, second, "HIGH", details, "Choose another drug.", "made up"])
    return list(pairs)


def seconds(work: Callable[[], object], times: int = 1) -> float:
    """Give the processor time of one run."""
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) / times


def ratio(text: str, large: Tables) -> float:
    """Time a call with both sets of tables in turn, and compare their best times."""
    rounds = [
        [seconds(lambda t=t: scrub(text, patient=PATIENT, tables=t), 100) for t in (None, large)]
        for _ in range(15)
    ]
    small_time, large_time = map(min, zip(*rounds, strict=True))
    return large_time / small_time


def main() -> None:
    """Print the figures."""
    with tempfile.TemporaryDirectory() as folder:
        pairs = write_database(Path(folder))
        print(f"compile once: {seconds(lambda: load_tables(folder)):.1f} s")
        command = [sys.executable, "-c", LOAD, folder]
        loads = [float(subprocess.check_output(command)) for _ in range(3)]
        print(f"load in a new process: {min(loads):.2f} to {max(loads):.2f} s")
        large = load_tables(folder)
    for first, second in random.Random(2).sample(pairs, 200):
        result = scrub(f"Start {first}.", patient={"medications": [second]}, tables=large)
        assert result.status == "flagged", (first, second)
    for name, (text, status, _) in REPLIES.items():
        assert scrub(text, patient=PATIENT, tables=large).status == status
        print(f"a call, against the built-in tables ({name}): {ratio(text, large):.2f} times")


if __name__ == "__main__":
    main()
