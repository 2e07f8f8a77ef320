"""Spans, logs and health: what an operator is told, and that it holds no text."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from gateway_process import Gateway, eventually
from gateway_support import BAD, FIXABLE, FIXED, GOOD, MESSAGES, RULES, complete
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from scripted_upstream import ScriptedUpstream
from wire import Said

TRACE, PARENT = "ab" * 16, "cd" * 8


@pytest.fixture
def upstream():
    with ScriptedUpstream() as server:
        yield server


def serving(upstream, *options, **environment):
    return Gateway("--upstream", upstream, "--rules", RULES, "-m", "shop", *options, **environment)


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("workers", [1, 2])
def test_each_attempt_and_gate_has_a_span_in_the_callers_trace(upstream, workers):
    upstream.will(BAD, GOOD)
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        collector.bodies = []
        threading.Thread(target=collector.serve_forever, args=[0.02], daemon=True).start()
        endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        with serving(upstream.url, "--scrub", "--workers", workers, **endpoint) as gateway:
            assert complete(gateway, {"traceparent": f"00-{TRACE}-{PARENT}-01"}).status == 200
        collector.shutdown()
    sent = b"".join(collector.bodies)
    batches = ExportTraceServiceRequest.FromString(sent).resource_spans
    spans = {s.span_id.hex(): s for b in batches for part in b.scope_spans for s in part.spans}
    names = {name: span.name for name, span in spans.items()} | {PARENT: "caller"}
    request = "POST /v1/chat/completions"
    each_attempt = [(request, "upstream chat/completions"), (request, "attempt")]
    each_attempt += [("attempt", "gate contract"), ("attempt", "gate scrub")]
    links = {(names[span.parent_span_id.hex()], span.name) for span in spans.values()}
    assert links == {("caller", request), *each_attempt}
    assert list(names.values()).count("attempt") == 2
    assert {span.trace_id.hex() for span in spans.values()} == {TRACE}
    _, trace, parent, _ = upstream.calls[0].headers["traceparent"].split("-")
    assert (trace, names[parent]) == (TRACE, "upstream chat/completions")
    assert (b"PROMISE" in sent, b"risk free" in sent) == (True, False)


def test_the_access_log_and_the_histogram(upstream, tmp_path):
    upstream.will(FIXABLE, BAD)
    log = tmp_path / "access.jsonl"
    with serving(upstream.url, "--access-log", log) as gateway:
        first = complete(gateway)
        gateway.post("/v1/chat/completions?q=order", {"messages": MESSAGES})
        eventually(lambda: log.read_text().count("\n") == 2)
        written = log.read_text()
        assert gateway.count("request_seconds_count", route="/v1/chat/completions") == 2
        assert gateway.count("attempt_seconds_bucket", le="+Inf") == 3
    lines = list(map(json.loads, written.splitlines()))
    assert [(line["status"], line["outcome"]) for line in lines] == [
        (200, "fixed"),
        (422, "refused"),
    ]
    assert lines[0]["request"] == first.headers["x-stipule-request"]
    assert not any(words in written for words in ("4242 ", "risk", "order"))


def test_the_audit_log_can_be_masked(upstream, tmp_path):
    upstream.will(Said(FIXABLE, (("note", json.dumps({"said": FIXABLE})),)))
    with serving(upstream.url, "--audit-log", tmp_path / "log", "--mask-audit-log") as gateway:
        assert complete(gateway).status == 200
    line = json.loads((tmp_path / "log").read_text())
    assert (line["text"], line["codes"], line["masked"]) == (FIXED, ["CARD"], True)
    assert json.loads(line["tool_calls"][0]["arguments"]) == {"said": FIXED}


def health(gateway):
    answer = gateway.get("/healthz")
    return answer.status, answer.json.get("obstacles")


def test_health_fails_while_the_audit_log_cannot_be_written(upstream, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    with serving(upstream.url, "--audit-log", folder / "audit.jsonl") as gateway:
        folder.rename(tmp_path / "gone")
        assert health(gateway) == (503, ["audit_log_failed"])
        folder.mkdir()
        assert health(gateway) == (200, None)


def test_health_fails_while_the_upstream_is_down():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with serving(f"http://127.0.0.1:{silent.getsockname()[1]}/v1") as gateway:
            assert complete(gateway).status == 502
            assert health(gateway) == (503, ["upstream_unreachable"])
            silent.listen()
            assert health(gateway) == (200, None)
