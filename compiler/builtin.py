"""Compile the built-in rules. The package build runs this; after editing one, run it yourself."""

import os
import sys
from pathlib import Path

from stipule.compiler.pipeline import compile_sources, rule_files
from stipule.compiler.sources import BUILTIN, Sources
from stipule.io.files import read_text, write_atomically
from stipule.runtime.builtin import MODES, RULES_FOLDER, bundle_name
from stipule.runtime.errors import StipuleError


def builtin_roots() -> dict[str, list[str]]:
    """List the files of each bundle: the modes at the top, and each folder that has modes."""
    roots = {MODES: rule_files(RULES_FOLDER)}
    for folder in sorted(filter(Path.is_dir, Path(RULES_FOLDER).iterdir())):
        names = rule_files(folder)
        if any("\nmode " in "\n" + read_text(folder / name, "utf-8") for name in names):
            roots[folder.name] = [f"{folder.name}/{name}" for name in names]
    return {name: [BUILTIN + file for file in files] for name, files in roots.items()}


def build_all(target: str, only: list[str] | None = None) -> None:
    """Write the bundles into a folder."""
    for name, roots in builtin_roots().items():
        if not only or name in only:
            bundle = compile_sources(Sources(None), roots)
            write_atomically(os.path.join(target, bundle_name(name)), bundle.to_bytes())


if __name__ == "__main__":
    try:
        build_all(RULES_FOLDER, sys.argv[1:])
    except StipuleError as error:
        sys.exit(str(error))
