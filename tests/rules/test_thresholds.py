"""The exact edges of the built-in rules, and the phase from which each code is an error."""

import pytest
from support import SALES_REPLY, codes

import stipule
from stipule.enforcement.rules import engine_of

RULES = stipule.load()
FROM_PHASE = {
    1: """EMPTY_RESPONSE UNKNOWN_CITATION SC_MISSING_SECTION SC_SECTION_ORDER SC_TOO_FEW_BULLETS
        SC_MISSING_COACH_BLOCK SC_MALFORMED_COACH_BLOCK SC_MISSING_METRICS SC_INVALID_METRIC
        SC_HCP_VOICE RP_SALES_COACH_STRUCTURE RP_HAS_COACH_BLOCK RP_COACHING_LANGUAGE
        RP_EVALUATION_LANGUAGE EI_NO_SOCRATIC_QUESTIONS EI_NO_FRAMEWORK_REFERENCE EI_WALL_OF_TEXT
        EI_HAS_COACH_BLOCK EI_SALES_COACH_STRUCTURE PK_MISSING_CITATIONS PK_MISSING_REFERENCES
        PK_DANGLING_CITATION PK_OFFABEL_NOT_CONTEXTUALIZED PK_MISSING_SAFETY PK_HCP_VOICE
        PK_HAS_COACH_BLOCK PK_SALES_COACH_STRUCTURE GK_WALL_OF_TEXT GK_OFFLABEL_NO_DISCLAIMER""",
    2: "SC_DUPLICATE_METRICS",
    3: """TRUNCATED_RESPONSE SC_NO_SECTION_SEPARATION SC_INLINE_BULLETS SC_BULLET_TOO_SHORT
        SC_BULLET_MISSING_REF SC_EXTRA_METRICS RP_THIRD_PERSON RP_NO_FIRST_PERSON
        EI_NO_REFLECTIVE_QUESTIONS PK_MALFORMED_CITATIONS PK_CLAIMS_WITHOUT_CITATIONS
        GK_ROLEPLAY_VOICE_LEAKAGE GK_SALES_COACH_STRUCTURE GK_HAS_COACH_BLOCK""",
}


@pytest.mark.parametrize("phase", FROM_PHASE)
def test_the_errors_of_each_phase(phase):
    errors = {code for mode in engine_of(RULES).modes for code in mode.grading(phase).errors}
    assert errors == {code for n in range(1, phase + 1) for code in FROM_PHASE[n].split()}


def fired(text, mode):
    result = RULES.check(text, mode)
    return codes(result.errors + result.warnings)


def words(count):
    return "go " * count


@pytest.mark.parametrize(
    ("code", "mode", "text", "last_quiet", "step"),
    [
        *(
            (
                "SC_SECTION_LENGTH",
                "sales-coach",
                lambda n, name=name: f"{name}: {words(n)}",
                edge,
                step,
            )
            for name, low, high in [
                ("Challenge", 15, 25),
                ("Impact", 20, 35),
                ("Suggested Phrasing", 25, 40),
            ]
            for edge, step in [(low, -1), (high, 1), (0, 1)]
        ),
        ("SC_BULLET_TOO_LONG", "sales-coach", lambda n: f"Rep Approach:\n• {words(n)}", 35, 1),
        ("RP_LONG_SENTENCES", "role-play", words, 25, 1),
        ("RP_LONG_RESPONSE", "role-play", words, 300, 1),
        ("EI_WALL_OF_TEXT", "emotional-assessment", words, 300, 1),
        ("EI_SHALLOW_FRAMEWORK", "emotional-assessment", lambda n: "calm ".ljust(n, "x"), 300, -1),
        (
            "PK_BRIEF_OFFABEL_CONTEXT",
            "product-knowledge",
            lambda n: "Off-label ".ljust(n, "x") + "\n\nOff-label.",
            50,
            -1,
        ),
        ("GK_WALL_OF_TEXT", "general-knowledge", words, 500, 1),
    ],
)
def test_edges(code, mode, text, last_quiet, step):
    assert code not in fired(text(last_quiet), mode)
    assert code in fired(text(last_quiet + step), mode)


@pytest.mark.parametrize("scores", ['"empathy": 9', '"charm": 1', '"a": 1, "a": 1'])
def test_a_malformed_block_is_one_fault(scores):
    text = f'{SALES_REPLY}<coach>{{"scores": {{{scores}}}}}</coach>'
    assert fired(text, "sales-coach") == {"SC_MALFORMED_COACH_BLOCK"}


def test_a_denied_approval_needs_no_safety_advice():
    assert "PK_MISSING_SAFETY" not in fired("It is not approved for gout.", "product-knowledge")


def test_a_title_in_the_references_is_neither_safety_advice_nor_a_citation_to_number():
    text = "It is approved [1].\n\nReferences:\n1. Safety review [AB-CD-001] https://example.com"
    assert fired(text, "product-knowledge") == {"PK_MISSING_SAFETY"}
    assert not RULES.fix(text, "product-knowledge", references={"AB-CD-001": {"title": "x"}}).edits
