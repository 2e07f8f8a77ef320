"""Keys, limits, logs, reloading, and the routes that need no model."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import jsonschema
import pytest
from click.testing import CliRunner
from gateway_process import Gateway, eventually
from gateway_support import BAD, FIXABLE, GOOD, RULES, complete
from scripted_upstream import ScriptedUpstream, says, sends
from support import ROOT, cases, options_of
from wire import Said

import stipule
from stipule.cli import main
from stipule.gateway.playground.routes import run_child

KEY = {"Authorization": "Bearer gateway-key"}


@pytest.fixture(scope="module")
def upstream():
    with ScriptedUpstream() as server:
        yield server


@pytest.fixture(scope="module")
def alone():
    with Gateway("--max-body", 200_000) as running:
        yield running


@pytest.fixture(scope="module")
def locked(upstream):
    keys = {"STIPULE_API_KEY": "gateway-key", "STIPULE_UPSTREAM_KEY": "upstream-key"}
    with Gateway("--upstream", upstream.url, "--rules", RULES, "-m", "shop", **keys) as running:
        yield running


def test_check_and_fix_agree_with_the_library(alone):
    for case in cases("modes"):
        arguments = {"text": case["text"], "mode": case["mode"], **options_of(case)}
        for route, call in (("/v1/check", stipule.check), ("/v1/fix", stipule.load().fix)):
            assert alone.post(route, case).json == {"id": case["id"], **call(**arguments).to_dict()}


SECTION = {"section_text": "Sales rose.", "section_summary_text": "Sales fell by 9%."}


@pytest.mark.parametrize(
    ("route", "call", "record"),
    [
        ("check", stipule.check, {"text": "I agree \ud83d. " * 4000, "mode": "role-play"}),
        ("scrub", stipule.scrub, {"text": "Take aspirin.", "patient": {"age_years": 6}}),
        ("ground", stipule.ground, {"response": "It costs $5.", "evidence": ["It costs $6."]}),
        ("summaries", stipule.check_summaries, {"section_summaries": [SECTION]}),
    ],
)
def test_the_other_routes_agree_too(alone, route, call, record):
    assert alone.post(f"/v1/{route}", record).json == call(**record).to_dict()


@pytest.mark.parametrize(
    ("route", "record"),
    [
        ("check", {"text": "The doctor nods.", "mode": "role-play"}),
        ("fix", {"text": "I nod. <coach>{}</coach>", "mode": "role-play"}),
        ("scrub", {"text": "Aspirin always works. Take aspirin.", "patient": {"age_years": 6}}),
        ("ground", {"response": "It costs $5.", "evidence": ["It costs $6."], "goals": ["Price"]}),
        ("summaries", {"section_summaries": [SECTION]}),
    ],
)
def test_openapi_describes_every_field(alone, route, record):
    document = alone.get("/openapi.json").json
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    operation = document["paths"][f"/v1/{route}"]["post"]
    answer = alone.post(f"/v1/{route}", record).json
    for data, part in ((record, operation["requestBody"]), (answer, operation["responses"]["200"])):
        jsonschema.validate(data, document | part["content"]["application/json"]["schema"])


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("/v1/check", b"", 400, "not JSON"),
        ("/v1/check", b'{"text": "a",}', 400, "column 14"),
        ("/v1/check", b'{"text": "\xff"}', 400, "0xff"),
        ("/v1/check", b"[" * 100_000, 400, "nested too deeply"),
        ("/v1/check", b"[]", 400, "must be a JSON object"),
        ("/v1/check", b'{"txt": "a", "mode": "role-play"}', 400, "rename `txt`"),
        ("/v1/fix", b'{"text": "a", "mode": "x"}', 400, "the modes are"),
        ("/v1/scrub", b'{"text": "a", "allergies": []}', 400, "inside `patient`"),
        ("/v1/ground", b'{"response": "a"}', 400, "`evidence`"),
        ("/v1/summaries", b"{}", 400, "`section_summaries`"),
        ("/v1/check", b" " * 200_001, 413, "--max-body"),
        ("/v1/check", [b" " * 100_001] * 2, 413, "--max-body"),
        ("/v1/chat/completions", b"{}", 404, "--upstream"),
        ("/chat", b"{}", 404, "--upstream"),
        ("/v1/embeddings", b"{}", 404, "no POST /v1/embeddings"),
        ("/healthz", b"{}", 405, "no POST /healthz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_requests_are_explained(alone, route, body, status, named):
    answer = alone.request("POST", route, body)
    assert answer.status == status
    assert named in answer.error["message"]


@pytest.mark.parametrize("header", ["Host", "Origin"])
def test_a_foreign_page_cannot_use_a_gateway_that_has_no_key(alone, header):
    record = {"text": "I agree.", "mode": "role-play"}
    assert alone.post("/v1/check", record, {header: "other.example"}).status == 403
    assert alone.post("/v1/check", record, {"Origin": alone.url}).status == 200


def test_every_private_route_needs_the_key(locked):
    paths = locked.get("/openapi.json", KEY).json["paths"]
    routes = [
        (method.upper(), path) for path in paths.keys() - {"/healthz"} for method in paths[path]
    ]
    routes += [
        ("GET", "/playground/setup"),
        ("POST", "/playground/reply"),
        ("POST", "/playground/rules"),
        ("POST", "/playground/ground"),
        ("GET", "/playground/vocabulary"),
    ]
    for headers in ({}, {"Authorization": "Bearer gateway-ke"}, {"Authorization": "Bearer é"}):
        assert {locked.request(*route, None, headers).status for route in routes} == {401}
    assert locked.get("/healthz").status == locked.get("/").status == 200


def test_the_upstream_key_goes_only_upstream(locked, upstream):
    upstream.will(sends({"error": {"message": "upstream-key is wrong"}}, 401))
    answer = complete(locked, KEY)
    assert upstream.calls[0].headers["authorization"] == "Bearer upstream-key"
    assert answer.error["message"] == "[key] is wrong"
    assert "status 401" in locked.log
    assert "-key" not in locked.log


def test_the_gateways_key_is_never_forwarded(upstream):
    upstream.will(GOOD)
    options = ("--upstream", upstream.url, "--rules", RULES, "-m", "shop")
    with Gateway(*options, STIPULE_API_KEY="gateway-key") as gateway:
        assert complete(gateway, KEY).status == 200
    assert "authorization" not in upstream.calls[0].headers


def test_a_page_compiles_no_rules_in_front_of_a_model(locked):
    answer = locked.post("/playground/rules", {"source": "mode m {}", "text": ""}, KEY)
    assert (answer.status, locked.get("/playground/setup", KEY).json["editable"]) == (403, False)


@pytest.mark.parametrize(
    "source",
    [
        'import "{path}"\nmode m {{}}',
        'terms t = file "{path}"\nmode m {{ error E {{ forbid t }} }}',
    ],
)
def test_a_pages_rules_read_no_files(alone, source):
    record = {"source": source.format(path=RULES), "text": BAD}
    first, *_ = alone.post("/playground/rules", record).json["diagnostics"]
    assert (first["line"], "no folder to read files from" in first["message"]) == (1, True)


def test_a_pages_rules_cannot_exhaust_the_memory(alone):
    mask = "x" * 90_000
    source = f'mode m {{ error E {{ forbid /a/ message "No" fix mask with "{mask}" }} }}'
    answer = alone.post("/playground/rules", {"source": source, "text": "a " * 50_000})
    assert (answer.status, answer.error["type"]) == (422, "rules_too_costly")
    assert alone.get("/healthz").status == 200


def test_a_child_that_takes_too_long_is_stopped():
    asked = json.dumps({"source": "mode m {}", "text": "", "mode": "m"}).encode()
    assert asyncio.run(run_child(asked, seconds=0.001)) is None
    assert asyncio.run(run_child(asked)).startswith(b'{"modes": ["m"]')


def test_a_pages_rules_judge_each_new_reply(alone):
    source = 'mode m { error E { forbid "pears" message "No" } }'
    records = [{"source": source, "text": text} for text in ("Pears.", "Figs.", "More pears.")]
    answers = [alone.post("/playground/rules", record).json for record in records]
    assert [answer["result"]["valid"] for answer in answers] == [False, True, False]


def test_stopping_lets_a_request_finish(upstream):
    stopping = threading.Event()
    upstream.will(lambda line: (stopping.wait(20), says(GOOD)(line)))
    options = ("--upstream", upstream.url, "--rules", RULES, "-m", "shop")
    with Gateway(*options) as gateway, ThreadPoolExecutor() as pool:
        under_way = pool.submit(complete, gateway)
        eventually(lambda: upstream.calls)
        gateway.process.send_signal(signal.SIGINT)
        threading.Timer(0.4, stopping.set).start()
        assert (under_way.result().status, gateway.process.wait(10)) == (200, 0)


def test_the_audit_log_has_each_attempt(upstream, tmp_path):
    log = tmp_path / "audit.jsonl"
    references = {"SHOP-FAQ-1": {"title": "FAQ", "url": "u"}, "SHOP-LAW-2": {"title": "Law"}}
    options = ("--rules", RULES, "-m", "shop", "--audit-log", log, "--early-release")
    with Gateway("--upstream", upstream.url, *options) as gateway:
        upstream.will(BAD, FIXABLE + " [SHOP-FAQ-1]", GOOD)
        answer = complete(gateway, stipule={"references": references})
        complete(gateway, stream=True)
        records = [json.loads(line) for line in log.read_text().splitlines()]
        report = tmp_path / "report"
        CliRunner().invoke(main, ["audit", str(log), "--rules", str(RULES), "-o", str(report)])
        summary = json.loads((report / "summary.json").read_text())
        assert (summary["records"], summary["invalid"], summary["unreadable"]) == (3, 2, 0)
        (tmp_path / "open.stip").write_text("mode shop {}")
        diff = CliRunner().invoke(main, ["diff", str(RULES), str(tmp_path / "open.stip"), str(log)])
        assert (diff.exit_code, "PROMISE" in diff.output) == (1, True)
        assert log.stat().st_mode & 0o777 == 0o600

        log.unlink()
        log.mkdir()
        assert complete(gateway).error["type"] == "audit_log_failed"

    assert [(r["attempt"], r["valid"], r["accepted"], r["codes"]) for r in records] == [
        (1, False, False, ["PROMISE"]),
        (2, False, True, ["CARD"]),
        (1, True, True, []),
    ]
    assert [r.get("references") for r in records] == [
        {},
        {"SHOP-FAQ-1": references["SHOP-FAQ-1"]},
        None,
    ]
    assert len({record["id"] for record in records}) == 3
    assert records[0]["request"] == answer.headers["x-stipule-request"]
    for record in records:
        again = stipule.load(RULES).check(record["text"], record["mode"], **options_of(record))
        assert (again.valid, again.rules_hash) == (record["valid"], record["rules_hash"])
        assert (record["stipule_log"], datetime.fromisoformat(record["time"]).tzinfo) == (1, UTC)


def test_rules_are_reloaded_without_a_dropped_request(upstream, tmp_path):
    rules, words = tmp_path / "rules.stip", tmp_path / "words.txt"
    source = 'terms t = file "words.txt"\nmode m { error E { forbid t message "No" } }'
    rules.write_text(source)
    words.write_text("apples\n")
    reloaded, statuses = threading.Event(), set()

    def valid():
        answer = gateway.post("/v1/check", {"text": "Pears."})
        statuses.add(answer.status)
        return answer.json["valid"]

    upstream.will(lambda line: (reloaded.wait(20), says("Pears.")(line)))
    options = ("--upstream", upstream.url, "--rules", rules, "-m", "m")
    with Gateway(*options) as gateway, ThreadPoolExecutor() as pool:
        under_way = pool.submit(complete, gateway)
        eventually(lambda: upstream.calls)
        words.write_text("pears\n")
        eventually(lambda: not valid())
        reloaded.set()
        assert under_way.result().status == 200

        for broken, said in (("mode m {", "rules.stip:1:"), ("mode n {}", "unknown mode 'm'")):
            rules.write_text(broken)
            eventually(lambda said=said: not valid() and said in gateway.log)
            assert (valid(), gateway.count("rules_stale")) == (False, 1)

        rules.write_text("mode m {}")
        eventually(valid)
        assert not gateway.get("/healthz").json["rules_stale"]
    assert statuses == {200}


def test_a_projects_own_rules_and_facts_are_reloaded(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.stipule]\nrules = "."\nreferences = "facts.csv"'
    )
    (tmp_path / "own.stip").write_text("mode own extends general-knowledge {}")
    (tmp_path / "facts.csv").write_text("id,title\nOLD-FACT-1,Old")
    monkeypatch.chdir(tmp_path)
    with Gateway() as gateway:
        record = {"text": "It is so [NEW-FACT-2].", "mode": "own"}
        assert not gateway.post("/v1/check", record).json["valid"]
        (tmp_path / "facts.csv").write_text("id,title\nNEW-FACT-2,New")
        eventually(lambda: gateway.post("/v1/check", record).json["valid"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--host", "0.0.0.0"], "set STIPULE_API_KEY"),
        (["--upstream", "localhost:1/v1"], "must be a URL"),
        (["--upstream", "http://me:secret@127.0.0.1:1/v1"], "no credentials"),
        (["--mode", "roleplay"], "did you mean `role-play`"),
        (["--allow-mode", "role-play"], "adds to --mode"),
        (["--cors-origin", "*"], "one origin"),
        (["--trust-proxy", "*"], "an address or network"),
        (["--facts", "absent.csv"], "cannot read absent.csv"),
        (["--audit-log", str(ROOT)], "cannot write the audit log"),
        ([], "Address already in use"),
    ],
)
def test_bad_options_stop_the_start(arguments, named):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["serve", "--port", str(taken.getsockname()[1]), *arguments]
        result = CliRunner().invoke(main, command, env={"STIPULE_API_KEY": None})
    assert result.exit_code == 2
    assert named in result.output
    assert "secret" not in result.output


def test_a_missing_extra_is_named():
    code = (
        "import sys; sys.modules['aiohttp'] = None; import stipule.cli; stipule.cli.main(['serve'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=30)
    assert done.returncode == 2
    assert "the extra `serve`" in done.stderr


def test_schemathesis_finds_no_500(upstream, tmp_path):
    upstream.will(Said("Most people cope well."))
    options = ("--upstream", upstream.url, "--mode", "general-knowledge", "--rate-limit", 0)
    with Gateway(*options) as gateway:
        checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{gateway.url}/openapi.json"]
        command += [
            "--checks",
            checks,
            "--max-examples",
            "15",
            "--seed",
            "1",
            "--phases",
            "fuzzing",
        ]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        assert gateway.count("requests_total", status="500") == 0
        assert gateway.count("requests_total", route="/v1/check", status="200") > 0
