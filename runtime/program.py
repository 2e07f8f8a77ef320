"""The flat rule program: what the compiler writes and the kernel runs.

A program is an array of 32-bit words: the length of each table, then the tables in the order of
`TABLES`. The kernel's `generated.h` is written from this module, so the two cannot drift apart.
None of it is a stored format: a bundle from another layout is rebuilt from its sources.
"""

from enum import IntEnum

TABLES: dict[str, tuple[str, ...]] = {
    "byte": ("value",),  # the text of strings, four bytes to a word
    "string": ("start", "length"),
    "code": ("value",),  # the folded code points of terms, and the bounds of class ranges
    "listed_word": ("string", "list"),  # an abbreviation, or another word that places sentence ends
    "id_step": ("value",),  # the fact ids' automaton: for each state, a byte for each ASCII one
    "term": ("start", "length", "anchor_end", "owner", "tag", "stem", "exact"),
    "title": ("term",),  # a section's name; the term's owner is the section
    "tag": ("string", "is_thought", "is_implied"),  # a block's; replies start in an implied one
    "set": ("string",),  # a list's values, or NONE where the caller gives them
    "option": ("json_as_text", "needs_a_match"),  # one row
    "class": ("ascii0", "ascii1", "ascii2", "ascii3", "start", "ranges"),
    "state": ("kind", "argument", "next", "guard"),  # of a pattern's reversed automaton
    "matcher": ("is_pattern", "entry", "checksum"),
    # What a report stands for. With a `word`, the kernel looks up that much of its terms itself.
    "signal": ("is_pattern", "first", "count", "slack", "triggers", "word"),
    "node": ("op", "a", "b", "c", "negate"),
    "part": ("kind", "argument"),  # of a message
    "check": (
        "units",
        "filter",
        "test",
        "parts",
        "part_count",
        "path",
        "in_key",
        "mends",
        "needs_text",
    ),
    "quieter": ("rule",),
    "rule": ("checks", "check_count", "quieters", "quieter_count", "alone"),
}


def table_length(program: bytes, table: str) -> int:
    """Read a table's length from the head of a program."""
    at = list(TABLES).index(table) * 4
    return int.from_bytes(program[at : at + 4], "little")


UNITS = (
    "reply",
    "paragraph",
    "passage",
    "line",
    "blank_line",
    "sentence",
    "question",
    "statement",
    "bullet",
    "list_item",
    "entry",
    "heading",
    "bold_line",
    "row",
    "blockquote",
    "header",
    "label",
    "word",
    "quote",
    "code",
    "url",
    "link",
    "image",
    "bracket",
    "citation",
    "numbered_citation",
    "fact_id",
    "unknown_id",
    "unclosed",
    "block",
    "thought",
    "tool_call",
    # The runtime reads these; rules reach them only through their own declarations.
    "section",
    "block_body",
)

NONE = 0xFFFFFFFF
MAX_TEXT_BYTES = 64 << 20
MAX_FINDINGS = 100
MAX_DEPTH = 200
MAX_COST = 100_000
LONGEST_LISTED_WORD = 8
# In a set: the byte that ends each value, and the one that opens a value whose letter case counts.
VALUE_END, EXACT_VALUE = 0x1F, 0x1E


# The lists of `rules/language/english.stip`.
WORD_LISTS = (
    *("leads_on", "leads_a_number", "may_lead_a_name", "may_end"),
    *("opens_a_sentence", "leads_an_initial"),
)


class StateKind(IntEnum):
    """The states of a pattern's automaton."""

    ACCEPT = 0
    CLASS = 1
    SPLIT = 2
    ASSERT = 3


class Assertion(IntEnum):
    """What a pattern can demand of a position."""

    TEXT_START = 0
    TEXT_END = 1
    LAST_LINE_END = 2
    LINE_START = 3
    LINE_END = 4
    WORD_EDGE = 5
    NO_WORD_EDGE = 6
    ASCII_EDGE = 7
    NO_ASCII_EDGE = 8


class Checksum(IntEnum):
    """The check digits that a pattern's matches may have to bear."""

    NONE = 0
    LUHN = 1
    IBAN = 2


class Sight(IntEnum):
    """Where a match counts. The last is for masks, which cover a value however it is marked."""

    PROSE = 0
    ARGUMENTS = 1  # the prose of tool calls too
    ANYWHERE = 2
    THROUGH_MARKS = 3


class PartKind(IntEnum):
    """The pieces of a message."""

    TEXT = 0
    NUMBER = 1
    MATCH = 2
    KEY = 3
    MISSING = 4


class JsonKind(IntEnum):
    """The kinds of JSON value. `JSON` asks for any of them."""

    INVALID = 0
    JSON = 1
    OBJECT = 2
    LIST = 3
    STRING = 4
    NUMBER = 5
    INTEGER = 6
    BOOLEAN = 7
    NULL = 8


class Level(IntEnum):
    """How a rule is run, and what a record of the kernel's report holds."""

    OFF = 0
    WARNING = 1
    ERROR = 2
    EDIT = 3
    OMITTED = 4
    CALL_EDIT = 5
    IN_FLIGHT = 6  # for a stream that makes the rule's edits


ENUMS = {
    "STATE": StateKind,
    "ASSERT": Assertion,
    "CHECKSUM": Checksum,
    "SIGHT": Sight,
    "PART": PartKind,
    "JSON": JsonKind,
    "LEVEL": Level,
}
