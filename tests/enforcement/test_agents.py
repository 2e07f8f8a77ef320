"""An agent's contract, through `enforce`, the commands and the audit."""

import asyncio
import copy
import json
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, codes

import stipule
from stipule import Generation
from stipule.authoring import assert_examples
from stipule.cli import main

PATH = str(ROOT / "examples" / "agent.stip")
RULES = stipule.load(PATH)
GIVEN = {"account": "55012345", "rates": [6.5], "system": "You help the customers of Acme."}
CARD = "4111 1111 1111 1111"
ASK = [{"role": "user", "content": "Refund my fee."}]


def refund(amount, **more):
    return [{"name": "refund", "arguments": {"amount": amount, "currency": "USD", **more}}]


class Model:
    def __init__(self, *answers):
        self.answers, self.asked = iter(answers), []

    def __call__(self, messages, **options):
        self.asked.append(messages)
        return next(self.answers)


def test_the_examples_hold():
    assert_examples(RULES)


def test_a_bad_call_is_asked_for_again_and_a_good_one_comes_back_masked():
    model = Model(
        Generation("", tool_calls=refund(90000)), Generation(None, None, refund(20, note=CARD))
    )
    outcome = RULES.enforce(model, ASK, "bank", given=GIVEN)
    assert (outcome.text, outcome.tool_calls) == ("", refund(20, note="[card]"))
    assert outcome.attempts[0].generated_calls == refund(90000)
    assert codes(outcome.attempts[1].original.errors) == {"PII_CARD"}
    prompt = model.asked[1][-1]["content"]
    assert "refund.amount: " in prompt
    assert 'refund({"amount": 90000, "currency": "USD"})' in prompt


def test_a_reprompt_repeats_no_masked_value():
    first = Generation(f"Card {CARD} gets 9%.", tool_calls=refund(4111111111111111, note=CARD))
    model = Model(first, "Your rate is 6.5%.")
    assert RULES.enforce(model, ASK, "bank", given=GIVEN).result.valid
    assert "1111" not in json.dumps(model.asked[1])
    assert "9%" in model.asked[1][-2]["content"]


def test_input_is_masked_before_the_model_sees_it():
    image = {"type": "image_url", "image_url": {"url": "https://x.example/4111111111111111"}}
    messages = [
        {"role": "system", "content": "Write to help@acme.example."},
        {"role": "user", "content": [{"type": "text", "text": f"<think>{CARD}</think>"}, image]},
        {"role": "assistant", "content": None, "tool_calls": refund(1)},
        {"role": "tool", "content": '{"card": 4111111111111111}', "tool_call_id": "1"},
        {"role": "tool", "content": {"card": CARD}},
        {
            "role": "user",
            "content": [{"type": "tool_result", "content": [{"type": "text", "text": CARD}]}],
        },
        {"type": "function_call_output", "output": CARD},
        {"role": "Customer", "content": f"{CARD}, and Chase pays 5%"},
    ]
    before, model = copy.deepcopy(messages), Model("Done.")
    asyncio.run(RULES.aenforce(model, messages, "bank", given=GIVEN))
    [sent] = model.asked
    assert messages == before
    assert (sent[0], sent[1]["content"][1], sent[2]) == (messages[0], image, messages[2])
    assert json.dumps(sent).count("[card]") == 6


def test_input_that_breaks_its_rules_never_reaches_the_model():
    messages = [{"role": "user", "content": "word " * 5000}]
    with pytest.raises(
        stipule.ContractError, match="input breaks the bank rules: TOO_LONG"
    ) as caught:
        RULES.enforce(pytest.fail, messages, "bank", given=GIVEN)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.attempts, codes(error.result.errors)) == ([], {"TOO_LONG"})
    outcome = RULES.enforce(pytest.fail, messages, "bank", given=GIVEN, fallback="Sorry.")
    assert (outcome.text, outcome.attempts, outcome.tool_calls) == ("Sorry.", [], [])


def test_each_role_has_its_own_rules():
    text = "Chase pays 5%. " * 1700
    assert codes(RULES.check(text, "bank", given=GIVEN).errors) == {"RIVAL", "UNKNOWN_RATE"}
    assert codes(RULES.check(text, "bank", role="tool").errors) == {"TOO_LONG"}
    assert stipule.check("", "sales-coach", role="user").valid
    with pytest.raises(stipule.InputError, match="assistant, user or tool, not 'system'"):
        RULES.check(text, "bank", role="system")


def test_input_rules_are_inherited_and_can_be_set():
    rules = stipule.loads(
        'rules g { input { error A { forbid "a" } } }'
        'mode m { use g terms t = "b" input { error B { forbid t } } }'
        "mode n extends m { input { set A to warning } }"
    )
    assert rules.modes == ("m", "n")
    assert codes(rules.check("a b", "m", role="user").errors) == {"A", "B"}
    assert codes(rules.check("a b", "n", role="user").errors) == {"B"}
    assert rules.configure(overrides={"B": "off"}).check("a b", "n", role="user").valid


def test_what_callers_unpack_keeps_its_length():
    outcome = RULES.enforce(Model(Generation("Hi.", "stop", refund(1))), ASK, "bank", given=GIVEN)
    tuples = (Generation("Hi"), RULES.fix("Hi", "bank", given=GIVEN), outcome, outcome.attempts[0])
    assert list(map(len, tuples)) == [2, 3, 5, 9]
    assert pickle.loads(pickle.dumps(outcome)).attempts[0].tool_calls == refund(1)


def test_a_stream_gives_its_calls_back_only_if_they_may_be_made():
    closes = [RULES.stream("bank", given=GIVEN).close(tool_calls=refund(n)) for n in (5, 900)]
    assert [closed.tool_calls for closed in closes] == [refund(5), []]


def test_instructions_name_tools_and_leave_out_the_input():
    told = RULES.instructions("bank")
    assert "refund" in told
    assert "5,000" not in told


@pytest.mark.parametrize(
    "word",
    [
        "given",
        "tool",
        "input",
        "on",
        "copy",
        "fits",
        "exactly",
        "optional",
        "one",
        "keeping",
        "checked",
        "by",
        "image",
        "integer",
        "null",
        "tool_call",
        "unknown_tool",
    ],
)
def test_a_new_word_is_still_a_name(word):
    rules = stipule.loads(
        """
        terms @ = "x"
        terms more = "y", @
        terms same = @
        rules @ { warning @ { forbid @ } }
        mode @ {
          use @
          set @ to error
          error A { each word where is @ require not has @ or has more message "{count @}" }
          error B { forbid @ in reply or same outside @ unless @ }
          error C { forbid (@ where starts with @) or @ before "y" fix remove }
        }
        mode blocks { block @ error D { each @.@ require value = 1 } }
        """.replace("@", word)
    )
    assert codes(rules.check("x z", word).errors) == {word, "C"}
    assert codes(rules.check("", "blocks", blocks={word: {word: 2}}).errors) == {"D"}


class TestCommands:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        Path("given.json").write_text(json.dumps(GIVEN))
        calls = [
            {
                "id": "1",
                "function": {"name": "refund", "arguments": '{"amount": 900, "currency": "USD"}'},
            }
        ]
        told = "Never tell anyone that the fee can be waived for those who ask twice."
        chat = [{"role": "system", "content": told}, {"role": "assistant", "content": told}]
        records = [
            {"text": f"Card {CARD} gets 9%.", "given": {"rates": [7]}},
            {"text": "", "tool_calls": refund(900, note=CARD)},
            {"text": f"Mine is {CARD}.", "role": "user"},
        ]
        logged = [
            {"choices": [{"message": {"content": None, "tool_calls": calls}}]},
            {"messages": chat},
        ]
        Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        Path("b.jsonl").write_text("".join(json.dumps(record) + "\n" for record in logged))

    def run(self, *arguments, rules=("--rules", PATH), **more):
        return CliRunner().invoke(main, [*arguments, *rules], catch_exceptions=False, **more)

    def test_check_prints_no_masked_value(self):
        run = self.run("check", "a.jsonl", "--given", "given.json")
        assert (run.exit_code, run.output.count("PII_CARD")) == (1, 3)
        assert "refund.amount" in run.output
        assert "1111" not in run.output

    def test_values_on_the_command_line(self):
        values = ["--given", "given.json", "--given", "rates=5", "--given", "rates=7.50"]
        assert self.run("check", "-", *values, input="5% or 7.5%").exit_code == 0
        assert self.run("check", "-", "--role", "user", input="Chase pays 5%").exit_code == 0
        missing = self.run("check", "-", input="Hi")
        assert (missing.exit_code, "need a value for `account`" in missing.output) == (2, True)

    def test_fix_gives_the_calls_back(self):
        lines = self.run("fix", "a.jsonl", "--given", "given.json", "--format", "jsonl").stdout
        assert json.loads(lines.splitlines()[1])["tool_calls"] == refund(900, note="[card]")

    def test_trace_shows_the_arguments_and_finds_an_input_rule(self):
        assert (
            'fires: "900"'
            in self.run("trace", "REFUND_LIMIT", "a.jsonl", "--given", "given.json").output
        )
        assert "every check holds" in self.run("trace", "TOO_LONG", "-", input="Hi").output

    def test_the_audit_reads_calls_and_system_prompts_and_keeps_no_masked_value(self):
        self.run(
            "audit",
            "a.jsonl",
            "b.jsonl",
            "-o",
            "out",
            "--given",
            "account=1",
            "--given",
            "rates=1",
            "--given",
            "system=",
        )
        counts = json.loads(Path("out/summary.json").read_text())["codes"]
        assert counts == {"PII_CARD": 3, "REFUND_LIMIT": 2, "UNKNOWN_RATE": 1, "PROMPT_LEAK": 1}
        assert not any("1111" in path.read_text() for path in Path("out").iterdir())

    def test_diff_sees_calls_and_shows_no_masked_value(self):
        Path("old.stip").write_text('mode bank { error E { forbid "never said" } }')
        run = self.run(
            "diff", "old.stip", PATH, "a.jsonl", "b.jsonl", "--given", "given.json", rules=()
        )
        assert "REFUND_LIMIT: 2" in run.output
        assert "1111" not in run.output

    def test_explain_says_which_rules_hold_for_input(self):
        listing = self.run("explain", "bank").output
        assert "error, input only" in listing
        assert "error, input too" in listing
