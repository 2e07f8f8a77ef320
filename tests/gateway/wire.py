"""One scripted turn, written in whichever of the three protocols it is asked for."""

import json
import os
from typing import NamedTuple

import scripted_upstream as chat
from scripted_upstream import sends, streams

SEAL = "c2VhbGVk"


class Said(NamedTuple):
    """`calls` are pairs of a tool's name and its arguments, as JSON."""

    text: str = ""
    calls: tuple = ()
    reasoning: str = ""
    cut_off: bool = False
    id: str = ""

    def __call__(self, line):
        whole, events = self.written_for(line.path)
        (streams(*events) if events and line.asked.get("stream") else sends(whole))(line)

    def written_for(self, path):
        """Give the answer, and the same as a list of events."""
        said = self._replace(id=self.id or os.urandom(4).hex())
        return _WRITERS.get(path.partition("?")[0].rpartition("/")[2], _completion)(said)


def pieces(text):
    return [text[at : at + 4] for at in range(0, len(text), 4)]


def named(kind, **fields):
    return f"event: {kind}\n".encode() + chat.event({"type": kind, **fields})


def _completion(said):
    reason = "length" if said.cut_off else "tool_calls" if said.calls else "stop"
    members = {"reasoning_content": said.reasoning} if said.reasoning else {}
    events = [chat.delta(role="assistant", **members), *map(chat.delta, pieces(said.text))]
    for at, (name, arguments) in enumerate(said.calls):
        call = {"id": f"call_{at}", "type": "function", "function": {"name": name}}
        events.append(chat.delta(tool_calls=[call | {"index": at}]))
        for piece in pieces(arguments):
            events.append(chat.delta(tool_calls=[{"index": at, "function": {"arguments": piece}}]))
        call["function"]["arguments"] = arguments
        members.setdefault("tool_calls", []).append(call)
    events += [chat.delta(None, 0, reason), *chat.events("")[-2:]]
    return chat.completion(chat.choice(said.text or None, reason, **members)), events


def _response(said):
    items, events = [], []

    def add(item, blank, deltas=(), **place):
        index = {"output_index": len(items)}
        events.append(named("response.output_item.added", **index, item=item | blank))
        for kind, fields in deltas:
            events.append(named(f"response.{kind}", **index, **place, item_id=item["id"], **fields))
        events.append(named("response.output_item.done", **index, item=item))
        items.append(item)

    if said.reasoning:
        words = [{"type": "reasoning_text", "text": said.reasoning}]
        thought = {"type": "reasoning", "id": f"rs_{said.id}", "summary": [], "content": words}
        add(thought | {"encrypted_content": SEAL}, {"content": []})
    if said.text:
        part = {"type": "output_text", "text": said.text, "annotations": []}
        deltas = [("content_part.added", {"part": part | {"text": ""}})]
        deltas += [("output_text.delta", {"delta": piece}) for piece in pieces(said.text)]
        message = {"type": "message", "id": f"msg_{said.id}", "role": "assistant"}
        message |= {"status": "completed", "content": [part]}
        add(message, {"content": []}, deltas, content_index=0)
    for at, (name, arguments) in enumerate(said.calls):
        call = {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{at}", "name": name}
        deltas = [("function_call_arguments.delta", {"delta": each}) for each in pieces(arguments)]
        add(call | {"arguments": arguments}, {"arguments": ""}, deltas)
    head = {"id": f"resp_{said.id}", "object": "response", "created_at": 1, "model": "scripted"}
    status = "incomplete" if said.cut_off else "completed"
    whole = head | {"status": status, "output": items, "text": {"format": {"type": "text"}}}
    whole["incomplete_details"] = {"reason": "max_output_tokens"} if said.cut_off else None
    whole["usage"] = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    opening = named("response.created", response=head | {"status": "in_progress", "output": []})
    return whole, [opening, *events, named(f"response.{status}", response=whole)]


def _message(said):
    blocks, events = [], [named("ping")]

    def add(block, blank, *deltas):
        index = len(blocks)
        events.append(named("content_block_start", index=index, content_block=block | blank))
        for kind, field, text in deltas:
            each = ({"type": f"{kind}_delta", field: piece} for piece in pieces(text))
            events.extend(named("content_block_delta", index=index, delta=one) for one in each)
        events.append(named("content_block_stop", index=index))
        blocks.append(block)

    if said.reasoning:
        thought = {"type": "thinking", "thinking": said.reasoning, "signature": SEAL}
        deltas = ("thinking", "thinking", said.reasoning), ("signature", "signature", SEAL)
        add(thought, {"thinking": "", "signature": ""}, *deltas)
    if said.text:
        add({"type": "text", "text": said.text}, {"text": ""}, ("text", "text", said.text))
    for at, (name, arguments) in enumerate(said.calls):
        call = {"type": "tool_use", "id": f"call_{at}", "name": name}
        call["input"] = json.loads(arguments)
        add(call, {"input": {}}, ("input_json", "partial_json", arguments))
    head = {"id": f"msg_{said.id}", "type": "message", "role": "assistant", "model": "scripted"}
    head["usage"] = {"input_tokens": 10, "output_tokens": 5}
    reason = "max_tokens" if said.cut_off else "tool_use" if said.calls else "end_turn"
    ending = {"stop_reason": reason, "stop_sequence": None}
    opening = named("message_start", message=head | {"content": [], "stop_reason": None})
    closing = named("message_delta", delta=ending, usage={"output_tokens": 5})
    return head | ending | {"content": blocks}, [opening, *events, closing, named("message_stop")]


def _count(_):
    return {"input_tokens": 10}, []


_WRITERS = {"responses": _response, "messages": _message}
_WRITERS |= {"input_tokens": _count, "count_tokens": _count}
