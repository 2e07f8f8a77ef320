"""Time `ground` beside another installation of Stipule, such as the last release, in one run.

    python benches/compare_grounding.py answers.jsonl other-venv/bin/python

The two take turns on batches of the same records, and each is timed by its own processor time.
"""

import json
import subprocess
import sys
from pathlib import Path

import click

BATCH = 10
WORKER = """
import json, sys, time, stipule
for line in sys.stdin:
    records, began = json.loads(line), time.process_time()
    for each in records:
        stipule.ground(
            each["response"], each["evidence"], query=each.get("query"), model=sys.argv[1] == "True"
        )
    print(time.process_time() - began, flush=True)
"""


def time_batch(worker: subprocess.Popen[str], records: list[dict]) -> float:
    print(json.dumps(records), file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("peer", type=click.Path(exists=True, dir_okay=False))
@click.option("--model", is_flag=True, help="Add the default entailment model.")
@click.option("--every", default=1, help="Take only each Nth record.")
@click.option("--unseen", is_flag=True, help="Take one record for each evidence.")
def main(file, peer, model, every, unseen):
    records = [json.loads(line) for line in file.read_bytes().splitlines()][::every]
    if unseen:
        records = list({json.dumps(record["evidence"]): record for record in records}.values())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", WORKER, str(model)], **pipes) as ours,
        subprocess.Popen([peer, "-c", WORKER, str(model)], **pipes) as theirs,
    ):
        seconds = {ours: 0.0, theirs: 0.0}
        for worker in seconds:  # Load the rules and the model.
            time_batch(worker, [{"response": "It is a red kettle.", "evidence": ["A kettle."]}])
        for at in range(0, len(records), BATCH):
            for worker in seconds:
                seconds[worker] += time_batch(worker, records[at : at + BATCH])
    here, there = (1000 * total / len(records) for total in seconds.values())
    click.echo(f"{len(records)} answers: {here:.1f} ms against {there:.1f}, or {here / there:.2f}")


if __name__ == "__main__":
    main()
