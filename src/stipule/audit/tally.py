"""Counts that add up across batches, and the summary made from them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stipule.runtime.spec import LAST_PHASE

MOST_EXAMPLES = 3
MOST_LOCATED = 20


@dataclass
class Tally:
    """Each count is keyed by a kind and a name, such as `("code", "EMPTY_RESPONSE")`."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    located: list[dict[str, Any]] = field(default_factory=list)

    def add(self, later: "Tally") -> None:
        """Add the next batch's tally. Examples stay the earliest ones."""
        self.counts.update(later.counts)
        for code, examples in later.examples.items():
            self.examples[code] = (self.examples.get(code, []) + examples)[:MOST_EXAMPLES]
        self.located = (self.located + later.located)[:MOST_LOCATED]

    def to_data(self) -> list[Any]:
        """Give the tally as plain data."""
        return [[[*key, count] for key, count in self.counts.items()], self.examples, self.located]

    @classmethod
    def from_data(cls, data: list[Any]) -> "Tally":
        """Read what `to_data` gave."""
        return cls(Counter({(kind, name): count for kind, name, count in data[0]}), *data[1:])

    def _of(self, kind: str) -> dict[str, int]:
        counts = {
            name: count for (own, name), count in self.counts.items() if own == kind and count
        }
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def _shares(self, kind: str) -> dict[str, dict[str, int]]:
        return {
            name: {"records": count, "invalid": self.counts[f"invalid {kind}", name]}
            for name, count in sorted(self._of(kind).items())
            if name
        }

    def summary(self, rules_hash: str) -> dict[str, Any]:
        """Give the content of `summary.json`."""
        total = self._of("total")
        return {
            "records": sum(self._of("mode").values()),
            "invalid": sum(self._of("invalid mode").values()),
            "unreadable": total.get("unreadable", 0),
            "unchecked": total.get("unchecked", 0),
            "undated": self.counts["day", ""],
            "unreadable_times": total.get("unreadable time", 0),
            "without_evidence": total.get("without evidence", 0),
            "codes": self._of("code"),
            "error_codes": self._of("error code"),
            "modes": self._shares("mode"),
            "days": self._shares("day"),
            "fix": {"made_valid": total.get("made valid", 0), "codes": self._of("mended code")},
            "blocked_by_phase": {
                str(phase): self.counts["phase", str(phase)] for phase in range(1, LAST_PHASE + 1)
            },
            "rules_hash": rules_hash,
        }
