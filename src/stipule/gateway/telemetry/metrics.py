"""Counts for Prometheus. Every label comes from the rules or from us, never from a client."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, values
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from stipule.gateway.reloading import LivePolicy
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result
from stipule.runtime.spec import LAST_PHASE

_COUNTERS = {
    "requests": ("route status", "HTTP requests."),
    "errors": ("type", "Errors, including those that end a stream."),
    "replies": ("mode outcome", "Choices, by what became of them."),
    "inputs": ("mode outcome", "Requests that were held to input rules, by what became of them."),
    "checks": ("mode valid", "Texts that were checked."),
    "findings": ("mode code severity", "Texts with each code."),
    "would_block": ("mode phase", "Texts that pass now, and would fail at a later phase."),
    "would_block_findings": ("mode phase code", "Those texts, by the code that would fail."),
}
_HISTOGRAMS = {
    "request_seconds": ("route", "Requests, from their first byte to their answer's last."),
    "attempt_seconds": ("mode", "The fixes, rules and gates of one attempt."),
}
_BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)


class Registry:
    """The metrics of all tenants. With a `folder`, each worker keeps its share in a file there."""

    def __init__(self, folder: str | None, by_tenant: bool) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        own = CollectorRegistry()
        self.source: Collector = own
        if folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
            self.source = MultiProcessCollector(None, folder)  # type: ignore[no-untyped-call]
        self.first_label = first = ["tenant"] * by_tenant
        self.families: dict[str, Any] = {
            name: Counter(f"stipule_{name}", meaning, first + labels.split(), registry=own)
            for name, (labels, meaning) in _COUNTERS.items()
        }
        for name, (labels, meaning) in _HISTOGRAMS.items():
            named = f"stipule_{name}", meaning, first + labels.split()
            self.families[name] = Histogram(*named, registry=own, buckets=_BUCKETS)


@dataclass
class View(Collector):
    """The metrics of some tenants, whose rules these are."""

    registry: Registry
    policies: Mapping[str, LivePolicy]
    sees_all: bool

    def collect(self) -> Iterator[Metric]:
        for family in self.registry.source.collect():
            if not self.sees_all:
                family.samples = [s for s in family.samples if s.labels["tenant"] in self.policies]
            yield family
        meaning = "1 while the files on disk don't load."
        labels = [*self.registry.first_label, "rules_hash"]
        stale = GaugeMetricFamily("stipule_rules_stale", meaning, labels=labels)
        for name, policy in self.policies.items():
            named = [name, policy.current.engine.rules_hash]
            stale.add_metric(named[-len(labels) :], bool(policy.fault))
        yield stale


class Metrics:
    """One tenant's counts."""

    def __init__(self, registry: Registry, tenant: str) -> None:
        families, first = registry.families, [tenant] * len(registry.first_label)
        # The library's own look-up takes a lock, and costs more than the count.
        self._series = cache(lambda name, *labels: families[name].labels(*first, *labels))

    def add(self, *key: str | int) -> None:
        """Count one, by a counter's name and its labels."""
        self._series(*key).inc()

    def time(self, name: str, label: str, seconds: float) -> None:
        """Note how long something took."""
        self._series(name, label).observe(seconds)

    def count(self, mode: Mode, given: Result, final: Result) -> None:
        """Count one text, from its verdicts as it was given and after any fixes."""
        self.add("checks", mode.title, "true" if given.valid else "false")
        for code, severity in {finding[:2]: None for finding in given.findings}:
            self.add("findings", mode.title, code, severity)
        if final.phase < LAST_PHASE and final.valid and final.findings:
            warned = {finding.code for finding in final.findings}
            for phase in range(final.phase + 1, LAST_PHASE + 1):
                if failing := sorted(warned & mode.grading(phase).errors):
                    self.add("would_block", mode.title, phase)
                for code in failing:
                    self.add("would_block_findings", mode.title, phase, code)
