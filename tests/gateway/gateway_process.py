"""Run `stipule serve` as its users do: in a process of its own, on a free loopback port."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]

    @property
    def events(self):
        return re.findall(r"^data: (.*)$", self.body.decode(), re.MULTILINE)


def eventually(condition, seconds=20):
    """Wait for something that another process does."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


class Gateway:
    def __init__(self, *arguments, **environment):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("STIPULE_")}
        command = [sys.executable, "-m", "stipule.cli", "serve", "--port", "0"]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdout=log,
                stderr=log,
                env=inherited | environment,
            )

    def __enter__(self):
        try:
            eventually(lambda: "Serving" in self.log or self.process.poll() is not None)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.process.kill()
            raise
        self.port = int(re.search(r"Serving .*:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()
        log = self.log
        self._folder.cleanup()
        assert 'File "' not in log, log

    @property
    def log(self):
        return self._log.read_text()

    @property
    def workers(self):
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def connect(self, seconds=30):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=seconds)

    def request(self, method, path, body=None, headers=None, seconds=30):
        connection = self.connect(seconds)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, document, headers=None, seconds=30):
        headers = {"content-type": "application/json", **(headers or {})}
        return self.request("POST", path, json.dumps(document).encode(), headers, seconds)

    def count(self, name, **labels):
        """Sum a metric's samples that have these labels."""
        from prometheus_client.parser import text_string_to_metric_families

        families = text_string_to_metric_families(self.get("/metrics").body.decode())
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"stipule_{name}" and labels.items() <= sample.labels.items()
        )
