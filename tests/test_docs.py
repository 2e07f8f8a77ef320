"""Run the examples in the README, the docs and examples/."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import ROOT

import stipule

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^(`{3,})(\w+)(?: title="([^"]+)")?\n(.*?)^\1$', re.DOTALL | re.MULTILINE)


def with_free_ports(text):
    """Move the servers that a page starts off their usual ports."""
    with ExitStack() as held:
        for usual in ("8000", "8080") if " &\n" in text else ():
            port = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            text = re.sub(rf"\b{usual}\b", str(port), text)
    return text


def start_server(command, env, servers):
    """Wait until it listens on the last port that its command names."""
    server = servers.enter_context(subprocess.Popen(f"exec {command}", shell=True, env=env))
    servers.callback(server.terminate)
    address = "127.0.0.1", int(re.findall(r"\b\d{4,5}\b", command)[-1])
    for _ in range(1200):
        with socket.socket() as probe:
            if not probe.connect_ex(address):
                return
        assert server.poll() is None, command
        time.sleep(0.05)
    pytest.fail(f"nothing listens after {command}")


def run_console(block, servers):
    """Each `$ command` is followed by its exact output. `...` stands for any text."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.match(r"((?:.*\\\n)*.*)\n((?s:.*))", step).groups()
        if command.endswith(" &"):
            start_server(command[:-2], os.environ | {"PATH": path}, servers)
            continue
        done = subprocess.run(
            command,
            shell=True,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PATH": path},
        )
        pattern = ".*".join(map(re.escape, expected.strip().split("...")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_and_links_of_a_page(page, tmp_path, monkeypatch):
    """A block with `title="name"` is saved under that name, for the blocks after it."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = with_free_ports(page.read_text(encoding="utf-8")), {"__name__": "example"}
    for _, language, title, block in BLOCK.findall(text):
        if title:
            (tmp_path / title).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "stip":
            assert stipule.loads(block).modes
        elif language == "console":
            with ExitStack() as servers:
                run_console(block, servers)
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text))
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", prose):
        assert (page.parent / target).exists(), target


def test_the_openai_example_against_a_scripted_server():
    answers, asked = ["The doctor sighs.", "I have two minutes."], []

    class Upstream(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            choice = {"message": {"content": answers.pop(0)}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with HTTPServer(("127.0.0.1", 0), Upstream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "OPENAI_API_KEY": "none",
        }
        command = [sys.executable, ROOT / "examples" / "enforce_openai.py", "any", "Hello"]
        printed = subprocess.check_output(command, text=True, env=os.environ | settings)
        server.shutdown()
    assert printed == "I have two minutes.\n"
    assert "narrator" in asked[1]["messages"][-1]["content"]
