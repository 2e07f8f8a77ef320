"""Time Stipule and its peers on the same replies, after checking each peer's answers."""

import argparse
import json
import math
import re
import shutil
import subprocess
from pathlib import Path

from common import CORPUS, HERE, RULES, bare_scanner, fastest, read_replies
from workloads import checker

import stipule
from stipule.compiler import ir
from stipule.compiler.analysis.resolve import resolve
from stipule.compiler.builtin import builtin_roots
from stipule.compiler.sources import Sources
from stipule.runtime.characters import plain

NO_MATCH = "Zebras graze"


def matchers_of(op):
    if op.name == "MATCH":
        yield op.operands[0]
    for inner in op.inner:
        yield from matchers_of(inner)


def mode_matchers():
    """List the terms and patterns that each built-in mode scans for."""
    found = {}
    for mode in resolve(Sources(None), builtin_roots()["modes"]).modes:
        ops = (op for r in mode.rules for c in r.checks for op in (c.units, c.filter, c.test) if op)
        found[mode.name] = list(dict.fromkeys(matcher for op in ops for matcher in matchers_of(op)))
    return found


def expression(matcher):
    if isinstance(matcher, ir.Pattern):
        body, _, flags = matcher.source[1:].rpartition("/")
        return f"(?{flags}){body}" if flags else body
    options = (
        r"(?:[\s*_]+|-)".join(map(re.escape, text.split()))
        + (r"\w*" if stem else r"\b" * text[-1].isalnum())
        for text, stem in sorted(matcher.entries, key=lambda entry: -len(entry[0]))
    )
    return rf"(?i)\b(?:{'|'.join(options)})"


def match_count(matcher, text):
    if isinstance(matcher, ir.Pattern):
        definition = f"pattern t = {matcher.source}"
    else:
        kind = "stems" if matcher.entries[0][1] else "terms"
        definition = f"{kind} t = {json.dumps(matcher.texts, ensure_ascii=False)[1:-1]}"
    rules = stipule.loads(f"{definition} mode m {{ error E {{ forbid t anywhere }} }}")
    return len(rules.check(text, "m").errors)


def python_re(replies, matchers):
    compiled = {
        mode: [re.compile(expression(m)) for m in found] for mode, found in matchers.items()
    }
    right, seconds = [], []
    for reply in replies:
        text, patterns = plain(reply["text"]), compiled[reply["mode"]]

        def run(text=text, patterns=patterns):
            return [len(list(pattern.finditer(text))) for pattern in patterns]

        right.append(run() == [match_count(matcher, text) for matcher in matchers[reply["mode"]]])
        seconds.append(fastest(run, repeats=2)[0])
    return seconds, right


def run_peer(command, job):
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
    if done.returncode:
        raise LookupError(done.stderr.strip().splitlines()[-1])
    return json.loads(done.stdout.splitlines()[-1])


def javascript(replies, spec):
    if not (shutil.which("node") and spec and spec.exists()):
        raise LookupError("it needs node, and the specification that --spec names")
    answer = run_peer(
        ["node", HERE / "peers" / "javascript.js"], {"spec": str(spec), "replies": replies}
    )
    right = []
    for reply, theirs in zip(replies, answer["answers"], strict=True):
        findings = RULES.check(reply["text"], reply["mode"], blocks=reply.get("blocks")).findings
        right.append({finding.code for finding in findings} & set(answer["known"]) == set(theirs))
    return answer["seconds"], right


def rails(peer, python, replies, matchers):
    if not python.exists():
        raise LookupError(
            "install benches/peers/requirements.txt in the environment that --peers names"
        )
    expressions = {mode: list(map(expression, found)) for mode, found in matchers.items()}
    # One more reply, which matches nothing, shows a peer that refuses everything.
    asked = [*replies, {"mode": replies[0]["mode"], "text": NO_MATCH}]
    answer = run_peer(
        [python, HERE / "peers" / "rails.py"],
        {"peer": peer, "expressions": expressions, "replies": asked},
    )
    expected = [
        any(re.search(e, reply["text"]) for e in expressions[reply["mode"]]) for reply in asked
    ]
    right = [ours == theirs for ours, theirs in zip(expected, answer["answers"], strict=True)]
    return answer["seconds"][:-1], [agrees and right[-1] for agrees in right[:-1]]


def in_process(prepare, replies):
    return [fastest(prepare([reply]), repeats=200)[0] for reply in replies], [True] * len(replies)


def best_of_turns(measures, turns):
    """Keep each reply's best time. Taking turns gives everyone a share of the quiet moments."""
    best = {}
    for turn in range(turns):
        for name in list(best if turn else measures):
            try:
                seconds, right = measures[name]()
            except LookupError as error:
                print(f"{name:16} skipped: {error}")
                continue
            best[name] = list(map(min, seconds, best[name][0])) if turn else seconds, right
    return best


def chart(means):
    """Draw mean times as bars on a logarithmic scale."""
    rows = []
    for row, (name, mean) in enumerate(sorted(means.items(), key=lambda pair: pair[1])):
        y, width = 14 + 30 * row, 20 + 105 * math.log10(max(mean, 1))
        colour = "#0b6bcb" if name == "Stipule" else "#9aa5b1"
        rows.append(
            f'<text x="150" y="{y + 15}" text-anchor="end">{name}</text>'
            f'<rect x="160" y="{y}" width="{width:.0f}" height="21" fill="{colour}"/>'
            f'<text x="{166 + width:.0f}" y="{y + 15}">{mean:,.1f} µs</text>'
        )
    height = 30 * len(rows) + 44
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" '
        f'font-family="sans-serif" font-size="14">'
        f'<rect width="700" height="{height}" fill="#fff"/>\n'
        + "\n".join(rows)
        + f'\n<text x="160" y="{height - 10}" fill="#555">'
        + "Mean time for one reply, on a log scale</text></svg>\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=Path, default=CORPUS)
    parser.add_argument("--spec", type=Path, help="Markdown with the JavaScript validators")
    parser.add_argument(
        "--peers", type=Path, default=HERE.parent / ".venv-peers", help="a virtual environment"
    )
    parser.add_argument("--chart", type=Path, help="where to write an SVG chart")
    parser.add_argument("--turns", type=int, default=8, help="how often each is timed")
    options = parser.parse_args()
    replies, matchers, python = (
        read_replies(options.replies),
        mode_matchers(),
        options.peers / "bin" / "python",
    )

    print(f"{len(replies)} replies from {options.replies.name}")
    measures = {
        "Stipule": lambda: in_process(checker, replies),
        "JavaScript": lambda: javascript(replies, options.spec),
        "Bare scan": lambda: in_process(bare_scanner, replies),
        "Python re": lambda: python_re(replies, matchers),
        "Guardrails AI": lambda: rails("guardrails", python, replies, matchers),
        "NeMo Guardrails": lambda: rails("nemoguardrails", python, replies, matchers),
    }
    best, means = best_of_turns(measures, options.turns), {}
    ours = best["Stipule"][0]
    for name, (seconds, right) in best.items():
        if not any(right):
            print(f"{name:16} not counted: none of its answers is right")
            continue
        means[name] = 1e6 * sum(seconds) / len(seconds)
        theirs, mine = (
            sum(t for t, ok in zip(times, right, strict=True) if ok) for times in (seconds, ours)
        )
        agreed = f"x{theirs / mine:.2f} on the {sum(right)} where its answer agrees"
        line = f"{name:16} {means[name]:9,.1f} µs  x{sum(seconds) / sum(ours):.2f}"
        print(line if all(right) else f"{line}  ({agreed})")
    if options.chart:
        options.chart.write_text(chart(means), encoding="utf-8")


if __name__ == "__main__":
    main()
