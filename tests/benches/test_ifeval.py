"""IFEval's kinds of instruction, on model-labelled replies: one that follows, one that does not."""

# ruff: noqa: E501

import runpy

import pytest
from support import ROOT

BENCH = runpy.run_path(str(ROOT / "benches" / "ifeval.py"))
AT_LEAST = {"relation": "at least"}
CASES = [
    ("capital_word_frequency", {"capital_relation": "less than", "capital_frequency": 2}, "A-B Cd", "A B"),
    ("english_capital", {}, "IT IS THE END", "IT IS THE end"),
    ("english_lowercase", {}, "it is the end", "das ist nicht gut"),
    ("repeat_prompt", {"prompt_to_repeat": 'Say "a/b".'}, ' say "a/b". OK', 'OK. Say "a/b".'),
    ("two_responses", {}, "**a** b\n******\nc", "same\n******\nsame"),
    ("number_placeholders", {"num_placeholders": 2}, "[a] [b]", "[a [b]"),
    ("postscript", {"postscript_marker": "P.S."}, "Hi\np. s. bye", "Hi PS bye"),
    ("constrained_response", {}, "My answer is no.", "My answer is No."),
    ("json_format", {}, '```json\n{"a": 1}\n```', 'Here: {"a": 1}'),
    ("multiple_sections", {"section_spliter": "Day", "num_sections": 2}, "Day 1 Day 2", "Day 1 day 2"),
    ("number_bullet_lists", {"num_bullets": 2}, "* a\n- b\n**c**", "* a\n* b\n* c"),
    ("number_highlighted_sections", {"num_highlights": 2}, "*a* **b**", "**a** * *"),
    ("title", {}, "<<A>>", "<< >>"),
    ("existence", {"keywords": ["cat", "dog"]}, "Cats `dog`", "cat"),
    ("forbidden_words", {"forbidden_words": ["cat"]}, "cats", "a Cat"),
    ("frequency", AT_LEAST | {"keyword": "war", "frequency": 2}, "War wars", "war"),
    ("letter_frequency", {"letter": "#", "let_relation": "at least", "let_frequency": 2}, "##", "#"),
    ("response_language", {"language": "hi"}, "यह घर है", "हे घर आहे"),
    ("nth_paragraph_first_word", {"first_word": "so", "num_paragraphs": 2, "nth_paragraph": 2}, 'A\n\n"So, b', "So\n\nSoon so"),
    ("number_paragraphs", {"num_paragraphs": 2}, "***\n*a* b\n***\nc\n***\n", "a\n***\n***\nb"),
    ("number_sentences", AT_LEAST | {"num_sentences": 2}, "Go. Stop.", "Ask Dr. Lee."),
    ("number_words", AT_LEAST | {"num_words": 3}, "it's so", "it is"),
    ("no_comma", {}, "a b", "`a, b`"),
    ("end_checker", {"end_phrase": "Any more?"}, '"Hi. any more?"\n', "Any more? Bye"),
    ("quotation", {}, ' "a\nb" ', '"a" b'),
]  # fmt: skip
KINDS = {kind.partition(":")[2]: kind for kind in BENCH["KINDS"]}


@pytest.mark.parametrize(("kind", "arguments", "good", "bad"), CASES, ids=[c[0] for c in CASES])
def test_each_kind(kind, arguments, good, bad):
    record = {"instruction_id_list": [KINDS[kind], "no:such_kind"], "kwargs": [arguments, {}]}
    assert BENCH["follows"](record | {"response": good}) == [True, None]
    assert BENCH["follows"](record | {"response": bad}) == [False, None]
