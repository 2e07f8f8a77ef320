import pytest

from stipule.protocols import UnreadableReplyError
from stipule.protocols.responses.events import Events

CREATED = {"type": "response.created", "response": {"id": "r"}}
MESSAGE = {"type": "response.output_item.added", "item": {"type": "message", "id": "m"}}
DELTA = {"type": "response.output_text.delta", "delta": "Hello "}


def after(*events):
    assembly = Events({}, ())
    return assembly, [piece for event in events for piece in assembly.take(event)]


@pytest.mark.parametrize("item", [{}, {"type": []}, {"type": "message"}, {"type": "web_call"}])
def test_nothing_goes_early_after_an_item_that_was_never_opened(item):
    done = {"type": "response.output_item.done", "item": item}
    assert after(CREATED, MESSAGE, DELTA)[1] == [(0, "Hello ")]
    assert after(CREATED, done, MESSAGE, DELTA)[1] == []


def test_an_answer_that_lacks_its_released_message_is_unreadable():
    assembly, _ = after(CREATED, MESSAGE, DELTA)
    assembly.release(0, "Hello ")
    with pytest.raises(UnreadableReplyError, match="without the message"):
        assembly.rest({"output": []})
