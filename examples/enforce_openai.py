"""Get a role-play reply that keeps its contract, from any OpenAI-style server.

Usage: python examples/enforce_openai.py MODEL "What the rep says"
The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
"""

import sys

from openai import OpenAI

import stipule

model, said = sys.argv[1:]
client = OpenAI()
rules = stipule.load()


def generate(messages, **options):
    choice = client.chat.completions.create(model=model, messages=messages, **options).choices[0]
    return stipule.Generation(choice.message.content or "", choice.finish_reason)


messages = [
    {"role": "system", "content": rules.instructions("role-play")},
    {"role": "user", "content": said},
]
try:
    outcome = rules.enforce(generate, messages, "role-play")
except stipule.ContractError as error:
    sys.exit(str(error))
print(outcome.text)
