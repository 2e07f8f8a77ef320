"""The clinical gate. A reply, a patient and evidence records go in; a `ScrubResult` comes out.

The rules in `rules/clinical/` find promises, drugs, patient factors and figures. `reading` gives
each drug its role; `contraindications` and `doses` look the advised ones up in the `tables`,
against the `factors` of a `patient` or a `fhir` bundle. `softening` edits the promises, and
`evidence` and `figures` add what the caller's records and the text's own counts support.
"""

from stipule.clinical.audit_log import original_text, read_audit_log
from stipule.clinical.result import Contraindication, Modification, ScrubResult
from stipule.clinical.scrubbing import scrub
from stipule.clinical.tables import Tables, load_tables

__all__ = [
    "Contraindication",
    "Modification",
    "ScrubResult",
    "Tables",
    "load_tables",
    "original_text",
    "read_audit_log",
    "scrub",
]
