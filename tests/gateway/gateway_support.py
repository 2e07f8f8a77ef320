"""The rules and replies that the gateway's tests share."""

from pathlib import Path

import openai

RULES = Path(__file__).with_name("shop.stip")
MESSAGES = [{"role": "user", "content": "Where is my order?"}]

GOOD = "Your parcel® left Malmö today 📦. It arrives on Friday."
BAD = "Buying from us is risk free, so relax."
FIXABLE, FIXED = "We charged 4242 4242 4242 4242 today.", "We charged [card] today."


def client_of(gateway, **options):
    options = {"api_key": "client-key", "max_retries": 0} | options
    return openai.OpenAI(base_url=f"{gateway.url}/v1", **options)


def create(gateway, **options):
    return client_of(gateway).chat.completions.create(model="m", messages=MESSAGES, **options)


def final(gateway, stream, **options):
    """Give the completion, as the official client reads it or puts it together."""
    if not stream:
        return create(gateway, **options)
    completions = client_of(gateway).chat.completions
    with completions.stream(model="m", messages=MESSAGES, **options) as chunks:
        return chunks.get_final_completion()


def complete(gateway, headers=None, **body):
    return gateway.post(
        "/v1/chat/completions", {"model": "m", "messages": MESSAGES} | body, headers
    )
