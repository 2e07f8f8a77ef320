"""Replies that a log keeps in other places, and tables as other tools write them."""

import json

import pyarrow
import pyarrow.parquet
import pytest

from stipule.audit.replies import Fields, day_of, read_replies


def replies(path):
    return [reply for _, _, reply in read_replies([str(path)], Fields())]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"parts": [{"text": "A", "thought": True}, {"text": "B "}, "c"]}, "B c"),
        ({"content": "", "parts": [{"type": "step-start"}, {"type": "text", "text": "B"}]}, "B"),
        ({"content": None, "audio": {"id": "1", "transcript": "B"}}, "B"),
        ({"content": "A", "audio": {"transcript": "B"}}, "A\n\nB"),
        ({"parts": [{"functionCall": {"name": "f"}}]}, None),
        ({"audio": {"id": "1"}}, "its `audio` has no `transcript`"),
        ({"parts": "B"}, "`parts` is no list of texts or objects"),
    ],
)
def test_parts_and_transcripts(tmp_path, message, expected):
    message = message | {"role": "assistant"}
    records = [{"messages": [message]}, {"choices": [{"message": message}]}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert [getattr(reply, "text", str(reply)) for reply in replies(path)] == [expected] * 2


def test_parquet_with_nanoseconds(tmp_path):
    stamp, moment = pyarrow.timestamp("ns", "UTC"), 1_772_323_200_123_456_789
    table = {
        "text": ["A"],
        "time": pyarrow.array([moment], stamp),
        "took": pyarrow.array([1], pyarrow.duration("ns")),
        "steps": pyarrow.array([[{"at": moment}]], pyarrow.list_(pyarrow.struct({"at": stamp}))),
    }
    pyarrow.parquet.write_table(pyarrow.table(table), path := tmp_path / "a.parquet")
    assert [(reply.text, day_of(reply.time)) for reply in replies(path)] == [("A", "2026-03-01")]


def test_a_table_from_excel_whose_first_accent_comes_late(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\n" + "Plain.\n" * 5000 + "It’s café.\n", "cp1252")
    assert replies(path)[-1].text == "It’s café."
