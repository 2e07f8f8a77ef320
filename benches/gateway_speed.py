"""What the gateway costs, against the same calls without it, in the same run.

    python benches/gateway_speed.py

The client, the gateway and an upstream that answers at once are three processes on loopback. Every
answer is verified, and the sides of each comparison take turns.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import aiohttp
import uvloop
from aiohttp import web

import stipule

TESTS = Path(__file__).parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "gateway")]
from gateway_process import Gateway  # noqa: E402
from scripted_upstream import completion, events  # noqa: E402
from support import SALES_REPLY  # noqa: E402

CALLS, STREAMS = 2_000, 200
ROUNDS, REQUESTS, CONNECTIONS = 31, 1_600, 16
REPLIES = {
    "role-play": "I have a few minutes before my next patient. What brings you by today?",
    "sales-coach": SALES_REPLY,
}
CONTENT_LENGTH = re.compile(rb"content-length: (\d+)")


def numbered(seed):
    return " ".join(f"I saw patient {seed} on day {day}." for day in range(20))


def run_upstream(listener):
    whole = {mode: json.dumps(completion(text)).encode() for mode, text in REPLIES.items()}
    all_open = asyncio.Barrier(STREAMS)

    async def answer(request):
        asked = await request.json()
        if not asked.get("stream"):
            return web.Response(body=whole[asked["model"]], content_type="application/json")
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        await all_open.wait()
        for part in events(numbered(asked["seed"]), size=5):
            await response.write(part)
            await asyncio.sleep(0.01)
        return response

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


def post(session, base, mode, **more):
    body = {"model": mode, "messages": [{"role": "user", "content": "Hello"}], **more}
    return session.post(f"{base}/v1/chat/completions", json=body, headers={"X-Stipule-Mode": mode})


async def added_time(session, direct, gateway, mode):
    times = {direct: [], gateway: []}
    for base in [direct, gateway] * CALLS:
        start = time.perf_counter()
        async with post(session, base, mode) as response:
            body = await response.read()
        times[base].append((time.perf_counter() - start) * 1000)
        text = json.loads(body)["choices"][0]["message"]["content"]
        assert text == (REPLIES[mode] if base == direct else REPLIES[mode].split("\n\n<coach>")[0])
    alone, through = median(times[direct]), median(times[gateway])
    print(
        f"{mode}, median: {alone:.2f} ms direct, {through:.2f} ms through the gateway: "
        f"{through - alone:.2f} ms added, {through / alone:.1f} times"
    )


async def streams_time(session, base):
    async def read(seed):
        async with post(session, base, "role-play", stream=True, seed=seed) as response:
            *chunks, last = re.findall("data: (.*)", await response.text())
        choices = [choice for chunk in chunks for choice in json.loads(chunk)["choices"]]
        assert last == "[DONE]"
        assert "".join(choice["delta"].get("content", "") for choice in choices) == numbered(seed)

    start = time.perf_counter()
    await asyncio.gather(*map(read, range(STREAMS)))
    return time.perf_counter() - start


class Repeater(asyncio.Protocol):
    """Repeats one request. An HTTP library would be slower than the server, and hide its cost."""

    def __init__(self, request, expected, finished):
        self.request, self.expected, self.finished = request, expected, finished
        self.left, self.buffer = REQUESTS // CONNECTIONS, b""

    def connection_made(self, transport):
        self.transport = transport
        transport.write(self.request)

    def data_received(self, data):
        self.buffer += data
        head, gap, body = self.buffer.partition(b"\r\n\r\n")
        if not gap or len(body) < int(CONTENT_LENGTH.search(head)[1]):
            return
        self.left, self.buffer = self.left - 1, b""
        if body == self.expected and self.left:
            self.transport.write(self.request)
        else:
            self.transport.close()
            self.finished.set_result(body == self.expected)


async def rate(gateway, method, path, body=b""):
    head = f"{method} {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n"
    loop, expected = asyncio.get_running_loop(), gateway.request(method, path, body).body
    finished, start = [loop.create_future() for _ in range(CONNECTIONS)], time.perf_counter()
    for future in finished:
        repeater = partial(Repeater, head.encode() + body, expected, future)
        await loop.create_connection(repeater, "127.0.0.1", gateway.port)
    assert all(await asyncio.gather(*finished))
    return REQUESTS / (time.perf_counter() - start)


async def check_rate(gateway, mode, text):
    record, result = {"text": text, "mode": mode}, stipule.check(text, mode)
    assert gateway.post("/v1/check", record).json == result.to_dict()
    body = json.dumps(record).encode()
    rounds = [
        (await rate(gateway, "GET", "/healthz"), await rate(gateway, "POST", "/v1/check", body))
        for _ in range(ROUNDS)
    ]
    empty, checking = map(median, zip(*rounds, strict=True))
    shares = [checks / empties for empties, checks in rounds]
    print(
        f"/v1/check, {mode}, {len(text)} characters, {len(result.findings)} findings: "
        f"{checking:,.0f}/s against "
        f"{empty:,.0f}/s for /healthz: {median(shares):.0%} "
        f"({min(shares):.0%} to {max(shares):.0%})"
    )


async def measure(direct, held, early):
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(60)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        for mode in REPLIES:
            await added_time(session, direct, held.url, mode)
        alone = await streams_time(session, direct)
        for name, gateway in (("held", held), ("early", early)):
            seconds = await streams_time(session, gateway.url)
            print(
                f"{STREAMS} streams at once, {name}: none lost or mixed, in {seconds:.2f} s: "
                f"{seconds / alone:.2f} times the direct time"
            )
    for mode, text in (*REPLIES.items(), ("role-play", SALES_REPLY)):
        await check_rate(held, mode, text)


def main():
    listener = socket.create_server(("127.0.0.1", 0), backlog=2 * STREAMS)
    direct = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.Process(target=run_upstream, args=[listener], daemon=True).start()
    options = ("--upstream", f"{direct}/v1")
    with Gateway(*options) as held, Gateway(*options, "--early-release") as early:
        uvloop.run(measure(direct, held, early))


if __name__ == "__main__":
    main()
