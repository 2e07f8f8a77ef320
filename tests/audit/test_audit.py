import csv
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from html.parser import HTMLParser

import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from support import cases, options_of

import stipule
from stipule.audit import logs
from stipule.audit.replies import Fields, day_of
from stipule.cli import main
from stipule.runtime.bundle import ENGINE, digest

STIPULE = [sys.executable, "-m", "stipule.cli"]
RECORDS = [
    {
        "id": "a",
        "mode": "role-play",
        "text": "I agree,\nfully.",
        "time": "2026-03-01T23:30:00-02:00",
    },
    {"id": "b", "mode": "role-play", "text": "The doctor nods.", "time": "2026-03-02"},
    {"id": "c", "mode": "Role Play", "text": "I do. <coach>{}</coach>", "time": "2026-03-03"},
]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(name, text, encoding="utf-8"):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with (gzip.open if name.endswith(".gz") else open)(name, "wb") as file:
        file.write(text.encode(encoding, "surrogateescape"))


def read(name):
    with open(name, encoding="utf-8") as file:
        return file.read()


def audit(*arguments):
    done = CliRunner().invoke(main, ["audit", *arguments, "-o", "out"], catch_exceptions=False)
    assert os.path.exists("out/summary.json"), done.output
    return json.loads(read("out/summary.json"))


def table(name):
    return [json.loads(line) for line in read(f"out/{name}.jsonl").splitlines()]


def test_the_summary_and_the_findings():
    write("a.jsonl", lines(RECORDS))
    summary = audit("a.jsonl")
    assert (summary["records"], summary["invalid"], summary["unreadable"]) == (3, 2, 0)
    assert summary["codes"] == {"RP_HAS_COACH_BLOCK": 1, "RP_THIRD_PERSON": 1}
    assert summary["days"] == {
        "2026-03-02": {"records": 2, "invalid": 1},
        "2026-03-03": {"records": 1, "invalid": 1},
    }
    assert summary["error_codes_by_mode"] == {"role-play": summary["codes"]}
    assert summary["fix"] == {"made_valid": 1, "codes": {"RP_HAS_COACH_BLOCK": 1}}
    assert summary["blocked_by_phase"] == {"1": 1, "2": 1, "3": 2}
    assert [(f["id"], f["line"], f["start"], f["end"]) for f in table("findings")] == [
        ("b", 2, 0, 16),
        ("c", 3, 6, 23),
    ]
    assert sorted(os.listdir("out")) == [
        "findings.jsonl",
        "report.html",
        "summary.json",
        "unreadable.jsonl",
    ]


def test_counts_equal_those_of_check_with_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(logs, "BATCH_BYTES", 9000)
    write("a.jsonl", lines(cases("modes")))
    results = [
        stipule.check(case["text"], case["mode"], **options_of(case)) for case in cases("modes")
    ]
    one, findings = audit("a.jsonl", "--workers", "1"), table("findings")
    assert one["invalid"] == sum(not result.valid for result in results)
    assert one["codes"] == Counter(code for r in results for code in {f.code for f in r.findings})
    assert [f["line"] for f in findings] == [
        n for n, r in enumerate(results, 1) for _ in r.findings
    ]
    page = read("out/report.html")
    assert (audit("a.jsonl", "--workers", "2"), table("findings")) == (one, findings)
    assert read("out/report.html") == page


def as_csv(delimiter=","):
    with open("table", "w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows(
            [["Export"], [], ["ID", "Mode", "Text", "Time"], *(r.values() for r in RECORDS)]
        )
    with open("table", newline="") as file:
        return file.read()


@pytest.mark.parametrize(
    "save",
    [
        lambda: write("logs/a.jsonl.gz", lines(RECORDS)),
        lambda: write("logs/a.jsonl", lines(RECORDS).replace("\n", "\r\n\r\n"), "utf-16"),
        lambda: write("logs/a.jsonl", lines(RECORDS).replace("\n", "\r"), "utf-8-sig"),
        lambda: write("logs/a.jsonl.2.gz", lines(RECORDS)),
        lambda: write("logs/a.json.gz", "\n" + json.dumps(RECORDS)),
        lambda: write("logs/a.json", json.dumps(RECORDS, indent=1)),
        lambda: write("logs/deep/a.CSV", as_csv(";"), "utf-8-sig"),
        lambda: write("logs/a.csv.gz", as_csv()),
        lambda: write("logs/a.tsv", as_csv("\t"), "utf-16"),
        lambda: (
            os.mkdir("logs"),
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), "logs/a.parquet"),
        ),
    ],
)
def test_every_format_gives_the_same_summary(save):
    write("clean.jsonl", lines(RECORDS))
    save()
    assert audit("logs") == audit("logs/**/*.*", "logs") == audit("clean.jsonl")


def test_openai_records_and_named_fields():
    def choice(**message):
        reason = "tool_calls" if "tool_calls" in message else "length"
        return {"message": {"role": "assistant", **message}, "finish_reason": reason}

    completion = {
        "id": "x",
        "created": 1772400000,
        "choices": [choice(content="I do."), choice(tool_calls=[{}])],
    }
    chat = {
        "messages": [
            {"role": "user", "content": "The rep"},
            {"role": "assistant", "content": [{"type": "text", "text": "I do."}]},
        ]
    }
    batch = {"id": "r", "custom_id": "mine", "response": {"body": completion}, "error": None}
    write("a.jsonl", lines([completion, batch, chat, {"response": None, "error": {"code": "x"}}]))
    summary = audit("a.jsonl", "--mode", "role-play")
    assert [summary[key] for key in ("records", "invalid", "unchecked", "unreadable")] == [
        3,
        2,
        2,
        1,
    ]
    assert [finding["id"] for finding in table("findings")] == ["x", "mine"]

    write(
        "b.jsonl",
        lines([{"out": [{"say": "The doc."}], "Kind": "role-play", "n": 4, "at": 1772400000000}]),
    )
    named = [
        "--text-field",
        "out.0.say",
        "--mode-field",
        "Kind",
        "--id-field",
        "n",
        "--time-field",
        "at",
    ]
    assert list(audit("b.jsonl", *named)["days"]) == ["2026-03-01"]
    assert table("findings")[0]["id"] == "4"


def test_unreadable_records_are_counted_and_located():
    good = lines(RECORDS[:1])
    write(
        "a.jsonl",
        f'{good}{{oops\n"\udcff"\n{{"text": "a"}}\n'
        f'{{"text": 1}}\n{{"text": "a", "mode": "x"}}\n{good}',
    )
    write("b.csv", 'mode,text\nrole-play,a,b\nrole-play,I do.\nrole-play,"open\nrole-play,lost\n')
    write("c.jsonl.gz", good * 3)
    os.truncate("c.jsonl.gz", os.path.getsize("c.jsonl.gz") - 6)
    write("d.parquet", "PAR1 broken")
    summary = audit(".")
    assert [(os.path.basename(r["file"]), r["line"]) for r in table("unreadable")] == [
        *(("a.jsonl", line) for line in range(2, 7)),
        *(("b.csv", 2), ("b.csv", 4), ("c.jsonl.gz", 4), ("d.parquet", 1)),
    ]
    assert (summary["records"], summary["unreadable"]) == (6, 9)
    assert audit(".") == summary


@pytest.mark.parametrize(
    "time",
    ["01/02/2026", "2026-02-30T09:00:00Z", "soon", 46083, True, float("inf"), 1e300, [], None],
)
def test_a_time_is_never_guessed(time):
    assert day_of(time) is None


def test_nothing_is_skipped_in_silence_or_overwritten():
    history = [{"role": "assistant", "content": "I agree."}]
    write(
        "logs/findings.jsonl",
        lines([{"mode": "role-play", "messages": history, "response": "The doc."}]),
    )
    write("logs/old.bak", "")
    done = CliRunner().invoke(main, ["audit", "logs", "-o", "out"])
    assert (done.exit_code, "skipped logs/old.bak" in done.stderr) == (1, True)
    done = CliRunner().invoke(main, ["audit", "logs/findings.jsonl", "-o", "logs"])
    assert (done.exit_code, "within the output folder" in done.stderr) == (2, True)


def test_findings_as_parquet():
    write("a.jsonl", lines([*RECORDS, {"id": "\ud800", "mode": "role-play", "text": ""}]))
    audit("a.jsonl")
    expected = table("findings")
    audit("a.jsonl", "--findings", "parquet")
    assert pyarrow.parquet.read_table("out/findings.parquet").to_pylist() == [
        *expected[:2],
        expected[2] | {"id": "?"},
    ]
    assert not os.path.exists("out/findings.jsonl")


def test_the_gates():
    records = [
        {"text": "Take amoxicillin.", "patient": {"allergies": ["penicillin"]}},
        {"text": "The kettle costs $35.", "evidence": ["The kettle costs $30."]},
        {"text": "Statins never cause muscle pain."},
    ]
    write("a.jsonl", lines(records))
    summary = audit("a.jsonl", "-m", "general-knowledge", "--scrub", "--ground")
    assert set(summary["error_codes"]) == {"DRUG-ALLERGY", "GROUNDING_REVISE"}
    assert (len(summary["codes"]), summary["invalid"], summary["without_evidence"]) == (4, 2, 2)


def test_replies_stay_text_in_the_report():
    attack = "<script>alert(1)</script><img src=x> {0}"
    write(
        "<b>.jsonl",
        lines([{"mode": "role-play", "text": f"The doc {attack}"}, {"mode": attack, "text": "a"}]),
    )
    audit("<b>.jsonl")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(read("out/report.html"))
    assert not {"script", "img"} & set(tags)
    assert "".join(texts).count(attack) == 2
    assert "<b>.jsonl:1" in texts


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_run_leaves_no_result_and_resumes():
    write("a.jsonl", lines(cases("modes")) * 300)
    expected, page = (audit("a.jsonl"), read("out/findings.jsonl")), read("out/report.html")
    shutil.rmtree("out")
    eager = "import stipule.audit.folder as f, stipule.cli as c; "
    eager += "f._SECONDS_BETWEEN_CHECKPOINTS = 0; c.main()"
    with subprocess.Popen(
        [sys.executable, "-c", eager, "audit", "a.jsonl", "-o", "out", "--workers", "1"]
    ) as run:
        wait_for(lambda: os.path.exists("out/.unfinished/checkpoint"))
        run.send_signal(signal.SIGSTOP)
        busy = subprocess.run(
            [*STIPULE, "audit", "a.jsonl", "-o", "out"], capture_output=True, text=True
        )
        run.kill()
    assert "another audit is writing" in busy.stderr
    assert os.listdir("out") == [".unfinished"]
    with open("out/.unfinished/findings.jsonl.part", "a") as torn:
        torn.write('{"half')
    again = subprocess.run(
        [*STIPULE, "audit", "a.jsonl", "-o", "out"], capture_output=True, text=True
    )
    assert "(resumed)" in again.stdout
    assert (json.loads(read("out/summary.json")), read("out/findings.jsonl")) == expected
    assert read("out/report.html") == page


def test_a_checkpoint_without_the_counts_of_this_report_is_redone():
    write("a.jsonl", lines(RECORDS))
    expected = audit("a.jsonl"), read("out/findings.jsonl")
    # As release 0.1.0 names this run, and counts its one batch.
    stat, settings = os.stat("a.jsonl"), [3, Fields(), None, None, None, None]
    files = [("a.jsonl", stat.st_size, stat.st_mtime_ns)]
    name = digest([ENGINE, logs.BATCH_BYTES, expected[0]["rules_hash"], settings, [], files])
    tally = [[["mode", "role-play", 3]], {}, []]
    write("out/.unfinished/checkpoint", json.dumps([name, 1, [4, 0], tally]))
    write("out/.unfinished/findings.jsonl.part", "old\n")
    assert (audit("a.jsonl"), read("out/findings.jsonl")) == expected


def test_records_that_differ_in_one_option_are_each_read_in_full():
    plain = {"mode": "role-play", "text": "The doctor nods."}
    others = [
        {"finish_reason": "length"},
        {"finish_reason": 7},
        {"phase": 1},
        {"role": "user"},
        {"mode": "sales-coach"},
        {"mode": ["role-play"]},
        {"blocks": {"coach": "{}"}},
        {"blocks": 3},
    ]
    records = [record for other in others for record in (plain, plain | other)]

    def outcome(some):
        write("a.jsonl", lines(some))
        audit("a.jsonl")
        rows = sorted(table("findings") + table("unreadable"), key=lambda row: row["line"])
        return [row | {"line": 0} for row in rows]

    assert outcome(records) == [row for record in records for row in outcome([record])]


def test_lines_are_numbered_and_read_alike_however_the_file_is_cut(monkeypatch):
    good = lines(RECORDS[1:2])
    odd = [
        "\n",
        " \u2003\r\n",
        "\ufeff" + good,
        "[1]\n",
        good[:-1] + good,
        '{"text": "caf\udce9"}\n',
    ]
    odd += ['{"text": "\\ud800 The doc.", "n": NaN}\n', '{"text": "cut\n', "null\n"]
    text = "".join(good + each for each in odd) + good[:-1]
    write("a.jsonl.gz", text)
    write("a.jsonl", text)

    def outcome(name):
        summary = audit(name, "--mode", "role-play", "--workers", "1")
        assert [row["line"] for row in table("unreadable")] == [8, 10, 16, 18]
        return summary, [row | {"file": ""} for row in table("findings")]

    expected = outcome("a.jsonl.gz")
    for size in (1, len(good), 1 << 20):
        monkeypatch.setattr(logs, "BATCH_BYTES", size)
        assert outcome("a.jsonl") == expected


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize(("threads", "method"), [(0, "fork"), (1, "spawn")])
def test_workers_are_forked_only_from_a_lone_thread(threads, method):
    write("a.jsonl", lines(RECORDS) * 20)
    expected = audit("a.jsonl"), read("out/findings.jsonl")
    script = f"""
import os, threading, stipule.audit.logs as logs, stipule.cli as cli
logs.BATCH_BYTES = 1000
os.register_at_fork(before=lambda: print("fork", flush=True))
for _ in range({threads}):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
cli.main()
"""
    arguments = ["audit", "a.jsonl", "-o", "out", "--workers", "2"]
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("fork")) == (1, 2 * (method == "fork"))
    assert (json.loads(read("out/summary.json")), read("out/findings.jsonl")) == expected
