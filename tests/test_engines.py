"""The gates' bundles, where their databases don't load."""

import pytest

from stipule import engines
from stipule.runtime.builtin import builtin_bundle
from stipule.runtime.engine import Engine
from stipule.runtime.errors import StaleBundleError


@pytest.mark.parametrize("name", ["clinical", "grounding"])
def test_a_bundle_for_another_hyperscan_is_rebuilt(name, monkeypatch):
    bundle = builtin_bundle(name)
    # A database has its library's version in its second word.
    modes = [
        m._replace(database=m.database[:4] + b"\0\0\1\1" + m.database[8:]) if m.database else m
        for m in bundle.modes
    ]
    monkeypatch.setattr(engines, "builtin_bundle", lambda _: bundle._replace(modes=modes))
    with pytest.raises(StaleBundleError):
        Engine(engines.builtin_bundle(name))
    assert engines.builtin_engine.__wrapped__(name).names == Engine(bundle).names
