"""Where the built-in rules lie, and their bundles."""

import os
from functools import cache
from typing import TYPE_CHECKING

from stipule import rules
from stipule.runtime.bundle import Bundle
from stipule.runtime.errors import BundleError

if TYPE_CHECKING:
    from stipule.runtime.engine import RuleSet

RULES_FOLDER = os.path.dirname(os.path.realpath(rules.__file__))
MODES = "modes"


def bundle_name(name: str) -> str:
    """Name the file of a built-in bundle."""
    return f"{name}.stipc"


def builtin_bundle(name: str) -> Bundle:
    """Read a bundle that the package's build compiled."""
    path = os.path.join(RULES_FOLDER, bundle_name(name))
    try:
        with open(path, "rb") as file:
            return Bundle.from_bytes(file.read(), path)
    except OSError as error:
        raise BundleError(f"cannot read {path}: {error.strerror}; install Stipule again") from None


@cache
def builtin_rules(name: str) -> "RuleSet":
    """Open a built-in bundle, once."""
    # The package's build imports this module before the kernel exists.
    from stipule.runtime.engine import RuleSet

    return RuleSet(builtin_bundle(name))
