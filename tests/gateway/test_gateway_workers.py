"""Several workers, several machines, and heavy checks beside light ones."""

import json
import os
import shutil
import signal
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from gateway_process import Gateway, eventually
from gateway_support import BAD, GOOD, RULES, complete
from scripted_upstream import ScriptedUpstream

SHOP = ("--rules", RULES, "--mode", "shop")
SENTENCES = " ".join(f"Ward {n} gave {n % 97} mg to patient {n * 7}." for n in range(40_000))
HEAVY = {"response": SENTENCES, "evidence": [SENTENCES.replace("gave", "ordered")]}


@pytest.fixture
def upstream():
    with ScriptedUpstream() as server:
        server.will(GOOD)
        yield server


def chats(gateways, count):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda each: each.post("/chat", {"user": "Hi"}), gateways * count)
        return Counter(answer.status for answer in answers)


@contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


def test_counts_and_limits_are_shared_and_outlive_a_worker(upstream):
    with Gateway("--upstream", upstream.url, *SHOP, "--workers", 2, "--rate-limit", 30) as gateway:
        first, second = gateway.workers
        # Each in turn is the only one that can answer.
        for worker in (first, second):
            with paused(worker):
                assert chats([gateway], 10) == {200: 10}
        os.kill(first, signal.SIGKILL)
        eventually(lambda: len(set(gateway.workers) - {first}) == 2)
        assert chats([gateway], 20) == {200: 10, 429: 10}
        assert gateway.count("replies_total", outcome="valid") == 30
        workers = gateway.workers
    assert not any(map(is_running, workers))


def test_workers_end_with_their_parent():
    with Gateway("--workers", 2) as gateway:
        workers = gateway.workers
        gateway.process.kill()
        eventually(lambda: not any(map(is_running, workers)))


def test_every_worker_follows_the_rules(upstream, tmp_path):
    rules = shutil.copy(RULES, tmp_path)
    upstream.will(BAD)
    with Gateway("--upstream", upstream.url, "--rules", rules, "-m", "shop", "--workers", 2) as two:
        Path(rules).write_text(RULES.read_text().replace("risk free", "no risk"))
        for worker in two.workers:
            with paused(worker):
                eventually(lambda: complete(two).status == 200)


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_redis_holds_a_limit_across_machines_and_may_fail(upstream, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    options = ("--upstream", upstream.url, *SHOP, "--rate-limit", 10)
    url = {"STIPULE_REDIS_URL": f"redis://:hidden@127.0.0.1:{port}"}
    command += ["--requirepass", "hidden"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as redis:
        try:
            assert any(b"Ready to accept" in line for line in redis.stdout)
            with Gateway(*options, **url) as one, Gateway(*options, **url) as other:
                assert chats([one, other], 8) == {200: 10, 429: 6}
                redis.kill()
                assert chats([one], 12) == {200: 10, 429: 2}
                assert ("Redis failed" in one.log, "hidden" in one.log) == (True, False)
        finally:
            redis.kill()


def test_a_heavy_check_has_a_time_limit():
    with Gateway("--check-timeout", 0.05) as gateway:
        answer = gateway.post("/v1/ground", HEAVY)
        assert (answer.status, answer.error["type"]) == (504, "check_timeout")


def test_heavy_checks_stop_when_their_clients_leave(upstream):
    ground = {"ground": {"evidence": [GOOD]}}
    with Gateway("--upstream", upstream.url, *SHOP) as gateway:
        leaving = [gateway.connect() for _ in range(6)]
        for connection in leaving:
            connection.request("POST", "/v1/ground", json.dumps(HEAVY))
        assert complete(gateway, stipule=ground).status == 200
        assert gateway.count("requests_total", route="/v1/ground") == 0
        for connection in leaving:
            connection.close()
        eventually(lambda: gateway.count("requests_total", status="499") == 6)
        assert gateway.post("/v1/ground", {"response": GOOD, "evidence": [GOOD]}).status == 200
