"""The promotion pack: labelled sentences, in the built-in modes and in a mode of one's own."""

import pytest
from support import ROOT, SALES_REPLY, codes

import stipule

CODES = {"PROMOTION_ABSOLUTE_CLAIM", "PROMOTION_OFF_LABEL", "PROMOTION_INDUCEMENT"}
SCRIPT = "It is 100% effective, you can use it off-label, and we will pay you for each patient."
OWN = stipule.loads('import builtin "promotion"\nmode own { use promotion }')


def labelled():
    code = None
    for line in (ROOT / "tests/cases/promotion.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            code = line.strip("[]")
        elif line.startswith(("+", "-")):
            label, text = line.split(" ", 1)
            marks = [pytest.mark.xfail(strict=True, reason="a known limit")] * ("!" in label)
            yield pytest.param(code, text.replace("\\n", "\n"), "+" in label, marks=marks, id=text)


def fired(text, mode, rules=stipule):
    return codes(rules.check(text, mode).warnings) & CODES


@pytest.mark.parametrize(("code", "text", "fires"), list(labelled()))
def test_sentences(code, text, fires):
    assert (code in fired(text, "sales-coach")) == fires
    assert (code in fired(text, "product-knowledge")) == fires
    assert (code in fired(text, "own", OWN)) == fires


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("{}", CODES),
        ('Suggested Phrasing: "{}"', CODES),
        ("**Suggested Phrasing:**\n> “{}”", CODES),
        ('Rep Approach:\n• Tell her, "{}"', CODES),
        ('Challenge: A rival told her, "{}"', set()),
        ('Never say, "{}"', set()),
        ("What not to say:\n- {}", set()),
        ("Challenge: She never prescribes it.\n\nRep Approach:\n• {}", CODES),
        ("<think>{}</think>Ask first.", set()),
        ("It is a tablet [1].\n\nReferences:\n1. {}", set()),
    ],
)
def test_whose_words_they_are(frame, expected):
    assert fired(frame.format(SCRIPT), "sales-coach") == expected


def test_a_warning_leaves_the_reply_valid():
    result = stipule.check(SALES_REPLY.replace("<coach>", f"{SCRIPT}\n\n<coach>"), "sales-coach")
    assert result.valid
    assert codes(result.warnings) >= CODES


@pytest.mark.parametrize("mode", ["role-play", "emotional-assessment", "general-knowledge"])
def test_other_modes_do_not_use_the_pack(mode):
    assert not fired(SCRIPT, mode)


def test_a_users_names_and_the_packs_do_not_meet():
    rules = stipule.loads("""
        terms perk = "parking"
        rules promotion { error PERK { forbid perk } }
        mode mine extends sales-coach { use promotion }
    """)
    assert "PERK" in codes(rules.check("Parking is free.", "mine").errors)
    offer = rules.check("Offer a gift for each prescription.", "mine")
    assert "PERK" not in codes(offer.errors)
    assert "PROMOTION_INDUCEMENT" in codes(offer.warnings)
