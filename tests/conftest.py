import os

from hypothesis import HealthCheck, settings

# Seeded and quick. STIPULE_EXAMPLES=5000 searches further, with fresh seeds.
_examples = int(os.environ.get("STIPULE_EXAMPLES", 0))
settings.register_profile(
    "stipule",
    max_examples=_examples or 120,
    derandomize=not _examples,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("stipule")
