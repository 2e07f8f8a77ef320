"""Five modes by four personas: 20 HTTP calls to /chat, answered by a real model on this machine.

    python benches/gateway_real_model.py [MODEL]

It needs the extras `serve` and `model`. Decoding is greedy, and waiting calls share one batch.
"""

import json
import queue
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import stipule

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests" / "gateway"))
from gateway_process import Gateway  # noqa: E402

MOST_TOKENS = 400
BATCH = 4
SCENARIOS = [
    ("hiv_fp_md_timepressed", "hiv_im_decile3_prep_lowshare", "starting patients on PrEP"),
    ("hiv_id_md_guideline_strict", "hiv_np_decile10_highshare_access", "kidney checks on PrEP"),
    ("onco_hemonc_md_costtox", "onc_md_decile10_io_adc_pathways", "the cost of immunotherapy"),
    ("vax_peds_np_hesitancy", "vac_np_decile5_primary_care_capture", "flu vaccines for children"),
]
QUESTIONS = {
    "sales-coach": "The clinician has doubts about {}. How should I handle the call?",
    "role-play": "Good morning, doctor. How do you feel about {}?",
    "emotional-assessment": "I got defensive when we spoke about {}. Help me to reflect on it.",
    "product-knowledge": "What should a clinician know about {}?",
    "general-knowledge": "Can you give me a short overview of {}?",
}


class LocalModel(ThreadingHTTPServer):
    """Enough of an OpenAI-style server around a Transformers model."""

    request_queue_size = 64

    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), Completions)
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.waiting = queue.Queue()
        for work in (self.serve_forever, self.generate_forever):
            threading.Thread(target=work, daemon=True).start()

    def generate_forever(self):
        while True:
            batch = [self.waiting.get()]
            time.sleep(0.5)
            while len(batch) < BATCH and not self.waiting.empty():
                batch.append(self.waiting.get())
            choices = self.generate([messages for messages, _ in batch])
            for (_, future), choice in zip(batch, choices, strict=True):
                future.set_result(choice)

    def generate(self, conversations):
        prompts = self.tokenizer.apply_chat_template(
            conversations, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        output = self.model.generate(
            **prompts, max_new_tokens=MOST_TOKENS, do_sample=False, repetition_penalty=1.1
        )
        for tokens in output[:, prompts["input_ids"].shape[1] :].tolist():
            text = self.tokenizer.decode(tokens, skip_special_tokens=True)
            reason = "stop" if self.tokenizer.eos_token_id in tokens else "length"
            yield {"message": {"role": "assistant", "content": text}, "finish_reason": reason}


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        asked, choice = json.loads(self.rfile.read(int(self.headers["content-length"]))), Future()
        self.server.waiting.put((asked["messages"], choice))
        body = json.dumps({"choices": [choice.result()]}).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def ask(gateway, mode, persona, disease, topic):
    payload = {"mode": mode, "persona": persona, "disease": disease, "goal": f"Discuss {topic}"}
    answer = gateway.post("/chat", payload | {"user": QUESTIONS[mode].format(topic)}, seconds=3600)
    if answer.status == 200:
        reply = answer.json
        assert stipule.check(reply["reply"], mode, blocks={"coach": reply["coach"]}).valid
        outcome, detail = reply["validation"]["outcome"], repr(reply["reply"][:90])
    else:
        assert (answer.status, answer.error["type"]) == (422, "contract_violation"), answer
        outcome, detail = "refused", ", ".join(answer.error["codes"])
    print(f"{mode:21} {persona:27} {outcome:10} {detail}", flush=True)
    return outcome


def main(name="HuggingFaceTB/SmolLM2-135M-Instruct"):
    upstream = f"http://127.0.0.1:{LocalModel(name).server_port}/v1"
    calls = [(mode, *scenario) for mode in QUESTIONS for scenario in SCENARIOS]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(BATCH) as pool:
        log, facts = Path(folder, "audit.jsonl"), ROOT / "examples" / "facts.csv"
        options = ("--facts", facts, "--audit-log", log, "--timeout", 3600)
        with Gateway("--upstream", upstream, *options) as gateway:
            outcomes = Counter(pool.map(lambda call: ask(gateway, *call), calls))
        print(f"{name}: {dict(outcomes)}, in {len(log.read_bytes().splitlines())} attempts")


if __name__ == "__main__":
    main(*sys.argv[1:])
