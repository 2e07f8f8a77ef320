"""An OpenAI-style server on loopback, which answers from a script and notes what it was asked."""

import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "prompt_tokens": 10,
    "completion_tokens": 5,
    "total_tokens": 15,
    "prompt_tokens_details": {"cached_tokens": 2},
}
ENVELOPE = {"id": "chatcmpl-1", "created": 1, "model": "scripted", "system_fingerprint": "fp_1"}
DONE = b"data: [DONE]\n\n"


def choice(content, finish_reason="stop", logprobs=None, **members):
    message = {"role": "assistant", "content": content, **members}
    return {"message": message, "finish_reason": finish_reason, "logprobs": logprobs}


def completion(*choices):
    listed = [choice(each) if isinstance(each, str) else each for each in choices]
    numbered = [{"index": index, **each} for index, each in enumerate(listed)]
    return ENVELOPE | {"object": "chat.completion", "choices": numbered, "usage": USAGE}


def event(document):
    return b"data: " + json.dumps(document).encode() + b"\n\n"


def delta(content=None, index=0, finish_reason=None, **members):
    change = members if content is None else {"content": content, **members}
    part = {"index": index, "delta": change, "finish_reason": finish_reason}
    return event(ENVELOPE | {"object": "chat.completion.chunk", "choices": [part]})


def events(*texts, size=3):
    """Stream the texts as interleaved choices."""
    parts = [delta("", index, role="assistant") for index in range(len(texts))]
    for at in range(0, max(map(len, texts)), size):
        parts += [delta(text[at : at + size], index) for index, text in enumerate(texts)]
    parts += [delta(None, index, "stop") for index in range(len(texts))]
    return [*parts, event(ENVELOPE | {"choices": [], "usage": USAGE}), DONE]


def says(*texts, size=3):
    """Answer with these choices, streamed if that was asked for."""
    return lambda line: (
        streams(*events(*texts, size=size))
        if line.asked.get("stream")
        else sends(completion(*texts))
    )(line)


def sends(body, status=200, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()

    def act(line):
        line.begin(status, "application/json", content_length=len(data), **headers)
        line.wfile.write(data)

    return act


def streams(*parts, complete=True):
    """Send each part: bytes go out at once, and a function is called."""

    def act(line):
        line.begin(200, "text/event-stream", transfer_encoding="chunked")
        for part in parts:
            if callable(part):
                part(line)
            else:
                line.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        line.wfile.write(b"0\r\n\r\n" if complete else b"")

    return act


def hangs(line):
    """Say nothing, until the gateway hangs up."""
    line.server.hanging.set()
    if select.select([line.connection], [], [], 20)[0]:
        line.server.hung_up.set()


def drops(line):
    line.close_connection = True


class Line(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.asked = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
        self.server.calls.append(self)
        script = self.server.script
        with suppress(ConnectionError):
            (script.pop(0) if len(script) > 1 else script[0])(self)

    do_GET = do_POST

    def begin(self, status, kind, **headers):
        self.send_response(status)
        for name, value in {"content_type": kind, "connection": "close", **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class ScriptedUpstream(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Line)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.will(drops)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def will(self, *script):
        """Set the answers to the next calls. The last one repeats."""
        self.script = [says(act) if isinstance(act, str) else act for act in script]
        self.calls, self.hanging, self.hung_up = [], threading.Event(), threading.Event()

    @property
    def asked(self):
        return [call.asked for call in self.calls]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
