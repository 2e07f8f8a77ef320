"""Open bundles, and rebuild those that were made for another release or processor."""

from collections.abc import Mapping
from functools import cache

from stipule.runtime.builtin import builtin_bundle
from stipule.runtime.bundle import Bundle
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StaleBundleError
from stipule.runtime.spec import LAST_PHASE


class PortableEngine(Engine):
    """An engine that rebuilds a bundle from another release or processor from its sources."""

    def __init__(
        self, bundle: Bundle, phase: int = LAST_PHASE, overrides: Mapping[str, str] | None = None
    ) -> None:
        try:
            super().__init__(bundle, phase, overrides)
        except StaleBundleError:
            from stipule.compiler import recompile

            super().__init__(recompile(bundle), phase, overrides)


@cache
def builtin_engine(name: str) -> Engine:
    """Open a built-in bundle, once."""
    return PortableEngine(builtin_bundle(name))
