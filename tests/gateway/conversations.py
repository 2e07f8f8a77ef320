"""A conversation with tools, as each official client holds one: whole, streamed, or by helper."""

import json
from typing import NamedTuple

import anthropic
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

WAYS = ("whole", "streamed", "helper")
SCHEMA = {"type": "object"}
FAILURES = (openai.APIError, anthropic.APIError)


class Heard(NamedTuple):
    text: str
    calls: list
    report: dict
    output_tokens: int


class Conversation:
    """`shown` has each piece of text that a stream gave, and `history` what the next turn sends."""

    def __init__(self, url, way="whole", system="Help the customer.", key="key", **options):
        self.way, self.system, self.shown, self.history = way, system, [], []
        self.client, self.options, self.waiting = self.connect(url, key), options, []

    def connect(self, url, key):
        return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        return self.ask()

    def answer_calls(self, result):
        self.history += self.results(result)
        return self.ask()


class Chat(Conversation):
    limit = "max_tokens"

    def ask(self):
        tools = [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}]
        messages = [{"role": "system", "content": self.system}, *self.history]
        asked = {"model": "m", "messages": messages, "tools": tools} | self.options
        completions = self.client.chat.completions
        if self.way == "whole":
            whole = last = completions.create(**asked)
        elif self.way == "streamed":
            state = ChatCompletionStreamState()
            for chunk in completions.create(**asked, stream=True):
                self.shown += [choice.delta.content or "" for choice in chunk.choices]
                state.handle_chunk(last := chunk)
            whole = state.current_completion_snapshot
        else:
            with completions.stream(**asked) as stream:
                for event in stream:
                    self.shown += [event.delta] if event.type == "content.delta" else []
                    if event.type == "chunk":
                        last = event.chunk
                whole = stream.get_final_completion()
        [choice] = whole.choices
        self.history.append(choice.message.model_dump(exclude_none=True))
        self.waiting = choice.message.tool_calls or []
        calls = [(call.function.name, json.loads(call.function.arguments)) for call in self.waiting]
        text = choice.message.content or ""
        return Heard(
            text, calls, last.choices[0].stipule, whole.usage and whole.usage.completion_tokens
        )

    def results(self, result):
        return [{"role": "tool", "tool_call_id": c.id, "content": result} for c in self.waiting]


class Responses(Conversation):
    limit = "max_output_tokens"

    def ask(self):
        tools = [{"type": "function", "name": "refund", "parameters": SCHEMA}]
        asked = {"model": "m", "input": self.history, "instructions": self.system, "tools": tools}
        asked |= self.options
        if self.way == "whole":
            whole = self.client.responses.create(**asked)
        elif self.way == "streamed":
            whole = self.last_of(self.client.responses.create(**asked, stream=True))
        else:
            with self.client.responses.stream(**asked) as stream:
                self.last_of(stream)
                whole = stream.get_final_response()
        self.id = whole.id
        self.history += [item.model_dump(exclude_none=True) for item in whole.output]
        self.waiting = [item for item in whole.output if item.type == "function_call"]
        calls = [(call.name, json.loads(call.arguments)) for call in self.waiting]
        return Heard(whole.output_text, calls, whole.stipule, whole.usage.output_tokens)

    def last_of(self, events):
        for number, event in enumerate(events):
            assert event.sequence_number == number
            self.shown += [event.delta] if event.type == "response.output_text.delta" else []
            self.id = event.response.id if event.type == "response.created" else self.id
        return event.response

    def results(self, result):
        kind = "function_call_output"
        return [{"type": kind, "call_id": call.call_id, "output": result} for call in self.waiting]


class Messages(Conversation):
    limit = "max_tokens"

    def connect(self, url, key):
        return anthropic.Anthropic(base_url=url, api_key=key, max_retries=0)

    def ask(self):
        asked = {"model": "m", "messages": self.history, "system": self.system, "max_tokens": 300}
        asked |= {"tools": [{"name": "refund", "input_schema": SCHEMA}]} | self.options
        if self.way == "whole":
            whole = self.client.messages.create(**asked)
            report = whole.stipule
        else:
            with self.client.messages.stream(**asked) as stream:
                report = self.report_in(stream)
                whole = stream.get_final_message()
        blocks = [block.model_dump(exclude_none=True) for block in whole.content]
        self.history.append({"role": "assistant", "content": blocks})
        self.waiting = [block for block in whole.content if block.type == "tool_use"]
        text = "".join(block.text for block in whole.content if block.type == "text")
        calls = [(call.name, call.input) for call in self.waiting]
        return Heard(text, calls, report, whole.usage.output_tokens)

    def report_in(self, stream):
        """The helper passes on the raw events, and adds its own."""
        for event in stream:
            if self.way == "helper" and event.type == "text":
                self.shown.append(event.text)
            elif self.way == "streamed" and event.type == "content_block_delta":
                self.shown.append(getattr(event.delta, "text", ""))
            elif event.type == "message_delta":
                report = event.stipule
        return report

    def results(self, result):
        each = {"type": "tool_result", "content": result}
        return [{"role": "user", "content": [each | {"tool_use_id": c.id} for c in self.waiting]}]


PROTOCOLS = {"chat": Chat, "responses": Responses, "messages": Messages}


def error_in(failure):
    """Give the error object of a client's exception."""
    return failure.body.get("error", failure.body)
