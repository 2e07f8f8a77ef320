"""Measure the worst cases: floods, long lists of terms, start-up, memory and streams."""

import random
import resource
import string
import subprocess
import sys
import time

from common import RULES, fastest, fixer, read_replies
from workloads import checker

import stipule

FLOODS = {
    "no full stop": "word ",
    "only [": "[",
    "only digits": "1",
    "only bullets": "• ",
    'only "I "': "I ",
    "only emoji": "🎉",
    "only terms": "risk ",
    "only questions": "how? ",
    "only citations": "[1]",
    "only patterns": "[HR]",
    "only sentences": "a. ",
    "only blocks": "<coach></coach>",
    "only line feeds": "\n",
    "only numbers": "4111 ",
    "only cards": "4242 4242 4242 4242, ",
    "only IBANs": "Pay GB82 WEST 1234 5698 7654 32. ",
    "only phones": "Call (415) 555-0132. ",
    "only addresses": "From 203.0.113.42 or a@b.co. ",
    "only promotion": "It works well off-label, and is 100% safe. ",
}
# Here each `#` is a random digit and each `?` a random letter, which the processor cannot predict.
RANDOM_FLOODS = {
    "cards": "4### #### #### ####\n",
    "bold cards": "- **4### #### #### ####**\n",
    "phones": "(4##) ###-####, ",
    "emails": "??????.?????@???????.com ",
    "keys": f"sk-{'???#' * 12}\n",
    "a table of all": "??????,?????@?????.org,###-###-####,###-##-####,4###############\n",
}
PACKS = """import builtin "pii" import builtin "secrets" import builtin "promotion"
mode packs { use mask_pii, mask_secrets, promotion }"""
JUDGES = dict.fromkeys(RULES.modes, RULES) | {"packs": stipule.loads(PACKS)}
# Where every character occurs, no pattern can be ruled out.
EVERY_CHARACTER = f"**{string.printable}**"
# The kernel's own high-water mark, unlike ru_maxrss, is not inherited from the parent.
PEAK_MEMORY = """
import re, sys, stipule
peak = lambda: int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
unit, count, mode, packs = sys.argv[1:]
rules = stipule.loads(packs) if mode == "packs" else stipule.load()
text = unit * int(count); rules.check("a", mode)
open("/proc/self/clear_refs", "w").write("5"); before = peak()
rules.check(text, mode); print(peak() - before)
"""
START_UP = """
import time; start = time.perf_counter()
import stipule; stipule.check("I agree.", "role-play"); print(time.perf_counter() - start)
"""


def python(script, *arguments):
    return float(subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)]))


def flood(unit, size, mode, end=""):
    text = unit * (size // len(unit.encode())) + end

    def run():
        result = JUDGES[mode].check(text, mode)
        return result.errors, result.warnings

    return run


def slowest(unit, end=""):
    times = fastest(*(flood(unit, 1 << 16, mode, end) for mode in JUDGES), rounds=5, repeats=1)
    return max(zip(times, JUDGES, strict=True))


def floods():
    print("Flood, in its slowest mode: ms at 64 KB, and with every character after it;")
    print("time from 64 KB to 640 KB; time and memory from 1 MB to 10 MB")
    for name, unit in FLOODS.items():
        seconds, mode = slowest(unit)
        sizes = (1 << 16, 10 << 16, 10**6, 10**7)
        a, b, c, d = fastest(*(flood(unit, size, mode) for size in sizes), rounds=3, repeats=1)
        small, large = (
            python(PEAK_MEMORY, unit, size // len(unit.encode()), mode, PACKS) for size in sizes[2:]
        )
        print(
            f"  {name:16} {seconds * 1e3:4.1f} {slowest(unit, EVERY_CHARACTER)[0] * 1e3:4.1f} ms"
            f"  x{b / a:4.1f}  x{d / c:4.1f}  x{large / max(small, 1):4.1f} ({large / 1024:.0f} MB)"
        )


def random_floods():
    print("Random flood, with the packs: ms at 64 KB")
    chance, choices = random.Random(1), {"#": string.digits, "?": string.ascii_letters}
    for name, shape in RANDOM_FLOODS.items():
        text = "".join(chance.choice(choices.get(c, c)) for c in shape * ((1 << 16) // len(shape)))
        seconds = fastest(flood(text, 1 << 16, "packs"), rounds=5, repeats=1)[0]
        print(f"  {name:16} {seconds * 1e3:4.1f} ms")


def term_lists(replies):
    chance, checks = random.Random(1), []

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 12)))

    for count in (10, 10_000):
        terms = ", ".join(f'"{word()}{" " + word() if n % 4 == 0 else ""}"' for n in range(count))
        start = time.perf_counter()
        rules = stipule.loads(f"terms t = {terms} mode m {{ error E {{ forbid t }} }}")
        print(f"{count:,} terms compile in {time.perf_counter() - start:.2f} s")
        checks.append(lambda rules=rules: [rules.check(reply["text"], "m") for reply in replies])
    few, many = fastest(*checks)
    print(f"10,000 terms check in {many / few:.2f} times the time of 10")


def batches_and_fixes(replies):
    texts = [reply["text"] for reply in replies if reply["mode"] == "role-play"] * 50
    one, many = fastest(
        lambda: [RULES.check(text, "role-play") for text in texts],
        lambda: RULES.check_many(texts, "role-play"),
        repeats=2,
    )
    print(f"check_many takes {many / one:.2f} of the time of a loop")
    ratios = (
        fix / check
        for reply in replies
        for fix, check in [fastest(fixer([reply]), checker([reply]))]
    )
    print(f"The dearest fix costs {max(ratios):.1f} checks")


def streams(replies):
    def stream(text):
        stream = RULES.stream("general-knowledge")
        for character in text:
            stream.feed(character)
        assert stream.close().result.valid

    passage = (
        next(r["text"] for r in replies if r["mode"] == "general-knowledge" and r["valid"]) + "\n\n"
    )
    for copies in (1, 10, 100):
        text = passage * copies
        seconds = fastest(lambda text=text: stream(text), rounds=3, repeats=1)[0]
        print(
            f"A stream of {len(text):,} single characters: {seconds / len(text) * 1e6:.1f} µs each"
        )


def memory(replies):
    run, peaks = checker(replies), []
    for checks in (10**4, 10**6):
        for _ in range(checks // len(replies)):
            run()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(f"Memory grows by {peaks[1] - peaks[0]} KB over a million checks")


if __name__ == "__main__":
    corpus = read_replies()
    print(f"Import and first check: {min(python(START_UP) for _ in range(9)) * 1e3:.0f} ms")
    memory(corpus)
    term_lists(corpus)
    batches_and_fixes(corpus)
    streams(corpus)
    floods()
    random_floods()
