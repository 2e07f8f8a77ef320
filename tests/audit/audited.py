"""Audit some records, for the tests of the report."""

import json
from datetime import date, timedelta

from click.testing import CliRunner

from stipule.cli import main

GOOD, BAD = "I have a minute.", "The doctor nods."


def audited(folder, records, *options, rules=None):
    """Give the folder of the results, and what the command printed. A text is a line as it is."""
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    (folder / "log.jsonl").write_text("".join(f"{line}\n" for line in lines))
    if rules:
        (folder / "rules.stip").write_text(rules)
        options += ("--rules", str(folder / "rules.stip"))
    arguments = ["audit", str(folder / "log.jsonl"), "-o", str(folder / "out"), *options]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert (folder / "out" / "report.html").exists(), done.output
    return folder / "out", done.output


def day(number):
    return (date(2026, 3, 1) + timedelta(number)).isoformat()


def daily(failures, size=100, mode="role-play", good=GOOD, bad=BAD, **more):
    """Make `size` records for each day from 1 March 2026, of which so many fail."""
    return [
        {"mode": mode, "time": day(number), "text": bad if n < failed else good, **more}
        for number, failed in enumerate(failures)
        for n in range(size)
    ]
