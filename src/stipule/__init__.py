"""Stipule enforces contracts on what a language model says.

Rules are written in `.stip` files and compiled once into immutable `Rules`, which any number of
threads share. A check is one Hyperscan scan and one pass of a C kernel, and gives a `Result`.

>>> import stipule
>>> result = stipule.check("I usually start with the", mode="role-play")
>>> result.valid, result.findings[0].code
(False, 'TRUNCATED_RESPONSE')
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from stipule.enforcement.gates import Gate, Review
from stipule.enforcement.loading import check, load, loads
from stipule.enforcement.outcome import Attempt, ContractError, Enforced, Generation
from stipule.enforcement.rules import Rules
from stipule.runtime.context import Context
from stipule.runtime.diagnostics import CompileError, Diagnostic
from stipule.runtime.errors import BundleError, InputError, StipuleError, UnknownModeError
from stipule.runtime.repair.edits import Edit
from stipule.runtime.repair.fixing import Fixed
from stipule.runtime.result import Finding, Result
from stipule.runtime.stream import Stream

if _TYPE_CHECKING:
    from stipule.clinical import scrub
    from stipule.grounding import check_summaries, ground

__version__ = "0.1.0"
__all__ = [
    "Attempt",
    "BundleError",
    "CompileError",
    "Context",
    "ContractError",
    "Diagnostic",
    "Edit",
    "Enforced",
    "Finding",
    "Fixed",
    "Gate",
    "Generation",
    "InputError",
    "Result",
    "Review",
    "Rules",
    "StipuleError",
    "Stream",
    "UnknownModeError",
    "check",
    "check_summaries",
    "ground",
    "load",
    "loads",
    "scrub",
]

# Names whose modules load on first use, to keep `import stipule` quick.
_LAZY: dict[str, str] = {
    "check_summaries": "stipule.grounding",
    "ground": "stipule.grounding",
    "scrub": "stipule.clinical",
}

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'stipule' has no attribute {name!r}")
        globals()[name] = value = getattr(_import_module(_LAZY[name]), name)
        return value
