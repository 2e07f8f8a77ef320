"""The gate's codes, as `rules/clinical/codes.toml` spells them."""

from stipule.runtime.builtin import policy

CODES = policy("clinical/codes")

SEVERITIES: list[str] = CODES["severities"]
TYPE_BY_TABLE: dict[str, str] = {name: table["type"] for name, table in CODES["tables"].items()}
DRUG, DISEASE, AGE, PREGNANCY, ALLERGY = (
    TYPE_BY_TABLE[name] for name in ("interactions", "diseases", "ages", "pregnancy", "allergies")
)
DOSE = TYPE_BY_TABLE["doses"]
BOX, BLOCK, QUALIFIER, INTERVAL = (
    CODES["edits"][name] for name in ("box", "block", "qualifier", "interval")
)
