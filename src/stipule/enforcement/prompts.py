"""Write prompts from the same rules that check the reply. Their frame is in `rules/prompts/`."""

from collections.abc import Iterable
from typing import Any

from stipule.enforcement.outcome import Attempt, error_codes
from stipule.runtime.builtin import policy
from stipule.runtime.calls import written_calls
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.result import Result
from stipule.runtime.spec import RuleSpec

_MOST_QUOTED_FINDINGS = 8
_LONGEST_QUOTE, _LONGEST_ARGUMENTS = 160, 4_000
_WORDING = "prompts/contract"


def instructions(mode: Mode) -> str:
    """State a mode's contract. Rules that are off say nothing."""
    wanted = [
        " ".join(rule.instruction.split())
        for rule, level in zip(mode.spec.rules, mode.grading().levels, strict=True)
        if level in (Level.ERROR, Level.WARNING) and rule.instruction.strip()
    ]
    rules = "".join(f"\n- {line}" for line in dict.fromkeys(wanted))
    return f"{mode.spec.doc}\n\n{policy(_WORDING)['instructions']}{rules}".strip()


def _broken_rules(mode: Mode, result: Result) -> list[RuleSpec]:
    """List the rules behind a result's errors."""
    codes = error_codes(result)
    return [rule for rule in mode.spec.rules if rule.code in codes]


def _complaints(mode: Mode, result: Result) -> list[str]:
    """Say what is wrong with a reply, and then what each broken rule asks for."""
    rules, text, lines = _broken_rules(mode, result), result.covered_text, []
    for rule in rules:
        findings = [finding for finding in result.findings if finding.code == rule.code]
        for finding in findings[:_MOST_QUOTED_FINDINGS]:
            quote = " ".join(text[finding.start : finding.end].split())
            telling = quote not in finding.message and quote != " ".join(text.split())
            cut = _shortened(quote, _LONGEST_QUOTE)
            is_call = finding.path and finding.path.partition(".")[0] not in mode.spec.tags
            said = f"{finding.path}: {finding.message}" if is_call else finding.message
            lines.append(f"{said}: «{cut}»" if telling and rule.fix_kind != "mask" else said)
        if (more := len(findings[_MOST_QUOTED_FINDINGS:]) + result.omitted.get(rule.code, 0)) > 0:
            lines.append(policy(_WORDING)["more"].format(count=more))
    lines += [rule.reprompt.text if rule.reprompt else rule.instruction for rule in rules]
    return [line for line in dict.fromkeys(lines) if line.strip()]


def asked_options(mode: Mode, result: Result) -> dict[str, Any]:
    """Give the `max_tokens` and `temperature` that the broken rules ask a re-prompt to have."""
    asks = [rule.reprompt for rule in _broken_rules(mode, result) if rule.reprompt]
    options: dict[str, Any] = {}
    if limits := [ask.max_tokens for ask in asks if ask.max_tokens is not None]:
        options["max_tokens"] = max(limits)
    if temperatures := [ask.temperature for ask in asks if ask.temperature is not None]:
        options["temperature"] = min(temperatures)
    return options


def _unmade_calls(mode: Mode, attempt: Attempt) -> list[str]:
    """Write out an attempt's tool calls. While any holds a value to mask, only their names."""
    masks = mode.grading().masks
    are_clean = not any(f.path and f.code in masks for f in attempt.result.findings)
    return [
        f"{name}({_shortened(arguments, _LONGEST_ARGUMENTS) if are_clean else '…'})"
        for name, arguments in written_calls(attempt.tool_calls)
    ]


def _shortened(text: str, longest: int) -> str:
    return text[:longest] + "…" * (len(text) > longest)


def reprompt(mode: Mode, attempt: Attempt, of_gates: Iterable[str]) -> str:
    """Ask for a reply again, with its faults and the gates' put right. Its calls were not made."""
    wording = policy(_WORDING)
    lines = [*_complaints(mode, attempt.result), *of_gates]
    parts = [wording["opening"], *(f"- {line}" for line in lines), ""]
    if calls := _unmade_calls(mode, attempt):
        parts += [wording["unmade"], *(f"- {call}" for call in calls), wording["recall"], ""]
    return "\n".join([*parts, wording["closing"]])
