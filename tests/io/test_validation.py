"""The words in which a wrong value is refused."""

import enum
from types import MappingProxyType
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from stipule import InputError
from stipule.io.validation import read


class Line(Struct, forbid_unknown_fields=True):
    item: str
    weight: Annotated[float, Meta(ge=0, description="a number from 0")] | None = None
    unit: Literal["g", "kg"] = "g"


class Order(Struct):
    lines: list[Line]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "`order` must be an object, not list"),
        ({"line": []}, "`order` has no `lines`; rename `line`"),
        ({"lines": "secret"}, "`order.lines` must be a list, not str"),
        ({"lines": [{"item": "a"}, {"item": None}]}, "`order.lines[1]` has no `item`"),
        (
            {"lines": [{"item": "a", "weight": -1}]},
            "`order.lines[0].weight` must be a number from 0",
        ),
        ({"lines": [{"item": "a", "unit": "lb"}]}, "`order.lines[0].unit` must be one of g, kg"),
        ({"lines": [{"itme": "a"}]}, "`order.lines[0]` has no field 'itme'; did you mean `item`?"),
    ],
)
def test_an_error_names_the_place_and_never_the_value(value, message):
    with pytest.raises(InputError) as raised:
        read(Order, value, "order")
    assert str(raised.value) == message


class Item(enum.StrEnum):
    TEA = "tea"


class Weight(float):
    """As NumPy's float64 is."""


def test_subclasses_and_other_mappings_are_taken():
    line = MappingProxyType({"item": Item.TEA, "weight": Weight(2.5)})
    assert read(Order, {"lines": (line,)}) == Order([Line("tea", 2.5)])


def test_a_lone_surrogate_is_text_and_may_name_a_field_that_is_ignored():
    assert read(Order, {"lines": [{"item": "\ud800"}], "\ud800": 1}).lines[0].item == "\ud800"
