"""What products do with a text, through the public interface alone, so that any release can run it.

As a program, it answers `against_release.py`: a line of JSON in, and one out.
"""

import itertools
import json
import sys
import time

import stipule

RULES = stipule.load()
PIECE = 4  # characters, about one token
PATIENT = {
    "age_years": 58,
    "pregnant": False,
    "conditions": ["type 2 diabetes", "hypertension"],
    "medications": ["metformin 500 mg", "lisinopril", "Coumadin"],
    "allergies": ["penicillin"],
}


def pieces_of(text):
    return [text[at : at + PIECE] for at in range(0, len(text), PIECE)]


def checker(replies):
    """Check each reply, and read its errors and warnings."""
    calls = [(reply["text"], reply["mode"], reply.get("blocks")) for reply in replies]
    check = RULES.check

    def run():
        for text, mode, blocks in calls:
            result = check(text, mode, blocks=blocks)
            _ = result.errors, result.warnings

    return run


def streamer(replies):
    """Stream each reply to its end, asking after each piece whether it is blocked."""
    calls = [(pieces_of(reply["text"]), reply["mode"]) for reply in replies]

    def run():
        for pieces, mode in calls:
            stream = RULES.stream(mode)
            for piece in pieces:
                _ = stream.feed(piece), stream.blocked
            stream.close()

    return run


def scrubber(replies):
    return lambda: [stipule.scrub(reply["text"], patient=PATIENT) for reply in replies]


def shown(reply):
    """Give the length of all that a stream has released, after each piece."""
    stream = RULES.stream(reply["mode"])
    return list(itertools.accumulate(len(stream.feed(p)) for p in pieces_of(reply["text"])))


def answer(work, records):
    if work == "shown":
        return shown(records[0])
    run = {"check": checker, "stream": streamer, "scrub": scrubber}[work](records)
    # So short a turn would mostly time the caches that the other side has emptied.
    repeats = 20 if work == "check" else 1
    start = time.process_time()
    for _ in range(repeats):
        run()
    return (time.process_time() - start) / repeats


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), flush=True)
