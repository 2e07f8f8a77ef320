"""A real Ray cluster of two nodes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import psutil
import pytest
from support import cases

pytestmark = pytest.mark.skipif(
    not find_spec("ray") and not os.environ.get("STIPULE_EXTRAS"),
    reason="needs the extra `ray`; run .ci/extras",
)


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    # Without this file, a Ray head asks the clouds' metadata services where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 1\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps every node on loopback
    # Even with its statistics off, a head reports that they are off. That goes to this port.
    unused = socket.create_server(("127.0.0.1", 0), backlog=0)
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
    started = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    started.add_node(**node)
    yield started
    started.shutdown()
    unused.close()


def busy_workers(cluster):
    """List this cluster's own workers that are checking a batch."""
    for node in cluster.list_all_nodes():
        for child in psutil.Process(node.all_processes["raylet"][0].process.pid).children():
            try:
                if "_run_row" in " ".join(child.cmdline()):
                    yield child.pid
            except psutil.Error:
                continue


def test_the_results_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path):
    (tmp_path / "a.jsonl").write_text(
        "".join(json.dumps(case) + "\n" for case in cases("modes")) * 300
    )
    command = [sys.executable, "-m", "stipule.cli", "audit", "a.jsonl", "-o"]
    subprocess.run([*command, "local"], cwd=tmp_path)
    on_ray = [*command, "ray", "--engine", "ray", "--ray-address", cluster.address]
    with subprocess.Popen(on_ray, cwd=tmp_path) as run:
        while (victim := next(busy_workers(cluster), None)) is None:
            assert run.poll() is None
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        assert run.wait(300) == 1
    for name in ("summary.json", "findings.jsonl", "report.html"):
        assert (tmp_path / "ray" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
