"""Where the built-in rules lie, and how their bundles and data files are opened."""

import os
from functools import cache
from typing import Any

from stipule import rules
from stipule.runtime.bundle import Bundle
from stipule.runtime.errors import BundleError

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
def policy(name: str) -> dict[str, Any]:
    """Read a TOML file of `rules/`, once."""
    import tomllib

    with open(os.path.join(RULES_FOLDER, f"{name}.toml"), "rb") as file:
        return tomllib.load(file)
