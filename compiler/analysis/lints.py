"""Warn of what compiles but is hardly meant. Nothing here changes a compiled result."""

from collections.abc import Iterator

import hyperscan

from stipule.compiler import ir
from stipule.compiler.analysis.dead_checks import Prover, can_match
from stipule.compiler.analysis.resolve import Resolved, resolve
from stipule.compiler.patterns.signals import pattern_signal
from stipule.compiler.sources import BUILTIN, Sources
from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Place
from stipule.runtime.diagnostics import Diagnostic

_PROSE = (
    b"Thanks for asking. The quick answer is that your order, number 4821, left our depot on "
    b"Monday and should be with you by Friday; just let me know if the box looks damaged.\n"
    b"Would you like a reminder? We can also move the delivery to a day that suits you better."
)
_BUSY_SHARE = 0.6

_Warning = tuple[Code, Place, str, str]


def lint(sources: Sources, roots: list[str]) -> list[Diagnostic]:
    """List the warnings for rules that compile. Built-in files count only as roots."""
    resolved = resolve(sources, roots)
    return sorted(proven_warnings(resolved, roots) + slow_patterns(resolved, roots))


def proven_warnings(resolved: Resolved, roots: list[str]) -> list[Diagnostic]:
    """List the warnings that take no Hyperscan."""
    prover = Prover()
    found: list[_Warning] = [
        (Code.UNUSED, node.tokens[0].place, f"`{node.name}` is never used", "use it, or remove it")
        for node in resolved.unused
    ]
    for mode in resolved.modes:
        found += _idle_rules(mode, prover)
    for pattern in _patterns(resolved.modes):
        if not can_match(pattern.regex):
            hint = r"`^` and `$` are anchors; write `\^` or `\$` for the sign itself"
            found.append((Code.NEVER_MATCHES, pattern.place, "this pattern can never match", hint))
    return _diagnosed(found, roots)


def slow_patterns(resolved: Resolved, roots: list[str]) -> list[Diagnostic]:
    """Try each scanned pattern on a sample of prose."""
    message = "this pattern matches at nearly every byte of plain prose"
    hint = "that makes checks slow; end it in a run such as `\\w+`, or use `characters`"
    found = [
        (Code.SLOW_PATTERN, pattern.place, message, hint)
        for pattern, scanned in _patterns(resolved.modes).items()
        if scanned
        and _counts(pattern.place, roots)
        and can_match(pattern.regex)
        and _reports(pattern) > _BUSY_SHARE * len(_PROSE)
    ]
    return _diagnosed(found, roots)


def _counts(place: Place, roots: list[str]) -> bool:
    return place.source.name in roots or not place.source.name.startswith(BUILTIN)


def _diagnosed(found: list[_Warning], roots: list[str]) -> list[Diagnostic]:
    warnings = {
        place.diagnose(message, hint, "warning", code=code)
        for code, place, message, hint in found
        if _counts(place, roots)
    }
    return sorted(warnings)


def _idle_rules(mode: ir.Mode, prover: Prover) -> Iterator[_Warning]:
    def checks(rule: ir.Rule) -> set[tuple[int | None, ...]]:
        parts = ((check.units, check.filter, check.test) for check in rule.checks)
        return {tuple(prover.identity(op) if op else None for op in ops) for ops in parts}

    by_code = {rule.code: rule for rule in mode.rules}
    for rule in mode.rules:
        idle = [check for check in rule.checks if not (check.implied or prover.can_fire(check))]
        subject = "" if len(idle) == len(rule.checks) else "this check of "
        for check in idle:
            hint = "no reply can break it; look at its limits, and at `and`, `or` and `not`"
            yield Code.NEVER_FIRES, check.place, f"{subject}`{rule.code}` can never fire", hint
        for code, place in rule.unless:
            other = by_code[code]
            always_on = other.severity in ("error", "warning") and not other.unless
            if always_on and checks(rule) <= checks(other):
                hint = f"`{code}` makes the same checks"
                yield Code.NEVER_FIRES, place, f"`{rule.code}` can never fire", hint


def _patterns(modes: list[ir.Mode]) -> dict[ir.Pattern, bool]:
    """Map each pattern in use to whether the scan looks for it."""
    checks = (check for mode in modes for rule in mode.rules for check in rule.checks)
    roots = [op for check in checks for op in check.roots]
    patterns: dict[ir.Pattern, bool] = {}
    for op in ir.walk(*roots, *(op for mode in modes for op in mode.exposed.values())):
        if op.operands and isinstance(pattern := op.operands[0], ir.Pattern):
            patterns[pattern] = patterns.get(pattern, False) or op.name == "MATCH"
    return patterns


def _reports(pattern: ir.Pattern) -> int:
    """Count how often the scan would call back on a sample of prose."""
    ends: list[int] = []
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    try:
        database.compile(expressions=[pattern_signal(pattern.regex).expression.encode()])
    except hyperscan.error:
        return 0  # compiling the mode reports this as a mistake
    database.scan(_PROSE, lambda _id, _start, end, _flags, _context: ends.append(end))
    return len(ends)
