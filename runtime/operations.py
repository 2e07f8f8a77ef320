"""The operations of the rule language, in one table.

From it come the kernel's opcodes and its check of their operands, the compiler's types, the
lowering of plain syntax, the wording of `instructions`, and what `trace` and the warnings know.
"""

from typing import NamedTuple

SPANS, NUMBER, CONDITION = "spans", "a number", "a condition"


class Operation(NamedTuple):
    """What an operation `gives`, and the kinds of its `operands`, a letter each.

    S is a node of spans, V a node with a value, M a matcher, G a set of values, U a unit, T a
    string, C a count of strings from the operand before, and I any number. A V after an S speaks of
    each of those spans.
    """

    gives: str
    operands: str
    phrase: str = "{0}"  # in English, with its operands by number
    syntax: str = ""  # its name in the grammar, if its operands stand there in this order
    least: int | None = None  # for a whole number, the smallest that it can be
    relates: bool = False  # it keeps the spans of its first operand that stand so to the second


# Those that give spans come first.
OPERATIONS = {
    "UNIT": Operation(SPANS, "UI"),
    "SECTION": Operation(SPANS, "I"),
    "BLOCK": Operation(SPANS, "I"),
    "TOOL": Operation(SPANS, "I"),
    "GIVEN": Operation(SPANS, "GI"),
    "COPY": Operation(SPANS, "GI", "a run of words copied from {0}"),
    "MATCH": Operation(SPANS, "MI"),
    "TRAILING": Operation(SPANS, "M", "{0} at the very end"),
    "UNION": Operation(SPANS, "SS", "{0} or {1}"),
    "IN": Operation(SPANS, "SS", "{0} {no}inside {1}", relates=True),
    "AFTER": Operation(SPANS, "SSI", "{0} {no}{reach} after {1}", relates=True),
    "BEFORE": Operation(SPANS, "SSI", "{0} {no}{reach} before {1}", relates=True),
    "AT_START": Operation(SPANS, "SS", "{0} {no}at the start of {1}", relates=True),
    "AT_END": Operation(SPANS, "SS", "{0} {no}at the end of {1}", relates=True),
    "ON": Operation(SPANS, "SG", "{0} {no}on the domains {1}"),
    "WHERE": Operation(SPANS, "SV", "{0} (where {1})", "where"),
    "FIRST": Operation(SPANS, "SS", "the first {0} in {1}"),
    "LAST": Operation(SPANS, "SS", "the last {0} in {1}"),
    "SHARE": Operation(SPANS, "III"),
    "REPEATED": Operation(SPANS, "S", "a repeat of {0}"),
    "RANK": Operation(SPANS, "SI"),
    "MISORDERED": Operation(SPANS, "S", "any of these out of this order: {0}"),
    "MEMBER": Operation(SPANS, "ST", 'the "{1}" of {0}', "member"),
    "KEYS": Operation(SPANS, "S", "key of {0}"),
    "ITEMS": Operation(SPANS, "S", "item of {0}"),
    "CONSTANT": Operation(NUMBER, "II"),
    "COUNT": Operation(NUMBER, "S", "the count of {0}", "count", least=0),
    "WORDS": Operation(NUMBER, "", "the number of words", least=0),
    "CHARACTERS": Operation(NUMBER, "", "the number of characters", least=0),
    "SUM": Operation(NUMBER, "SV", "{1} in {0}"),
    "INDEX": Operation(NUMBER, "", "its position", least=1),
    "VALUE": Operation(NUMBER, "", "its value"),
    "ADD": Operation(NUMBER, "VV", "{0} plus {1}"),
    "DIVIDE": Operation(NUMBER, "VV", "{0} divided by {1}"),
    "HAS": Operation(CONDITION, "S", "it {has} {0}", "has"),
    "LESS": Operation(CONDITION, "VV", "{0} is {no}less than {1}"),
    "AT_MOST": Operation(CONDITION, "VV", "{0} is {at_most} {1}"),
    "EQUAL": Operation(CONDITION, "VV", "{0} is {no}{1}"),
    "NOT": Operation(CONDITION, "V"),
    "AND": Operation(CONDITION, "VV", "({0} {conjunction} {1})"),
    "OR": Operation(CONDITION, "VV", "({0} {disjunction} {1})"),
    "IS_IN": Operation(CONDITION, "S", "it is {no}in {0}"),
    "STARTS": Operation(CONDITION, "S", "it does {no}start with {0}", "starts_with"),
    "ENDS": Operation(CONDITION, "S", "it does {no}end with {0}", "ends_with"),
    "IS_JSON": Operation(CONDITION, "I"),
    "HAS_ALL": Operation(CONDITION, "TCM", "it {has} every one of {0}", "has_all"),
    "HAS_KEYS": Operation(CONDITION, "TC", "it {has} every one of the keys {0}", "has_keys"),
    "NAMED": Operation(CONDITION, "TC", "it is {no}named {0}", "is_named"),
    "ONE_OF": Operation(CONDITION, "G", "it is {no}one of {0}"),
    "FITS": Operation(CONDITION, "I", "it is {no}JSON that fits the schema {0}"),
    "LISTED": Operation(CONDITION, "S", "its numbers are {no}listed in {0}", "is_listed"),
    "FINISH": Operation(CONDITION, "I", 'the finish reason is {no}"{0}"', "finish_reason"),
}
