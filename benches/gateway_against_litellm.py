"""The gateway against LiteLLM's proxy, with the same upstream and rules, in one run.

    python benches/gateway_against_litellm.py ENVIRONMENT

ENVIRONMENT has LiteLLM's proxy and Stipule, as the one that `.ci/adapters` builds does. Each proxy
has one worker and a key, and runs `examples/support.stip`. The sides take turns.
"""

import asyncio
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import aiohttp
import uvloop
from aiohttp import web

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests" / "gateway"))
from gateway_process import Gateway, eventually  # noqa: E402
from scripted_upstream import completion  # noqa: E402

CALLS, ROUNDS, SECONDS, CONNECTIONS = 1_000, 5, 2, 16
RULES, KEY = ROOT / "examples" / "support.stip", f"sk-{os.urandom(16).hex()}"
OPENING = "Thanks for writing in. Your parcel left our depot today and arrives on Friday. " * 5
SAID, MASKED = (f"{OPENING}We charged {card}." for card in ("4242 4242 4242 4242", "[card]"))
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Where is my order?"}]})
HEADERS = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}


def run_upstream(listener):
    whole = json.dumps(completion(SAID)).encode()

    async def answer(request):
        await request.read()
        return web.Response(body=whole, content_type="application/json")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


@contextmanager
def litellm(environment, upstream):
    model = {"model": "openai/m", "api_base": upstream, "api_key": "none"}
    guardrail = {"guardrail": "stipule_guardrail.ContractGuardrail", "mode": "post_call"}
    guardrail |= {"default_on": True, "contract": "support", "rules_path": str(RULES)}
    config = {
        "model_list": [{"model_name": "m", "litellm_params": model}],
        "guardrails": [{"guardrail_name": "contract", "litellm_params": guardrail}],
        "litellm_settings": {"telemetry": False},
    }
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(environment, "bin", "litellm").absolute(), "--config", "config.yaml"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    offline = {"LITELLM_MASTER_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "true"}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        shutil.copy(ROOT / "examples" / "litellm" / "stipule_guardrail.py", folder)
        Path(folder, "config.yaml").write_text(json.dumps(config))
        with subprocess.Popen(
            command, cwd=folder, env=os.environ | offline, stdout=subprocess.DEVNULL, stderr=output
        ) as proxy:
            try:
                eventually(lambda: "Uvicorn running" in log.read_text() or proxy.poll(), 180)
                assert proxy.poll() is None, log.read_text()
                yield f"http://127.0.0.1:{port}"
            finally:
                proxy.kill()


async def call(session, base, expected):
    start = time.perf_counter()
    async with session.post(f"{base}/v1/chat/completions", data=BODY, headers=HEADERS) as response:
        body = await response.read()
    took = time.perf_counter() - start
    assert json.loads(body)["choices"][0]["message"]["content"] == expected, body
    return took * 1000


async def rate(session, base):
    async def client():
        count = 0
        while time.perf_counter() < start + SECONDS:
            await call(session, base, MASKED)
            count += 1
        return count

    start = time.perf_counter()
    counts = await asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    return sum(counts) / (time.perf_counter() - start)


async def measure(direct, *proxies):
    sides = [(direct, SAID), *((base, MASKED) for base in proxies)]
    async with aiohttp.ClientSession() as session:
        times = [[await call(session, *side) for side in sides] for _ in range(CALLS)]
        rates = [[await rate(session, base) for base in proxies] for _ in range(ROUNDS)]
    alone, ours, theirs = map(median, zip(*times, strict=True))
    print(
        f"Added at the median: {ours - alone:.2f} ms against LiteLLM's {theirs - alone:.2f} ms: "
        f"{(ours - alone) / (theirs - alone):.2f} of it"
    )
    ours, theirs = map(median, zip(*rates, strict=True))
    print(f"Requests a second: {ours:,.0f} against {theirs:,.0f}: {ours / theirs:.1f} times")


def main(environment):
    listener = socket.create_server(("127.0.0.1", 0))
    direct = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.Process(target=run_upstream, args=[listener], daemon=True).start()
    with (
        Gateway("--upstream", f"{direct}/v1", "--rules", RULES, STIPULE_API_KEY=KEY) as gateway,
        litellm(environment, f"{direct}/v1") as peer,
    ):
        uvloop.run(measure(direct, gateway.url, peer))


if __name__ == "__main__":
    main(*sys.argv[1:])
