"""The tables, indexed for look-up, with the rules that find their names in a text."""

import os
from functools import cache
from typing import Any

from stipule.clinical.tables.hazards import Hazards
from stipule.clinical.tables.indexing import DoseLimit, Index
from stipule.clinical.tables.names import Entry, NameIndex, Names, name_key
from stipule.clinical.tables.rows import FOLDER
from stipule.io.files import read_text
from stipule.runtime.bundle import digest
from stipule.runtime.engine import Engine


class Lookup:
    """What the gate asks of the tables."""

    def __init__(self, index: Index, hazards: bytes, rules: Engine) -> None:
        self.index, self.rules = index, rules
        self.promises, self.entries = rules.mode("clinical-gate"), rules.mode("clinical-entries")
        #: For each name of spans, the first mode that exposes it, which is the cheapest.
        self.modes = {name: mode for mode in rules.modes[::-1] for name in mode.spec.exposed}
        self.drugs = Names("drug or class", NameIndex(*index.drugs))
        self.conditions = Names("condition", NameIndex(*index.conditions))
        self.classes = frozenset(index.classes)
        self.hazards = Hazards(hazards, index.hazard_places)
        self.qualifiers = index.qualifiers
        self.not_drugs = _not_drugs()
        self.rules_hash = digest([rules.rules_hash, index.digest, sorted(self.not_drugs)])

    def conditions_at(self, test: str, value: float) -> list[Entry]:
        """List the conditions that a test's result means."""
        return self.conditions.find_all(
            condition
            for below, above, condition in self.index.thresholds.get(name_key(test), ())
            if (below is not None and value < below) or (above is not None and value > above)
        )

    def conditions_tested_by(self, test: str) -> list[Entry]:
        """List the conditions that a test can show."""
        limits = self.index.thresholds.get(name_key(test), ())
        return self.conditions.find_all(condition for _, _, condition in limits)

    def dose_limits(self, drug: Entry) -> list[DoseLimit]:
        """List a drug's limits. Those of an ingredient say nothing of a combination's dose."""
        return [DoseLimit(*row) for row in self.index.doses.get(drug.name, ())]

    def names_for_code(self, code: str) -> list[str] | None:
        """Name what an ICD-10 code means, by the longest start of it that the table has."""
        key, codes = name_key(code), self.index.icd10
        starts = (key[:length] for length in range(len(key), 1, -1))
        return next((codes[start] for start in starts if start in codes), None)


class Tables:
    """Checked tables, from `load_tables`. Threads may share them, and they can be pickled."""

    def __init__(self, index: Index, hazards: bytes, rules: Engine) -> None:
        self.lookup = Lookup(index, hazards, rules)

    @property
    def rules_hash(self) -> str:
        """A name for these tables and the gate's rules, the same on every machine."""
        return self.lookup.rules_hash

    def __reduce__(self) -> tuple[Any, ...]:
        lookup = self.lookup
        return Tables, (lookup.index, lookup.hazards.data, lookup.rules)


@cache
def _not_drugs() -> frozenset[str]:
    path = os.path.join(FOLDER, "lists", "not-drugs.txt")
    return frozenset(read_text(path, "utf-8").splitlines())
