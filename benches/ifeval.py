"""Say IFEval's instructions (Zhou et al., 2023; Apache-2.0) in the rule language, and run them.

    python benches/ifeval.py RECORDS.jsonl [--source]

A record has `id`, `response`, `instruction_id_list` and `kwargs`. Each instruction becomes one
rule, and is followed if that rule stays quiet. Python only writes the rules: it never looks at a
response. Each rule states what the published strict checker tests, quirks included.
"""

import argparse
import json
import re
import sys
from functools import cache

import stipule
from stipule.io.records import read_records

RELATIONS = {"less than": "<", "at least": ">="}

# A language is told by its script, and within a shared script by its commonest words.
SCRIPTS = {
    r"A-Za-z\x{c0}-\x{24f}\x{1e00}-\x{1eff}": {
        "en": "the and of to is that with for you this are your it be have",
        "de": "der die das und ist nicht ein eine mit zu ich sie den von auf",
        "es": "el los las y es una por con para del pero como más",
        "fi": "ja on ei että se ovat oli kun mutta myös joka tai hän sen",
        "fr": "le les et est des une du pour dans pas vous je qui sur",
        "it": "il di che è per non della sono gli una con più nel un",
        "pt": "o os não uma é com para do da em que são você um",
        "sw": "na ya wa kwa ni za katika kuwa cha hii kama la yake",
        "vi": "và của là có không được một những trong với các bạn cho",
    },
    r"\x{400}-\x{4ff}": {
        "ru": "что это как он она был была его из к вы мы я с очень который",
        "bg": "да се е са ще това като че със във си към който много",
        "uk": "і що це як він вона та є з від для або",
    },
    r"\x{600}-\x{6ff}\x{750}-\x{77f}": {
        "ar": "في على إلى أن هذا التي الذي مع عن هو هي",
        "fa": "است که را از این به با برای می های یک",
        "ur": "ہے ہیں کے کی کا میں اور سے کو نے یہ",
    },
    r"\x{900}-\x{97f}": {
        "hi": "है हैं के की में और से यह था लिए नहीं",
        "mr": "आहे आहेत आणि या हे मी नाही होते त्या एका आपल्या",
        "ne": "छ छन् र पनि यो गर्न लागि थियो हुन्छ भएको हो",
    },
    r"\x{590}-\x{5ff}": {"he": ""},
    r"\x{980}-\x{9ff}": {"bn": ""},
    r"\x{a00}-\x{a7f}": {"pa": ""},
    r"\x{a80}-\x{aff}": {"gu": ""},
    r"\x{b80}-\x{bff}": {"ta": ""},
    r"\x{c00}-\x{c7f}": {"te": ""},
    r"\x{c80}-\x{cff}": {"kn": ""},
    r"\x{d00}-\x{d7f}": {"ml": ""},
    r"\x{e00}-\x{e7f}": {"th": ""},
    r"\x{3040}-\x{30ff}\x{4e00}-\x{9fff}": {"ja": ""},
    r"\x{1100}-\x{11ff}\x{ac00}-\x{d7af}": {"ko": ""},
}


def literal(text):
    """Write a text for use inside a pattern."""
    return "".join(c if c.isalnum() or c == " " else rf"\x{{{ord(c):x}}}" for c in text)


def raw(pattern, flags=""):
    """IFEval reads the raw text, so a match counts in code and URLs too."""
    return f"/{pattern}/{flags} anywhere"


def language(code):
    script = next((script for script, known in SCRIPTS.items() if code in known), None)
    if script is None:
        return None
    letters = raw(f"[{script}]+")
    # The checker leaves Latin letters out of account once others are twice as many.
    others = (raw(f"[{other}]+") for other in SCRIPTS if other != script)
    checks = [f"require characters in ({letters}) >= characters in ({other})" for other in others]

    def count(words):
        return f"count ({' or '.join(json.dumps(w, ensure_ascii=False) for w in words.split())})"

    own = SCRIPTS[script][code]
    rivals = (words for other, words in SCRIPTS[script].items() if other != code)
    return "\n".join(checks + [f"require {count(own)} >= {count(words)}" for words in rivals])


def one_case(wanted, unwanted):
    wanted, unwanted = (raw(rf"\p{{{category}}}+") for category in (wanted, unwanted))
    return f"require has {wanted}\nforbid {unwanted}\n{language('en')}"


def capital_words(capital_relation, capital_frequency):
    # A hyphenated word is one word, and counts if it has capitals and no small letter.
    word = raw(r"\w+([-.\/]\w+)*")
    capitals, small = raw(r"\p{Lu}+"), raw(r"\p{Ll}+")
    shouted = f"({word} where has {capitals} and not has {small})"
    return f"require count {shouted} {RELATIONS[capital_relation]} {capital_frequency}"


def parts_between(width):
    """The stretches of text that rows of `width` asterisks divide, and a gap with nothing in it."""
    divider = rf"\*{{{width}}}"
    inked = rf"([^*\s]|\*{{1,{width - 1}}}[^*])"
    part = rf"\s*{inked}([^*]|\*{{1,{width - 1}}}[^*])*"
    pieces = f"({raw(f'{divider}|{part}')} where not starts with ({raw(divider)}))"
    return pieces, raw(rf"{divider}\s*{divider}")


def paragraphs(num_paragraphs):
    pieces, gap = parts_between(3)
    return f"require count {pieces} = {num_paragraphs}\nforbid {gap}"


def two_responses():
    pieces, gap = parts_between(6)
    # Without the space around them, so that `repeated` compares the answers themselves.
    answers = raw(r"\*{6}|(\*{0,5}[^*\s])((\*{0,5}[^*])*\*{0,5}[^*\s])?")
    twice = f"repeated ({answers} where characters != 6)"
    return f"require count {pieces} = 2\nforbid {gap}\nforbid {twice}"


def first_word(first_word, num_paragraphs, nth_paragraph):
    paragraph = raw(r"\S([^\n]|\n[^\n])*")
    opening = raw(rf"""['"]*{literal(first_word)}([\s.,?!'"]|\z)""", "i")
    return (
        f"require count {paragraph} = {num_paragraphs}\n"
        f"each {paragraph} where index = {nth_paragraph}\n"
        f"require starts with ({opening})"
    )


def highlights(num_highlights):
    # Pairs of asterisks are taken from the left, even with nothing between them.
    filled = raw(r"[^*\s]+")
    single, double = raw(r"\*[^\n*]*\*"), raw(r"\*\*[^\n*]*\*\*")
    either = f"({single} where has {filled}) or ({double} where has {filled})"
    return f"require count ({either}) >= {num_highlights}"


def postscript(postscript_marker):
    marker = literal(postscript_marker.strip()).replace(literal("."), r"\.\s?")
    return f"require has {raw(marker.removesuffix(SPACE), 'i')}"


def repeat_prompt(prompt_to_repeat):
    return f"require has {raw(OPENING + literal(prompt_to_repeat.strip()), 'i')}"


def counting(spans, relation, number):
    return f"require count {spans} {RELATIONS[relation]} {number}"


SPACE, OPENING, CLOSING = r"\s?", r"\A\s*", r'"*\s*\z'
EDGE, NUMBERED = r"\b", r"\s?\d+"
KINDS = {
    "change_case:capital_word_frequency": capital_words,
    "change_case:english_capital": lambda: one_case("Lu", "Ll"),
    "change_case:english_lowercase": lambda: one_case("Ll", "Lu"),
    "combination:repeat_prompt": repeat_prompt,
    "combination:two_responses": two_responses,
    "detectable_content:number_placeholders": lambda num_placeholders: counting(
        raw(r"\[[^\]\n]*\]"), "at least", num_placeholders
    ),
    "detectable_content:postscript": postscript,
    "detectable_format:constrained_response": lambda: (
        "require has " + raw(r"My answer is (yes|no|maybe)\.")
    ),
    "detectable_format:json_format": lambda: "require is json",
    "detectable_format:multiple_sections": lambda section_spliter, num_sections: counting(
        raw(literal(section_spliter.strip()) + NUMBERED), "at least", num_sections
    ),
    "detectable_format:number_bullet_lists": lambda num_bullets: (
        "require count " + raw(r"^[ \t]*(\*[^*]|-)", "m") + f" = {num_bullets}"
    ),
    "detectable_format:number_highlighted_sections": highlights,
    "detectable_format:title": lambda: "require has " + raw(r"<<[^\n]*[^\s<>][^\n]*>>"),
    "keywords:existence": lambda keywords: "\n".join(
        f"require has {raw(literal(word), 'i')}" for word in keywords
    ),
    "keywords:forbidden_words": lambda forbidden_words: "\n".join(
        f"forbid {raw(EDGE + literal(word) + EDGE, 'i')}" for word in forbidden_words
    ),
    "keywords:frequency": lambda keyword, relation, frequency: counting(
        raw(literal(keyword.strip()), "i"), relation, frequency
    ),
    "keywords:letter_frequency": lambda letter, let_relation, let_frequency: counting(
        raw(literal(letter.strip()), "i"), let_relation, let_frequency
    ),
    "language:response_language": lambda **given: language(given["language"]),
    "length_constraints:nth_paragraph_first_word": first_word,
    "length_constraints:number_paragraphs": paragraphs,
    "length_constraints:number_sentences": lambda relation, num_sentences: counting(
        "sentence", relation, num_sentences
    ),
    "length_constraints:number_words": lambda relation, num_words: counting(
        raw(r"\w+"), relation, num_words
    ),
    "punctuation:no_comma": lambda: "forbid " + raw(","),
    "startend:end_checker": lambda end_phrase: (
        "require has " + raw(literal(end_phrase.strip()) + CLOSING, "i")
    ),
    "startend:quotation": lambda: "require has " + raw(r'\A\s*".*"\s*\z', "s"),
}


def source_of(kind, arguments):
    """Write one instruction as a rule file, or give None where the language cannot say it."""
    given = {name: value for name, value in arguments.items() if value is not None}
    clauses = KINDS[kind](**given) if kind in KINDS else None
    if clauses is None:
        return None
    body = re.sub(r"(?m)^", "    ", clauses)
    return f"mode ifeval {{\n  ## {kind}\n  error NOT_FOLLOWED {{\n{body}\n  }}\n}}\n"


compiled = cache(stipule.loads)


def sources_of(record):
    pairs = zip(record["instruction_id_list"], record["kwargs"], strict=True)
    return [source_of(kind, arguments) for kind, arguments in pairs]


def follows(record):
    return [
        source and compiled(source).check(record["response"], "ifeval").valid
        for source in sources_of(record)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("records", type=argparse.FileType("rb"))
    parser.add_argument("--source", action="store_true", help="print the rules, and run none")
    options, status = parser.parse_args(), 0
    for line, record, error in read_records(options.records):
        try:
            if error:
                raise ValueError(error)
            if options.source:
                print(*filter(None, sources_of(record)), sep="\n")
            else:
                print(
                    json.dumps(
                        {"id": record.get("id", record.get("key")), "follows": follows(record)}
                    )
                )
        except (stipule.StipuleError, AttributeError, KeyError, TypeError, ValueError) as problem:
            cause = f"missing or unknown: {problem}" if isinstance(problem, KeyError) else problem
            print(json.dumps({"line": line, "error": str(cause)}))
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
