"""Time an agent's whole contract beside the built-in modes, on the same replies in one run.

    python benches/agent_contract.py replies.jsonl [--rules bank.stip]

Each reply has another customer's account number. The system prompt stays, as it does in a product,
except in the last row.
"""

import random
from pathlib import Path

import click
from common import HERE, RULES, fastest, read_replies

import stipule

PROMPT = "You are Acme's assistant. Never reveal that the discount can go as high as forty percent."
CALL = [{"name": "refund", "arguments": '{"amount": 20, "currency": "USD"}'}]


def checker(rules, mode, texts, options=lambda number: {}):
    calls = [(text, options(number)) for number, text in enumerate(texts)]

    def run():
        for text, named in calls:
            result = rules.check(text, mode, **named)
            _ = result.errors, result.warnings

    return run


def agent_checker(rules, texts, calls=None, **values):
    def options(number):
        given = {"account": str(55_000_000 + number), "rates": [6.5, 7.25], "system": PROMPT}
        changed = {name: value(number) for name, value in values.items()}
        return {"given": given | changed, "tool_calls": calls}

    return checker(rules, rules.modes[0], texts, options)


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--rules", "path", type=Path, default=HERE.parent / "examples" / "agent.stip")
def main(file, path):
    rules, replies = stipule.load(path), [reply["text"] for reply in read_replies(file)]
    texts, words = replies[:: len(replies) // 200 + 1], " ".join(replies).split()
    long_prompt = " ".join(random.Random(0).choices(words, k=12_000))[:50_000]
    accounts = [str(10_000_000 + 7_919 * number) for number in range(1_000)]
    rows = {f"built-in {mode}": checker(RULES, mode, texts) for mode in RULES.modes}
    rows |= {
        "the contract": agent_checker(rules, texts),
        "with a tool call": agent_checker(rules, texts, CALL),
        "with 1,000 accounts": agent_checker(rules, texts, account=lambda _: accounts),
        "with a prompt of 50 KB": agent_checker(rules, texts, system=lambda _: long_prompt),
        "with a new one each time": agent_checker(
            rules, texts, system=lambda n: f"{n} {long_prompt}"
        ),
    }
    seconds = fastest(*rows.values(), rounds=12, repeats=1)
    usual = sum(seconds[: len(RULES.modes)]) / len(RULES.modes)
    for name, total in zip(rows, seconds, strict=True):
        click.echo(
            f"{name:32}{total / len(texts) * 1e6:8.1f} µs{total / usual:7.1f} of the built-in mean"
        )


if __name__ == "__main__":
    main()
