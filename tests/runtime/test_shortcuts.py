"""Each shortcut of the engine gives what the long way gives."""

import json
import pickle
import random
import re
from types import MappingProxyType

import pytest
import reference
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import cases, one_rule
from test_differential import json_values, spans_of

import stipule
from stipule.enforcement.rules import engine_of
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.kernel._glue import spell_findings
from stipule.runtime.repair.fixing import fix

BUILT_IN = stipule.load()
FILLER = "Plain words fill this line and nothing more.\n\n"

_words = st.text("abAB1", min_size=1, max_size=3) | st.text("ab", min_size=7, max_size=18)


@given(st.lists(_words, min_size=1, max_size=8, unique_by=str.lower), st.booleans(), st.data())
def test_words_are_looked_up_as_the_reference_finds_them(terms, are_stems, data):
    pieces = st.sampled_from([*terms, "a", "B", " ", " ", "é", ", ", " " * 30])
    text = "".join(data.draw(st.lists(pieces, max_size=40)))
    listed = ", ".join(f'"{term}"' for term in terms)
    rules = one_rule("forbid t anywhere", f"{'stems' if are_stems else 'terms'} t = {listed}")
    expected = reference.leftmost_longest(reference.term_matches(terms, are_stems, text))
    assert spans_of(rules.check(text, "m")) == expected


def exposed_spans(definitions, text):
    rules = stipule.loads(f"{definitions} mode m {{ expose p error E {{ forbid noise }} }}")
    with engine_of(rules).mode("m").scan(text) as scan:
        return [span[:2] for span in scan.spans("p")]


FLOODED_PATTERNS = [
    *(r"\b\d{2,3}\b", r"é\w+", r"(?m:^)ab? \d", r"zq+", r"1 [aé]"),
    *(r"(?i:WORD)\nzq", r"words|d\nab ", r"\d{4}[^\n]{9,}"),
]


@pytest.mark.parametrize("flooded", [1.0, 0.5, 0.1], ids=["all", "half", "a tenth"])
@pytest.mark.parametrize("pattern", FLOODED_PATTERNS)
def test_a_flood_of_reports_loses_no_match(pattern, flooded):
    chance, size = random.Random(pattern), 20_000
    dense = chance.choices(["1", "2", "1 ", "é", "a ", "\n"], k=int(size * flooded))
    sparse = chance.choices(["ab ", "é", "word\n", "zqq "], k=size - len(dense))
    text = "".join(dense + sparse)
    found = exposed_spans(rf"pattern noise = /\d/ let p = /{pattern}/ anywhere", text)
    assert found == [match.span() for match in re.finditer(pattern, text)]


def test_a_flood_loses_no_number_with_a_check_digit():
    card = "4242 4242 4242 4242"
    text = ("7 " * 400 + f"x{card}x 4242 4242 4242 4241 é") * 10
    definitions = r"pattern noise = /\d/ pattern p = /\d{4}( \d{4}){3}/ checked by luhn"
    assert exposed_spans(definitions, text) == [found.span() for found in re.finditer(card, text)]


def test_an_automaton_with_more_steps_than_are_remembered():
    pattern, chance = r"c[ab]{16}a[ab]*d", random.Random(1)
    text = " ".join("c" + "".join(chance.choices("ab", k=200)) + "d" for _ in range(600))
    found = exposed_spans(f'terms noise = "x" pattern p = /{pattern}/', text)
    assert found == [match.span() for match in re.finditer(pattern, text)]


ECHO = one_rule(
    'each data forbid characters >= 0 message "{characters} {match}"'
    r' each reply forbid /[^a]/ anywhere message "{match}"',
    "block data block other",
)
_characters = st.characters() | st.sampled_from(["a" * 17, '"', "\\", ",", ":", "n", "é", "\ud800"])
_texts = st.lists(_characters, max_size=12).map("".join)


@given(_texts, json_values | st.dictionaries(_texts, _texts | st.lists(_texts)), _texts)
def test_blocks_are_written_in_c_as_in_python(text, content, raw):
    blocks, mode = {"data": content, "other": raw}, engine_of(ECHO).mode("m")
    in_python = mode.check(text, Context(MappingProxyType(blocks)))
    assert ECHO.check(text, "m", blocks=blocks) == mode.check(text, Context(blocks)) == in_python


@given(_texts.filter(lambda text: not text.isascii()))
def test_a_text_is_encoded_in_c_as_in_python(text):
    with engine_of(ECHO).mode("m").scan(text) as scan:
        assert scan.data == text.encode("utf-8", "surrogatepass")


def test_a_usual_block_takes_the_short_way_and_an_odd_one_does_not():
    mode = engine_of(ECHO).mode("m")
    assert mode.check_plainly("a", {"data": {"n": [1.5, "null"]}, "other": "{}"}) is not None
    for blocks in ({"data": [float("nan")]}, {"DATA": 1}, {"data": object()}, {1: 1}, [1]):
        assert mode.check_plainly("a", blocks) is None


def test_a_result_is_pickled_whole():
    result = BUILT_IN.check("The doctor nods.", "role-play")
    assert result.findings
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_chunk_can_be_named():
    assert one_rule('forbid "x"').stream("m").feed(chunk="one two ") == "one two "


def against_every_look(rules, name, text, size):
    """Yield how much a stream has released and if it is blocked, and the same of a fresh look."""
    stream, mode, released, safe = rules.stream(name), engine_of(rules).mode(name), 0, 0
    for end in range(size, len(text), size):
        released += len(stream.feed(piece := text[end - size : end]))
        if any(character <= " " or not character.isascii() for character in piece):
            with mode.scan(text[:end], NO_CONTEXT, arriving=True) as scan:
                settled, blocked = scan.settle(mode.grading().levels)
            safe = safe if blocked else max(safe, settled)
            yield released, stream.blocked, safe, blocked


@pytest.mark.parametrize("size", [1, 4])
def test_the_looks_that_are_left_out_would_release_nothing(size):
    for case in (case for case in cases("modes") if "<" not in case["text"]):
        for released, _, safe, blocked in against_every_look(
            BUILT_IN, case["mode"], case["text"][:1500], size
        ):
            assert blocked or released == safe, case["id"]


LATE_MATCHES = ['"risk free for all"', r"/\brisk\s+free(\s+\w+){2}\b/", r"/risk free/ fix mask"]


@pytest.mark.parametrize("selection", LATE_MATCHES)
@pytest.mark.parametrize("phrase", ["risk free for all", "**risk** fr**ee** for all"])
def test_a_match_is_found_wherever_the_scan_resumes(selection, phrase):
    rules = one_rule(f"forbid {selection}")
    for before in range(60, 110):
        text = f"“é” {'so ' * before}{phrase} and more of it. "
        is_valid, stream = rules.check(text, "m").valid, rules.stream("m")
        released = "".join(map(stream.feed, text))
        assert stream.blocked != is_valid
        assert is_valid or "risk" not in released


@given(strategies.soup, st.sampled_from(BUILT_IN.modes), st.integers(3, 9), st.integers(1, 7))
def test_a_long_stream_releases_no_more_than_a_fresh_look(soup, mode, lines, size):
    text = FILLER * lines + soup + FILLER * 5 + soup + " end "
    was_certain = False  # a later look may be less sure than an earlier one
    for released, is_blocked, safe, blocked in against_every_look(BUILT_IN, mode, text, size):
        was_certain |= blocked
        assert released <= safe
        assert was_certain or not is_blocked


@given(strategies.soup, st.sampled_from(BUILT_IN.modes))
def test_findings_are_spelled_in_c_as_json_does(text, name):
    mode = engine_of(BUILT_IN).mode(name)
    with mode.scan(text) as scan:
        spelled = spell_findings(scan.report(mode.grading().levels, True), '{"id": 1')
    findings = mode.check(text).findings
    fields = ("code", "severity", "message", "start", "end")
    lines = [json.dumps({"id": 1} | {key: getattr(f, key) for key in fields}) for f in findings]
    if spelled:
        assert spelled[0].decode().splitlines() == lines
    else:
        assert not findings or not all(finding.message.isascii() for finding in findings)


@given(strategies.soup, st.sampled_from(BUILT_IN.modes))
def test_a_fix_from_a_report_equals_one_from_the_text(text, name):
    mode = engine_of(BUILT_IN).mode(name)
    with mode.scan(text) as scan:
        report = scan.report(mode.grading().levels, True)
    assert fix(mode, text, NO_CONTEXT, report=report) == fix(mode, text, NO_CONTEXT)


@pytest.mark.parametrize("selection", [*LATE_MATCHES[:2], '"for all we know"'])
def test_a_match_blocks_at_once_in_a_passage_that_is_held(selection):
    source = f"error LONG {{ each passage forbid words > 99 }} error E {{ forbid {selection} }}"
    stream = stipule.loads(f"mode m {{ {source} }}").stream("m")
    for word in ["So", "it", "is", "a", "risk", "free", "for", "all", "we", "know"]:
        stream.feed(f"{word} ")
    assert stream.blocked


@pytest.mark.parametrize("selection", ["/risk +free/", '"risk free"'])
def test_a_stream_goes_on_after_a_large_reply_has_had_the_buffers_freed(selection):
    source = f"error LONG {{ each passage forbid words > 99 }} error E {{ forbid {selection} }}"
    rules = stipule.loads(f"mode m {{ {source} }}")
    stream = rules.stream("m")
    for word in ["So", "it", "is", "a", "plain", "text", "and", "risk", "free", "too"]:
        stream.feed(f"{word} ")
        if word == "plain":
            rules.check("word " * 250_000, "m"), rules.check("Hi.", "m")
    assert stream.blocked


def test_spans_that_are_asked_for_first_know_the_layout():
    definitions = 'terms noise = "x" terms p = "risk free"'
    assert exposed_spans(definitions, "# The risk\nfree lunch") == []
    assert exposed_spans(definitions, "The risk\nfree lunch") == [(4, 13)]
