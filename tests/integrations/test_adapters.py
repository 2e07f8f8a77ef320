"""The adapters, against the real libraries. `.ci/adapters` builds an environment that has them."""

import asyncio
import json
import os
import runpy
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import ROOT

import stipule

RULES = ROOT / "examples" / "support.stip"
BAD, GOOD = "We guarantee a refund.", "We guarantee it under TCK-12."
CARD, MASKED = "We charged 4242 4242 4242 4242.", "We charged [card]."
AGENT, GIVEN = ROOT / "examples" / "agent.stip", {"account": "55012345", "rates": [6.5]}
REFUND = {"amount": 20, "currency": "USD"}


def needs(library):
    absent = not find_spec(library) and not os.environ.get("STIPULE_ADAPTERS")
    return pytest.mark.skipif(absent, reason=f"{library} is not installed; run .ci/adapters")


@pytest.fixture(scope="module", autouse=True)
def offline(tmp_path_factory):
    """The libraries report their usage unless told not to. Guardrails AI reads only a file."""
    home = tmp_path_factory.mktemp("home")
    (home / ".guardrailsrc").write_text("enable_metrics=false\nuse_remote_inferencing=false\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("LANGSMITH_TRACING", "false")
        for name in ("OTEL_SDK_DISABLED", "LITELLM_LOCAL_MODEL_COST_MAP", "GUARDRAILS_RUN_SYNC"):
            patch.setenv(name, "true")
        yield


@needs("langchain_core")
class TestLangChain:
    def wrapped(self, *answers, **options):
        from langchain_core.language_models import GenericFakeChatModel

        from stipule.integrations.langchain import with_contract

        model = GenericFakeChatModel(messages=iter(answers))
        return with_contract(model, "support", rules=RULES, **options)

    def test_the_example(self, capsys):
        runpy.run_path(str(ROOT / "examples" / "with_langchain.py"))
        assert capsys.readouterr().out == GOOD + "\n"

    def test_it_asks_again_and_reports(self):
        message = asyncio.run(self.wrapped(BAD, GOOD).ainvoke([("user", "Refund?")]))
        assert (message.content, message.response_metadata["stipule"]["attempts"]) == (GOOD, 2)

    def test_a_stream_shows_only_the_mended_reply(self):
        assert [chunk.content for chunk in self.wrapped(CARD).stream("Hi")] == [MASKED]

    def test_no_valid_attempt(self):
        with pytest.raises(stipule.ContractError, match="UNBACKED_PROMISE"):
            self.wrapped(BAD, BAD).invoke("Hi")
        assert self.wrapped(BAD, BAD, fallback="Sorry.").invoke("Hi").content == "Sorry."

    def test_a_tool_call_passes(self):
        from langchain_core.messages import AIMessage

        call = AIMessage("", tool_calls=[{"name": "find", "args": {}, "id": "1"}])
        assert self.wrapped(call).invoke("Hi").tool_calls == call.tool_calls

    def scripted(self, *answers, **settings):
        """Give a model that takes no options with a call, and the list of what it was asked."""
        from langchain_core.language_models import BaseChatModel
        from langchain_core.outputs import ChatGeneration, ChatResult

        asked = []

        class Model(BaseChatModel):
            num_predict: int | None = None
            _llm_type = "scripted"

            def _generate(self, messages, stop=None, run_manager=None):
                asked.append((messages, self.num_predict))
                return ChatResult(generations=[ChatGeneration(message=answers[len(asked) - 1])])

        return Model(**settings), asked

    def test_input_calls_and_given_values(self):
        from langchain_core.messages import AIMessage

        from stipule.integrations.langchain import with_contract

        thought = {"type": "thinking", "thinking": "A refund is due.", "signature": "c2VhbA=="}
        large, small = (
            AIMessage([thought], tool_calls=[{"name": "refund", "args": REFUND | more, "id": "1"}])
            for more in ({"amount": 900}, {"note": CARD})
        )
        model, asked = self.scripted(large, small)
        agent = with_contract(model, "bank", rules=AGENT)
        said = [("system", "Help."), ("user", CARD)]
        message = agent.invoke(said, {"configurable": {"given": GIVEN | {"system": "Help."}}})
        assert (message.tool_calls[0]["args"], message.content) == (
            REFUND | {"note": MASKED},
            [thought],
        )
        assert asked[0][0][1].content == MASKED

    @pytest.mark.parametrize(("limit", "second"), [(None, None), (5, 900), (4000, 4000)])
    def test_a_reprompt_only_raises_the_callers_limit(self, limit, second):
        from langchain_core.messages import AIMessage

        from stipule.integrations.langchain import with_contract

        cut_off = AIMessage("It", response_metadata={"done_reason": "length"})
        model, asked = self.scripted(cut_off, AIMessage("It left."), num_predict=limit)
        with_contract(model, "shop", rules=ROOT / "tests" / "gateway" / "shop.stip").invoke("Hi")
        assert [each for _, each in asked] == [limit, second]


@needs("guardrails")
class TestGuardrails:
    def guard(self, on_fail):
        from guardrails import Guard, settings

        from stipule.integrations.guardrails import KeepsContract

        assert settings.rc.enable_metrics is False
        return Guard().use(KeepsContract("support", RULES, on_fail=on_fail))

    def test_reasoning_is_taken_out(self):
        from guardrails import Guard

        from stipule.integrations.guardrails import KeepsContract

        outcome = Guard().use(KeepsContract("role-play")).validate("A plan.</think>\nI am busy.")
        assert (outcome.validation_passed, outcome.validated_output) == (True, "I am busy.")

    def test_input_calls_and_given_values(self):
        from guardrails import Guard

        from stipule.integrations.guardrails import KeepsContract

        def outcome(text, role, amount=None):
            calls = (
                [{"name": "refund", "arguments": REFUND | {"amount": amount}}] if amount else None
            )
            metadata = {"given": GIVEN | {"system": ""}, "tool_calls": calls}
            guard = Guard().use(KeepsContract("bank", AGENT, on_fail="fix", role=role))
            return guard.validate(text, metadata=metadata).validated_output

        assert outcome(f"Chase? {CARD}", "user") == f"Chase? {MASKED}"
        assert outcome("It pays 6.5%.", "assistant", 20) == "It pays 6.5%."
        assert outcome("It pays 6.5%.", "assistant", 900) is None

    def test_a_failure_has_its_span(self):
        guard = self.guard("noop")
        assert guard.validate(GOOD).validation_passed
        assert not guard.validate(f"Hi. {BAD}").validation_passed
        assert [(s.start, s.end) for s in guard.error_spans_in_output()] == [(4, 4 + len(BAD))]

    @pytest.mark.parametrize("on_fail", ["exception", "fix"])
    def test_a_stream_is_refused_before_its_first_chunk(self, on_fail):
        def model(*, messages, **options):
            return iter(["We guarantee ", "a refund."])

        messages = [{"role": "user", "content": "Hi"}]
        with pytest.raises(stipule.InputError, match="whole reply"):
            next(self.guard(on_fail)(model, messages=messages, stream=True))

    def test_what_no_edit_mends_does_not_pass(self):
        outcome = self.guard("fix").validate(BAD)
        assert (outcome.validation_passed, outcome.validated_output) == (False, None)

    def test_the_example(self, capsys):
        runpy.run_path(str(ROOT / "examples" / "with_guardrails.py"))
        assert capsys.readouterr().out == MASKED + "\n"


@needs("litellm")
class TestLiteLLM:
    @pytest.fixture(scope="class")
    @classmethod
    def proxy(cls, tmp_path_factory):
        import httpx

        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        program, key = Path(sys.executable).with_name("litellm"), f"sk-{os.urandom(16).hex()}"
        command = [program, "--config", "examples/litellm/config.yaml", "--host", "127.0.0.1"]
        log = tmp_path_factory.mktemp("proxy") / "log"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [*command, "--port", str(port)],
                cwd=ROOT,
                env=os.environ | {"LITELLM_MASTER_KEY": key},
                stdout=output,
                stderr=output,
            ) as server,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Bearer {key}"},
                timeout=30,
                trust_env=False,
            ) as client,
        ):
            try:
                deadline = time.monotonic() + 120
                while "Uvicorn running" not in log.read_text():
                    assert server.poll() is None, log.read_text()
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.2)
                yield client
            finally:
                server.kill()

    def ask(self, proxy, model, **more):
        body = {"model": model, "messages": [{"role": "user", "content": "Hi"}], **more}
        return proxy.post("/v1/chat/completions", json=body)

    def test_a_reply_is_mended(self, proxy):
        assert self.ask(proxy, "careless").json()["choices"][0]["message"]["content"] == MASKED

    def test_a_stream_is_mended(self, proxy):
        lines = self.ask(proxy, "careless", stream=True).text.splitlines()
        chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        assert "".join(c["choices"][0]["delta"].get("content") or "" for c in chunks) == MASKED

    @pytest.mark.parametrize("stream", [False, True])
    def test_a_broken_reply_is_refused_and_not_shown(self, proxy, stream):
        answer = self.ask(proxy, "boastful", stream=stream)
        assert answer.status_code == 422
        assert "UNBACKED_PROMISE" in answer.text
        assert "refund" not in answer.text

    def guardrail(self):
        from stipule.integrations.litellm import ContractGuardrail

        hooks = ["pre_call", "post_call"]
        return ContractGuardrail("bank", str(AGENT), given=GIVEN, event_hook=hooks)

    def delivered(self, **members):
        from litellm import ModelResponse

        answer = ModelResponse(choices=[{"message": {"role": "assistant", **members}}])
        hook = self.guardrail().async_post_call_success_hook({"messages": []}, None, answer)
        return asyncio.run(hook).choices[0].message

    def test_a_masked_value_is_nowhere_else_in_the_message(self):
        audio = {"id": "a", "data": "AAAA", "expires_at": 1, "transcript": CARD}
        message = self.delivered(content=CARD, reasoning_content=CARD, audio=audio)
        assert (message.content, message.reasoning_content) == (MASKED, MASKED)
        assert "4242" not in message.model_dump_json()

    def test_calls_are_mended_or_refused(self):
        def calling(**more):
            function = {"name": "refund", "arguments": json.dumps(REFUND | more)}
            return self.delivered(tool_calls=[{"id": "1", "function": function}]).tool_calls[0]

        assert json.loads(calling(note=CARD).function.arguments) == REFUND | {"note": MASKED}
        with pytest.raises(Exception, match="REFUND_LIMIT"):
            calling(amount=900)

    def test_input_is_mended(self):
        data = {"messages": [{"role": "user", "content": CARD}]}
        mended = asyncio.run(self.guardrail().async_pre_call_hook(None, None, data, "completion"))
        assert mended["messages"] == [{"role": "user", "content": MASKED}]
