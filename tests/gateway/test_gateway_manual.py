"""The manual's examples that need a running server."""

import json
import re
import shlex

import pytest
from gateway_process import Gateway
from scripted_upstream import ScriptedUpstream
from support import ROOT

PAGE = (ROOT / "docs" / "gateway.md").read_text(encoding="utf-8")
SUPPORT, CHAT, TENANTS, OBSERVE = re.findall(r"```sh\nstipule serve(.*?)```", PAGE, re.DOTALL)
FILES = dict(re.findall(r'```\w+ title="(.*?)"\n(.*?)```', PAGE, re.DOTALL))


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    with ScriptedUpstream() as server:
        yield server


def started(command, upstream, **environment):
    command = command.replace("\\\n", "").replace("http://127.0.0.1:8080/v1", upstream.url)
    return Gateway(*shlex.split(command), **environment)


def test_the_client(upstream, capsys):
    upstream.will("Yes, within 30 days.", "We guarantee it.")
    with started(SUPPORT, upstream) as gateway:
        for _ in range(2):
            exec(FILES["client.py"].replace("http://127.0.0.1:8000", gateway.url), {})
    assert capsys.readouterr().out == "Yes, within 30 days.\nRefused: ['UNBACKED_PROMISE']\n"


def test_the_turn(upstream):
    upstream.will("Kidney function needs monitoring [HIV-PREP-SAFETY-002].")
    with started(CHAT, upstream) as gateway:
        reply = gateway.post("/chat", json.loads(FILES["turn.json"])).json["reply"]
    assert reply.startswith("Kidney function needs monitoring [1].")


def test_the_rollout(upstream, tmp_path):
    upstream.will("The doctor sighs.")
    with started(OBSERVE, upstream) as gateway:
        assert gateway.post("/chat", {"user": "Hello"}).status == 200
        assert gateway.count("would_block_findings_total", code="RP_THIRD_PERSON") == 1
    assert json.loads((tmp_path / "audit.jsonl").read_text())["codes"] == ["RP_THIRD_PERSON"]


def test_the_tenant(upstream, tmp_path):
    upstream.will("It pays 7.25%.")
    config = FILES["gateway.toml"].replace("http://127.0.0.1:8080/v1", upstream.url)
    (tmp_path / "gateway.toml").write_text(config.replace("= 600", "= 2"))
    body = {"messages": [{"role": "user", "content": "Hi"}], "stipule": {"given": {"account": "9"}}}
    with started(TENANTS, upstream, CARDS_KEY="ours", CARDS_UPSTREAM_KEY="theirs") as gateway:
        answers = [gateway.post("/v1/chat/completions", body, {"api-key": "ours"}) for _ in "abc"]
    assert [answer.status for answer in answers] == [200, 200, 429]
