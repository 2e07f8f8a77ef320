"""Write prompts from the same rules that check the reply. Their frame is in `rules/prompts/`."""

from collections.abc import Iterable

from stipule.runtime.builtin import policy
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.result import Result
from stipule.runtime.spec import RuleSpec

_MOST_QUOTED_FINDINGS = 8
_LONGEST_QUOTE = 160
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


def broken_rules(mode: Mode, result: Result) -> list[RuleSpec]:
    """List the rules behind a result's errors."""
    codes = {finding.code for finding in result.findings if finding.severity == "error"}
    return [rule for rule in mode.spec.rules if rule.code in codes]


def complaints(mode: Mode, result: Result, text: str) -> list[str]:
    """Say what is wrong with a reply, and then what each broken rule asks for."""
    rules, lines = broken_rules(mode, result), []
    for rule in rules:
        findings = [finding for finding in result.findings if finding.code == rule.code]
        for finding in findings[:_MOST_QUOTED_FINDINGS]:
            quote = " ".join(text[finding.start : finding.end].split())
            telling = quote not in finding.message and quote != " ".join(text.split())
            cut = quote[:_LONGEST_QUOTE] + "…" * (len(quote) > _LONGEST_QUOTE)
            lines.append(f"{finding.message}: «{cut}»" if telling else finding.message)
        if (more := len(findings[_MOST_QUOTED_FINDINGS:]) + result.omitted.get(rule.code, 0)) > 0:
            lines.append(policy(_WORDING)["more"].format(count=more))
    lines += [rule.reprompt.text if rule.reprompt else rule.instruction for rule in rules]
    return [line for line in dict.fromkeys(lines) if line.strip()]


def reprompt(lines: Iterable[str]) -> str:
    """Ask for the reply again, with these faults put right."""
    wording = policy(_WORDING)
    return "\n".join([wording["opening"], *(f"- {line}" for line in lines), "", wording["closing"]])
