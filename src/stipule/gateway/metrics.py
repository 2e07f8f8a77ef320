"""Counts for Prometheus. Every label comes from the rules or from us, never from a client."""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stipule.gateway.reloading import LivePolicy
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result
from stipule.runtime.spec import LAST_PHASE


class _Counts(defaultdict[tuple[object, ...], int]):
    """A counter by its labels' values. Only the event loop touches it, so it needs no lock."""

    def __init__(self, name: str, labels: str, meaning: str) -> None:
        super().__init__(int)
        self._name, self._labels, self._meaning = f"stipule_{name}", labels.split(), meaning

    def family(self) -> Metric:
        family = CounterMetricFamily(self._name, self._meaning, labels=self._labels)
        for values, count in self.items():
            family.add_metric(list(map(str, values)), count)
        return family


class Metrics(Collector):
    """All that `/metrics` shows."""

    def __init__(self, policy: LivePolicy) -> None:
        self._policy = policy
        self.requests = _Counts("requests", "route status", "HTTP requests.")
        self.errors = _Counts("errors", "type", "Errors, including those that end a stream.")
        self.replies = _Counts("replies", "mode outcome", "Choices, by what became of them.")
        self._checks = _Counts("checks", "mode valid", "Texts that were checked.")
        self._findings = _Counts("findings", "mode code severity", "Texts with each code.")
        self._would_block = _Counts(
            "would_block", "mode phase", "Texts that pass now, and would fail at a later phase."
        )
        self._would_block_codes = _Counts(
            "would_block_findings", "mode phase code", "Those texts, by the code that would fail."
        )

    def count(self, mode: Mode, given: Result, final: Result) -> None:
        """Count one text, from its verdicts as it was given and after any fixes."""
        self._checks[mode.name, "true" if given.valid else "false"] += 1
        for code, severity in {finding[:2]: None for finding in given.findings}:
            self._findings[mode.name, code, severity] += 1
        if final.phase < LAST_PHASE and final.valid:
            for phase in range(final.phase + 1, LAST_PHASE + 1):
                self._count_at(mode, phase, {finding.code for finding in final.findings})

    def _count_at(self, mode: Mode, phase: int, warned: set[str]) -> None:
        failing = sorted(warned & mode.grading(phase).errors) if warned else ()
        if failing:
            self._would_block[mode.name, phase] += 1
        for code in failing:
            self._would_block_codes[mode.name, phase, code] += 1

    def collect(self) -> Iterator[Metric]:
        """Give every family."""
        yield from (each.family() for each in vars(self).values() if isinstance(each, _Counts))
        stale = GaugeMetricFamily(
            "stipule_rules_stale", "1 while the files on disk don't load.", labels=["rules_hash"]
        )
        stale.add_metric([self._policy.current.engine.rules_hash], bool(self._policy.fault))
        yield stale
