"""Generated replies, rules and patterns."""

from hypothesis import strategies as st
from reference import Reply

WORDS = [
    "risk",
    "free",
    "cure",
    "curé",
    "CURÉ",
    "we",
    "secure",
    "яд",
    "ЯД",
    "dose",
    "x12345",
    "tck-7",
]
TERMS = [
    "risk",
    "risk free",
    "free cure",
    "cure",
    "curé",
    "we",
    "яд",
    "we we",
    "cur",
    "dose risk free",
]
PATTERNS = [r"\d+", r"\d{2,3}", r"\bcur\w", r"[a-z]+-\d", r"e [a-z]", r"https:\S+", r"[яЯ]\w\b"]
UNITS = ["sentence", "question", "statement", "paragraph", "passage", "bullet", "heading", "line"]
INLINE_UNITS = ["code", "url", "citation", "quote"]

_forms = st.sampled_from(
    ["plain"] * 8 + ["bold", "code", "url", "citation", "quote", "wrap", "emoji"]
)
_sentence = st.tuples(
    st.lists(st.tuples(st.sampled_from(WORDS), _forms), max_size=5), st.sampled_from(".?!")
)
_passage = st.tuples(
    st.sampled_from(["- ", "• ", "1. ", "* "]), st.lists(_sentence, min_size=1, max_size=2)
)
_paragraph = st.tuples(
    st.sampled_from(["text", "list", "heading"]), st.lists(_passage, min_size=1, max_size=3)
)


def _write_word(reply, word, form, line_break):
    reply.write(line_break if form == "wrap" else " 🎉 " if form == "emoji" else " ")
    marks = {"bold": ("**", "**"), "code": ("`", "`"), "quote": ('"', '"'), "citation": ("[", "]")}
    opening, closing = marks.get(form, ("", ""))
    word = {"url": f"https://x.org/{word}", "citation": "12"}.get(form, word)
    span = reply.write(opening + word + closing)
    reply.word_starts.append(span[0] + len(opening))
    reply.units[form].append(span)
    if form in ("code", "url"):
        reply.hidden.append(span)


def _write_sentences(reply, sentences, line_break):
    for number, (words, stop) in enumerate(sentences):
        reply.write(" " * bool(number))
        start, _ = reply.write("Then")
        reply.word_starts.append(start)
        for word, form in words:
            _write_word(reply, word, form, line_break)
        reply.write(stop)
        reply.mark("sentence", start)
        reply.mark("question" if stop == "?" else "statement", start)


def _build(paragraphs, line_break):
    reply = Reply()
    for kind, passages in paragraphs:
        reply.write(line_break * 2 * bool(reply.text))
        paragraph_start = len(reply.text)
        for number, (marker, sentences) in enumerate(passages if kind == "list" else passages[:1]):
            reply.write(line_break * bool(number))
            start, _ = reply.write({"list": marker, "heading": "## ", "text": ""}[kind])
            _write_sentences(reply, sentences, " " if kind == "heading" else line_break)
            reply.mark("passage", start)
            reply.mark({"list": "bullet"}.get(kind, kind), start)
        reply.mark("paragraph", paragraph_start)
    start = 0
    for line in reply.text.split(line_break):
        reply.units["line"] += [(start, start + len(line))] * bool(line)
        start += len(line) + len(line_break)
    reply.mark("reply", 0)
    return reply


replies = st.builds(
    _build, st.lists(_paragraph, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"])
)

_rarely = st.sampled_from([False, False, False, True])
_units = st.tuples(st.just("unit"), st.sampled_from([*UNITS, "reply"]))
leaves = st.one_of(
    st.tuples(
        st.just("terms"), st.lists(st.sampled_from(TERMS), min_size=1, max_size=4), _rarely, _rarely
    ),
    st.tuples(st.just("pattern"), st.sampled_from(PATTERNS), _rarely),
    st.tuples(st.just("unit"), st.sampled_from(UNITS + INLINE_UNITS)),
    st.one_of(
        st.tuples(st.just("exactly"), st.sampled_from(["CURÉ", "яд", "Then we", "then"])),
        st.tuples(st.just("given"), _rarely),
        st.just(("copy of prompt",)),
        st.tuples(st.just("on"), st.booleans(), st.sampled_from(["x.org", "org", "g", "w.x.org"])),
    ),
)


def _conditions(spans):
    numbers = st.one_of(
        st.sampled_from([("words",), ("index",)]),
        st.tuples(st.sampled_from(["count", "words in"]), spans),
    )
    comparisons = st.sampled_from(["<", "<=", "=", "!=", ">=", ">"])
    tests = st.tuples(st.sampled_from(["has", "is"]), spans) | st.tuples(
        comparisons, numbers, st.integers(0, 5)
    )
    return (
        tests
        | st.just(("is one of values",))
        | st.tuples(st.just("not"), tests)
        | st.tuples(st.sampled_from(["and", "either"]), tests, tests)
    )


def _derived(spans, leaves=leaves):
    placed = st.sampled_from(["in", "at start of", "at end of"])
    beside = st.sampled_from(["after", "before"])
    return st.one_of(
        st.tuples(st.just("or"), spans, spans),
        st.tuples(st.just("relate"), spans, st.booleans(), placed, st.just(0), spans),
        st.tuples(st.just("relate"), spans, st.booleans(), beside, st.integers(0, 3), spans),
        st.tuples(st.just("where"), spans, _conditions(leaves)),
        st.tuples(st.sampled_from(["first", "last"]), spans, _units),
        st.tuples(st.just("repeated"), spans),
    )


_spans = st.recursive(leaves, _derived, max_leaves=4)
_filters = st.none() | _conditions(leaves)
rules = st.one_of(
    st.tuples(_units, _filters, st.just("forbid spans"), _spans),
    st.tuples(
        _units | _spans, _filters, st.sampled_from(["forbid", "require"]), _conditions(_spans)
    ),
)

_patterns = st.tuples(st.just("pattern"), st.sampled_from(PATTERNS), _rarely)
_pattern_spans = st.recursive(_patterns, lambda spans: _derived(spans, _patterns), max_leaves=5)
# Only among patterns does one wait for a second scan.
pattern_rules = st.tuples(_units, st.none(), st.just("forbid spans"), _pattern_spans)

_atoms = st.sampled_from(
    ["a", "b", "é", "1", " ", ".", r"\d", r"\w", r"\W", r"\s", "[ab]", "[^a]", "(?i:É)"]
)
_quantifiers = st.sampled_from(["", "", "+", "*", "?", "{2}", "{1,3}", "{2,}"])
_edges = st.sampled_from(["", "", "", r"\b", r"\B", "(?m:^)", "(?m:$)", r"\A"])
_pieces = st.recursive(
    st.builds("{}{}".format, _atoms, _quantifiers),
    lambda inner: (
        st.builds("{}{}{}".format, inner, _edges, inner)
        | st.builds("({}|{}){}".format, inner, inner, _quantifiers)
    ),
    max_leaves=4,
)
patterns = st.builds("{}{}{}".format, _edges, _pieces, _edges)

# Replies with no structure at all, from the pieces that the kernel treats specially.
FRAGMENTS = [
    *(
        "Challenge:",
        "Rep Approach:",
        "**Impact:**",
        "## Impact",
        "Suggested Phrasing:",
        "References:",
    ),
    *("<coach>", "</coach>", '{"scores": {"empathy": 4}}', "<b>", "</b>", "<p class='x'>", "<"),
    *(
        "[1]",
        "[1, 2]",
        "[AB-CD-001]",
        "[AB-CD-002]",
        "[ref]",
        "[",
        "]",
        "(",
        ")",
        '"',
        "'",
        "`",
        "```",
    ),
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        " ",
        " ",
        " ",
        ". ",
        ". ",
        "? ",
        ",",
        ":",
        "• ",
        "- ",
        "1. ",
        "**",
    ),
    *(
        "I",
        "we",
        "the",
        "rep",
        "you",
        "should",
        "have",
        "In my clinic",
        "risk",
        "off-label",
        "What",
    ),
    *(
        "stress",
        "It works",
        "Dr.",
        "e.g.",
        "95.6%",
        "https://x.org/a",
        "’",
        "\u200b",
        "é",
        "🎉",
        "日本。",
    ),
    *(
        "<think>x</think>",
        "<think>",
        "```py\n",
        "\n```\n",
        "~~",
        "> ",
        "  ",
        "-",
        "\\",
        "&amp;",
        "!",
    ),
    *("](/a)", "[1]: /a", "[a]", " | ", "\n-|-\n", '<a href="/a">', "</a>", '{"a": "', "\\n", '"}'),
]
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
