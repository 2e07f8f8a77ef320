"""Two workers under mixed load: no reply may be unchecked or another's, and memory stays flat.

    python benches/gateway_soak.py [SECONDS]

Two tenants, held and early, take all three protocols, streamed and not. A tenth of the clients
leave, the rules change every five seconds, and one worker is killed a fifth of the way in.
"""

import asyncio
import json
import multiprocessing
import os
import random
import re
import signal
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import aiohttp
import uvloop
from aiohttp import web

TESTS = Path(__file__).parent.parent / "tests" / "gateway"
sys.path.insert(0, str(TESTS))
from gateway_process import Gateway  # noqa: E402
from wire import Said  # noqa: E402

CLIENTS, PAUSE = 12, 0.05
CARD, PATHS = "4242 4242 4242 4242", ("chat/completions", "responses", "messages")
ENDINGS = {"good": "That is all.", "card": f"We charged {CARD}.", "bad": "It is risk free."}
KINDS = [*ENDINGS, "call"]
TENANT = '[[tenant]]\nname = "{0}"\nkey_env = "{0}"\nearly_release = {1}\n'
TICKET = re.compile(r"ticket\d+x")


def opening(ticket):
    return f"This is about {ticket} and nothing else. " * 4


def run_upstream(listener):
    async def answer(request):
        asked = await request.json()
        ticket, kind = asked["model"].split()
        calls = [("note", json.dumps({"on": ticket, "card": CARD}))] * (kind == "call")
        said = Said(opening(ticket) + ENDINGS.get(kind, ""), calls)
        whole, events = said.written_for(request.path)
        if not asked["stream"]:
            return web.json_response(whole)
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            for at in range(0, len(events), 16):
                await response.write(b"".join(events[at : at + 16]))
                await asyncio.sleep(0.003)
        return response

    app = web.Application()
    app.router.add_post("/v1/{path:.*}", answer)
    web.run_app(app, sock=listener, print=None, access_log=None, handler_cancellation=True)


def shown_in(body, is_streamed):
    """Join the text that a client would show, in whichever protocol."""
    if not is_streamed:
        [holder] = (whole := json.loads(body)).get("choices") or whole.get("output", [whole])[:1]
        content = holder.get("message", holder)["content"]
        return content if isinstance(content, str) else content[0]["text"]
    pieces = []
    for event in map(json.loads, re.findall("^data: ({.*)", body, re.MULTILINE)):
        delta = (event.get("choices") or [event])[0].get("delta", {})
        if isinstance(delta, dict):
            pieces.append(delta.get("content") or delta.get("text") or "")
        elif event["type"] == "response.output_text.delta":
            pieces.append(delta)
    return "".join(pieces)


def verdict(ticket, kind, response, body):
    shown = shown_in(body, "event-stream" in response.content_type) if response.ok else ""
    if CARD in body + shown or "risk free" in body + shown:
        return "UNCHECKED"
    if set(TICKET.findall(shown)) - {ticket}:
        return "MIXED"
    if kind == "bad":
        return "refused" if "contract_violation" in body else "WRONG"
    expected = opening(ticket) + ENDINGS.get(kind, "").replace(CARD, "[card]")
    is_whole = shown.strip() == expected.strip() and (kind != "call" or "[card]" in body)
    return "delivered" if is_whole else "WRONG"


async def client(session, url, chance, until, seen):
    while time.monotonic() < until:
        ticket, kind = f"ticket{chance.getrandbits(40)}x", chance.choice(KINDS)
        asked = {"model": f"{ticket} {kind}", "stream": chance.random() < 0.6}
        asked |= {"messages": [{"role": "user", "content": "Hello"}], "input": "Hello"}
        headers = {"authorization": f"Bearer {chance.choice(['held', 'early'])}"}
        target, leaves = f"{url}/v1/{chance.choice(PATHS)}", chance.random() < 0.1
        try:
            async with (
                asyncio.timeout(chance.uniform(0, 0.01) if leaves else 30),
                session.post(target, json=asked, headers=headers) as response,
            ):
                seen[verdict(ticket, kind, response, await response.text())] += 1
        except TimeoutError:
            seen["left" if leaves else "WRONG"] += 1
        except aiohttp.ClientError:
            seen["cut off"] += 1
        await asyncio.sleep(PAUSE)


def megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def disturb(gateway, rules, seconds, seen):
    written, start = rules.read_text(), time.monotonic()
    for tenth in range(1, 11):
        while (left := start + seconds * tenth / 10 - time.monotonic()) > 0:
            await asyncio.sleep(min(5, left))
            seen["rule changes"] += 1
            rules.with_suffix(".new").write_text(written.replace("Calm", f"Calm {left}"))
            rules.with_suffix(".new").replace(rules)
        sizes = ", ".join(f"{megabytes(pid):.1f}" for pid in gateway.workers)
        print(f"{tenth * 10:3}%: {sizes} MB; {dict(seen)}", flush=True)
        if tenth == 2:
            os.kill(gateway.workers[0], signal.SIGKILL)


async def soak(gateway, rules, seconds):
    seen, until = Counter(), time.monotonic() + seconds
    async with aiohttp.ClientSession() as session:
        each = (client(session, gateway.url, random.Random(n), until, seen) for n in range(CLIENTS))
        await asyncio.gather(disturb(gateway, rules, seconds, seen), *each)
    assert not any(map(str.isupper, seen)), seen
    # The killed worker can hold at most one connection of each client, idle or not.
    assert seen["cut off"] <= CLIENTS, seen


def main(seconds=600):
    listener = socket.create_server(("127.0.0.1", 0))
    upstream = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    multiprocessing.Process(target=run_upstream, args=[listener], daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        rules, config = Path(folder, "shop.stip"), Path(folder, "gateway.toml")
        rules.write_text((TESTS / "shop.stip").read_text())
        config.write_text(TENANT.format("HELD", "false") + TENANT.format("EARLY", "true"))
        options = ("--upstream", upstream, "--rules", rules, "--mode", "shop", "--workers", 2)
        with Gateway("--config", config, *options, HELD="held", EARLY="early") as gateway:
            uvloop.run(soak(gateway, rules, float(seconds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
