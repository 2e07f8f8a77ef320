"""Run the stages, from sources to a bundle."""

import os
from collections.abc import Mapping
from pathlib import Path

from stipule.compiler.analysis.resolve import resolve
from stipule.compiler.emit.mode import emit_all
from stipule.compiler.sources import Sources
from stipule.io.files import StrPath
from stipule.runtime.bundle import Bundle
from stipule.runtime.errors import InputError


def compile_sources(sources: Sources, roots: list[str]) -> Bundle:
    """Compile the root files with all that they import."""
    modes = emit_all(resolve(sources, roots).modes)
    if not modes:
        raise InputError(f"{', '.join(roots)}: no mode is declared; add `mode NAME {{ … }}`")
    return Bundle.of(roots, sources.read_so_far, modes)


def rule_files(folder: StrPath) -> list[str]:
    """Name the rule files that lie directly in a folder."""
    found = (path for path in Path(folder).iterdir() if path.suffix.lower() == ".stip")
    return sorted(path.name for path in found if not path.name.startswith("."))


def sources_at(path: StrPath) -> tuple[Sources, list[str]]:
    """Give the sources and roots of a rule file, or of those that lie directly in a folder."""
    if not os.path.isdir(path):
        folder, name = os.path.split(os.fspath(path))
        return Sources(folder), [name]
    if not (roots := rule_files(path)):
        raise InputError(f"{os.fspath(path)} has no .stip file")
    return Sources(os.fspath(path)), roots


def sources_in(bundle: Bundle) -> tuple[Sources, list[str]]:
    """Give the sources and roots that a bundle carries."""
    return Sources(None, bundle.sources, sealed=True), list(bundle.roots)


def compile_path(path: StrPath) -> Bundle:
    """Compile a rule file, or those that lie directly in a folder."""
    return compile_sources(*sources_at(path))


def compile_text(
    source: str, name: str = "rules.stip", files: Mapping[str, str] | None = None
) -> Bundle:
    """Compile rules that can read no file but the built-in ones and those in `files`."""
    return compile_sources(Sources(None, {**(files or {}), name: source}), [name])


def recompile(stale: Bundle) -> Bundle:
    """Rebuild a bundle for this release and platform, from the sources that it carries."""
    return compile_sources(*sources_in(stale))
