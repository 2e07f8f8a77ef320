"""A tool loop through the gateway in each protocol, against a real model's server on this machine.

    llama-server --model MODEL.gguf --jinja --port 8080
    python benches/gateway_real_tools.py http://127.0.0.1:8080/v1

The official clients ask for a refund, send its result back, and say thanks.
"""

import json
import sys
from pathlib import Path

from openai import LengthFinishReasonError

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests" / "gateway"))
import conversations  # noqa: E402
from gateway_process import Gateway  # noqa: E402

RULES = ("--rules", ROOT / "examples" / "agent.stip", "--given=account=55012345", "--given=rates=6")
# A small model calls a tool only when it must.
MUST_CALL = {"chat": "required", "responses": "required", "messages": {"type": "any"}}


def turn(talk, step, *said, **options):
    talk.options = options | {talk.limit: 60, "extra_body": {"temperature": 0}}
    try:
        heard = step(*said)
    except conversations.FAILURES as failure:
        error = conversations.error_in(failure)
        print(f"  {error['type']}: {error.get('codes') or error['message']}")
        return None
    except LengthFinishReasonError:
        print("  cut off, which the client's helper raises")
        return None
    print(f"  {heard.report['outcome']}: {heard.calls or repr(heard.text[:70])}")
    return heard


def main(upstream):
    conversations.SCHEMA |= json.loads((ROOT / "examples" / "refund.schema.json").read_text())
    with Gateway("--upstream", upstream, *RULES, "--early-release") as gateway:
        for name, protocol in conversations.PROTOCOLS.items():
            for way, amount in (("whole", 20), ("helper", 20), ("whole", 9000)):
                print(f"{name}, {way}, {amount} USD")
                talk, asked = protocol(gateway.url, way), f"Refund {amount} USD to my card."
                if (heard := turn(talk, talk.say, asked, tool_choice=MUST_CALL[name])) and (
                    heard.calls and turn(talk, talk.answer_calls, '{"status": "refunded"}')
                ):
                    turn(talk, talk.say, "Thank you.")


if __name__ == "__main__":
    main(*sys.argv[1:])
