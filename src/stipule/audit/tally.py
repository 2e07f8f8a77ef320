"""Counts that add up across batches, and the summary made from them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stipule.audit.examples import Example, sampled
from stipule.runtime.spec import LAST_PHASE

#: Raise this when a tally holds something else, so that no older checkpoint is resumed.
TALLY_FORMAT = 2
MOST_LOCATED = 20


@dataclass
class Tally:
    """Each count is keyed by a kind and its names, such as `("code", "EMPTY_RESPONSE")`.

    `examples` are keyed by code, mode and severity, and then by their gist.
    """

    counts: Counter[tuple[str, ...]] = field(default_factory=Counter)
    examples: dict[tuple[str, ...], dict[int, Example]] = field(default_factory=dict)
    located: list[dict[str, Any]] = field(default_factory=list)

    def add(self, later: "Tally") -> None:
        """Add the next batch's tally."""
        self.counts.update(later.counts)
        for key, examples in later.examples.items():
            self.examples[key] = sampled(self.examples.get(key, {}), examples)
        self.located = (self.located + later.located)[:MOST_LOCATED]

    def to_data(self) -> list[Any]:
        """Give the tally as plain data."""
        examples = [[key, list(kept.items())] for key, kept in self.examples.items()]
        return [list(self.counts.items()), examples, self.located]

    @classmethod
    def from_data(cls, data: list[Any]) -> "Tally":
        """Read what `to_data` gave."""
        counts, examples, located = data
        return cls(
            Counter({tuple(key): count for key, count in counts}),
            {tuple(key): {gist: Example(*each) for gist, each in kept} for key, kept in examples},
            located,
        )

    def rows(self, kind: str) -> dict[tuple[str, ...], int]:
        """Give the counts of one kind by their names, the highest first."""
        rows = [(key[1:], count) for key, count in self.counts.items() if key[0] == kind and count]
        return dict(sorted(rows, key=lambda row: (-row[1], row[0])))

    def _of(self, kind: str) -> dict[str, int]:
        """Sum the counts of one kind by their first name, the highest first."""
        sums = Counter[str]()
        for names, count in self.rows(kind).items():
            sums[names[0]] += count
        return dict(sorted(sums.items(), key=lambda pair: (-pair[1], pair[0])))

    def _shares(self, kind: str) -> dict[str, dict[str, int]]:
        invalid = self._of(f"invalid {kind}")
        return {
            name: {"records": count, "invalid": invalid.get(name, 0)}
            for name, count in sorted(self._of(kind).items())
            if name
        }

    def summary(self, rules_hash: str) -> dict[str, Any]:
        """Give the content of `summary.json`."""
        total, modes = self._of("total"), self._shares("mode")
        by_mode: dict[str, dict[str, int]] = {mode: {} for mode in modes}
        for (code, mode), count in self.rows("error code").items():
            by_mode[mode][code] = count
        return {
            "records": sum(self._of("mode").values()),
            "invalid": sum(self._of("invalid mode").values()),
            "unreadable": total.get("unreadable", 0),
            "unchecked": total.get("unchecked", 0),
            "undated": self._of("day").get("", 0),
            "unreadable_times": total.get("unreadable time", 0),
            "without_evidence": total.get("without evidence", 0),
            "codes": self._of("code"),
            "error_codes": self._of("error code"),
            "error_codes_by_mode": by_mode,
            "modes": modes,
            "days": self._shares("day"),
            "fix": {"made_valid": total.get("made valid", 0), "codes": self._of("mended code")},
            "blocked_by_phase": {
                str(phase): self.counts["phase", str(phase)] for phase in range(1, LAST_PHASE + 1)
            },
            "rules_hash": rules_hash,
        }
