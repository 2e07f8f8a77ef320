"""The Python interface, with good input and bad."""

import doctest
import hashlib
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import ROOT, SALES_REPLY, cases, codes, one_rule, options_of

import stipule
from stipule.compiler import compile_path
from stipule.runtime import bundle

RULES = stipule.load()
VISIBLE = SALES_REPLY.partition("<coach>")[0]
BUNDLE = compile_path(ROOT / "examples" / "support.stip")


def test_the_package_docstring():
    assert doctest.testmod(stipule) == (0, 3)


def test_a_result():
    result = stipule.check("I see.\nGrade: B, you know.", "Role Play", phase=2)
    assert (result.valid, bool(result), result.mode, result.phase) == (False, False, "role-play", 2)
    assert json.loads(json.dumps(result.to_dict()))["findings"][0] == {
        "code": "RP_EVALUATION_LANGUAGE",
        "severity": "error",
        "message": '"Grade:" grades the rep',
        "start": 7,
        "end": 13,
        "line": 2,
        "column": 1,
    }
    assert codes(result.warnings) == {"RP_SECOND_PERSON"}
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_finding_in_a_block_passed_apart_has_a_path():
    result = stipule.check(VISIBLE, "sales-coach", blocks={"COACH": {"scores": {"empathy": 9}}})
    places = {f.code: (f.start, f.end, f.path) for f in result.findings}
    assert places == {
        "SC_MISSING_METRICS": (len(VISIBLE), len(VISIBLE), "coach.scores"),
        "SC_INVALID_METRIC": (len(VISIBLE), len(VISIBLE), "coach.scores.empathy"),
    }


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "block",
    [
        "[" * 100_000 + "]" * 100_000,
        nested(100_000),
        {"scores": {}, "x": nested(63)},
        {"scores": {"a": float("nan")}},
        "",
        7,
    ],
    ids=["deep text", "deep object", "65 levels", "NaN", "empty", "number"],
)
def test_a_hostile_block_is_malformed(block):
    result = stipule.check(VISIBLE, "sales-coach", blocks={"coach": block})
    assert codes(result.errors) == {"SC_MALFORMED_COACH_BLOCK"}


def test_sixty_four_levels_are_allowed():
    result = stipule.check(
        VISIBLE, "sales-coach", blocks={"coach": {"scores": {}, "x": nested(62)}}
    )
    assert codes(result.errors) == {"SC_MISSING_METRICS"}


def test_a_block_that_holds_itself_is_malformed():
    block = {}
    block["scores"] = block
    assert not stipule.check(VISIBLE, "sales-coach", blocks={"coach": block}).valid


def test_a_lone_surrogate_is_one_character():
    assert stipule.check("\ud800 I agree, and", "role-play").findings[0].end == 14


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mode": "sales-couch"}, "the modes are .*role-play.*did you mean `sales-coach`"),
        ({"mode": None}, "unknown mode None"),
        ({"mode": []}, "unknown mode"),
        ({"text": None}, "`text` must be a string, not NoneType"),
        ({"text": b"\xff"}, "not bytes; decode it first"),
        ({"phase": 4}, "from 1 to 3"),
        ({"phase": True}, "from 1 to 3"),
        ({"blocks": "x"}, "`blocks` must be a mapping"),
        (
            {"blocks": {"couch": {}}},
            "unknown block 'couch'; this mode declares: think, thinking, reasoning, coach",
        ),
        ({"blocks": {"coach": {"a": object()}}}, "cannot be written as JSON"),
        ({"references": ["A-B-1"]}, "`references` must be a mapping"),
        ({"finish_reason": 1}, "`finish_reason` must be a string"),
        ({"text": "x" * (65 << 20)}, "over the limit of 64 MB"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(stipule.InputError, match=message):
        stipule.check(**{"text": "I agree.", "mode": "role-play"} | arguments)
    assert stipule.check("I agree.", "role-play").valid


@pytest.mark.parametrize("tail", ["x", "é x", "’ x", "\ud800 x"])
@pytest.mark.parametrize("blocks", [None, {}, {"d": "1"}])
def test_a_large_text_is_read_in_place(tail, blocks):
    text = "word " * 10_000 + tail
    findings = one_rule('forbid "x"', "block d").check(text, "m", blocks=blocks).findings
    assert [finding.end for finding in findings] == [len(text)]


def test_findings_are_capped_and_the_rest_counted():
    result = one_rule('forbid "x"').check("x " * 250, "m")
    assert (len(result.findings), len(result.errors), result.omitted) == (100, 100, {"E": 150})


def test_check_many_equals_check():
    texts = [case["text"] for case in cases("modes")]
    assert RULES.check_many(iter(texts), "role-play", phase=1) == [
        RULES.check(text, "role-play", phase=1) for text in texts
    ]
    with pytest.raises(stipule.InputError, match="text 1: `text` must be a string"):
        RULES.check_many(["a", 3], "role-play")
    with pytest.raises(stipule.InputError, match="a list of strings"):
        RULES.check_many("abc", "role-play")


def test_rollout():
    text = "The doctor nods. You are early."
    gentle = RULES.configure(phase=1)
    strict = gentle.configure(overrides={"RP_SECOND_PERSON": "error", "RP_THIRD_PERSON": "off"})
    assert [codes(rules.check(text, "role-play").errors) for rules in (RULES, gentle, strict)] == [
        {"RP_THIRD_PERSON"},
        set(),
        {"RP_SECOND_PERSON"},
    ]
    assert RULES.rules_hash == gentle.rules_hash != strict.rules_hash
    assert pickle.loads(pickle.dumps(strict)).check(text, "role-play") == strict.check(
        text, "role-play"
    )
    with pytest.raises(stipule.InputError, match="did you mean `RP_THIRD_PERSON`"):
        RULES.configure(overrides={"RP_THIRD_PERSN": "off"})
    with pytest.raises(stipule.InputError, match="error, warning or off"):
        RULES.configure(overrides={"RP_THIRD_PERSON": "ignore"})


def check_all(rules):
    return [rules.check(case["text"], case["mode"], **options_of(case)) for case in cases("modes")]


def test_eight_threads_share_rules():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(check_all, [RULES] * 32)) == [check_all(RULES)] * 32


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes(method):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context(method)) as pool:
        assert pool.submit(check_all, RULES).result() == check_all(RULES)


def test_an_interrupt_in_mid_scan_leaves_the_rules_usable():
    script = """
import signal, stipule
text, before = "I " * 2_000_000, stipule.check("The doctor nods.", "role-play")
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    while True:
        stipule.check(text, "role-play")
except KeyboardInterrupt:
    print(stipule.check("The doctor nods.", "role-play") == before)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "True\n"
    )


def test_checking_imports_no_parser_and_no_command_line(tmp_path):
    (tmp_path / "a.stipc").write_bytes(BUNDLE.to_bytes())
    script = """
import sys, stipule
stipule.check("Hello.", "role-play"), stipule.load("a.stipc").fix("Hello.", "support")
print(sorted({"lark", "click", "stipule.compiler", "stipule.clinical"} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path) == "[]\n"
    )


def test_the_encoding_of_a_built_in_table_is_not_guessed():
    script = """
import sys, stipule
stipule.scrub("Take a β-blocker."), stipule.ground("It costs €5.", ["It costs 5 euros."])
print("chardet" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def load_bytes(tmp_path, data):
    (tmp_path / "rules.stipc").write_bytes(data)
    return stipule.load(tmp_path / "rules.stipc")


def test_a_bundle_with_any_byte_changed_or_cut_is_refused(tmp_path):
    """The time grows with the square of the size, so this bundle is a small one."""
    (tmp_path / "small.stip").write_text('mode m { error E { forbid "guarantee" } }')
    data = compile_path(tmp_path / "small.stip").to_bytes()
    for at in range(len(data)):
        for damaged in (data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], data[:at]):
            with pytest.raises(stipule.BundleError):
                bundle.Bundle.from_bytes(damaged, "rules.stipc")


@pytest.mark.parametrize(
    "stale",
    [
        BUNDLE._replace(engine="older"),
        BUNDLE._replace(modes=[BUNDLE.modes[0]._replace(database=b"\xdb" * 4 + bytes(60))]),
    ],
    ids=["program", "database"],
)
def test_a_bundle_from_another_build_is_rebuilt_from_its_sources(tmp_path, stale):
    rules = load_bytes(tmp_path, stale.to_bytes())
    assert codes(rules.check("We guarantee it.", "support").errors) == {"UNBACKED_PROMISE"}
    assert rules.rules_hash == stipule.load(ROOT / "examples" / "support.stip").rules_hash


def test_a_program_with_a_bad_index_is_refused_though_its_checksum_holds(tmp_path):
    mode = BUNDLE.modes[0]
    broken = mode._replace(program=mode.program[:-24] + b"\xff" * 24)
    with pytest.raises(stipule.BundleError, match="program is damaged"):
        load_bytes(tmp_path, BUNDLE._replace(modes=[broken]).to_bytes())


def test_a_bundle_of_a_later_format_asks_for_an_upgrade(tmp_path):
    body = (99).to_bytes(8, "little")
    with pytest.raises(stipule.BundleError, match="format 99; upgrade"):
        load_bytes(tmp_path, bundle.MAGIC + hashlib.sha256(body).digest() + body)


def test_missing_and_unreadable_rule_files(tmp_path):
    with pytest.raises(stipule.InputError, match=r"cannot read .*absent\.stip: No such file"):
        stipule.load(tmp_path / "absent.stip")
    with pytest.raises(stipule.InputError, match=r"has no \.stip file"):
        stipule.load(tmp_path)
    (tmp_path / "a.stip").write_bytes(b'\nterms t = "\x81"')
    with pytest.raises(stipule.InputError, match=r"line 2: byte 0x81 is not .* as UTF-8"):
        stipule.load(tmp_path / "a.stip")
