"""Time Guardrails AI or NeMo Guardrails. This runs in the peers' own environment.

The job comes as JSON on standard input: the peer, each mode's regular expressions, and replies.
Each answer says whether any expression matched.
"""

import json
import os
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path

# Both report their usage unless told not to. Guardrails AI listens only to a file in the home.
home = tempfile.TemporaryDirectory()
Path(home.name, ".guardrailsrc").write_text("enable_metrics=false\nuse_remote_inferencing=false\n")
os.environ.update(
    HOME=home.name,
    DO_NOT_TRACK="1",
    NEMO_GUARDRAILS_NO_USAGE_STATS="1",
    OTEL_SDK_DISABLED="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    GUARDRAILS_RUN_SYNC="true",
)
warnings.simplefilter("ignore")


def guardrails_ai(expressions):
    from guardrails import Guard, settings
    from guardrails.validator_base import FailResult, PassResult, Validator, register_validator

    settings.disable_tracing = True
    assert settings.rc.enable_metrics is False

    @register_validator(name="bench/no_match", data_type="string")
    class NoMatch(Validator):
        def __init__(self, expression, **options):
            super().__init__(expression=expression, **options)
            self._search = re.compile(expression).search

        def _validate(self, value, metadata):
            return FailResult(error_message="match") if self._search(value) else PassResult()

    guard = Guard().use(*(NoMatch(expression, on_fail="noop") for expression in expressions))
    guard.configure(allow_metrics_collection=False)
    return lambda text: not guard.validate(text).validation_passed


def nemo(expressions):
    from nemoguardrails import LLMRails, RailsConfig

    detection = {"regex_detection": {"output": {"patterns": expressions}}}
    config = {
        "models": [],
        "rails": {"config": detection, "output": {"flows": ["regex check output"]}},
    }
    rails = LLMRails(RailsConfig.from_content(yaml_content=json.dumps(config)))
    return lambda text: (
        rails.check([{"role": "assistant", "content": text}]).status.value != "passed"
    )


def seconds(check, text):
    times = []
    for _ in range(15):
        start = time.perf_counter()
        check(text)
        times.append(time.perf_counter() - start)
    return min(times)


job = json.load(sys.stdin)
build = {"guardrails": guardrails_ai, "nemoguardrails": nemo}[job["peer"]]
checks = {mode: build(expressions) for mode, expressions in job["expressions"].items()}
calls = [(checks[reply["mode"]], reply["text"]) for reply in job["replies"]]
answers = [check(text) for check, text in calls]
print(json.dumps({"answers": answers, "seconds": [seconds(*call) for call in calls]}))
