"""The drug tables. CSV files go in; `Tables`, indexed for look-up, come out."""

from stipule.clinical.tables.loading import builtin_tables, load_tables
from stipule.clinical.tables.lookup import Tables

__all__ = ["Tables", "builtin_tables", "load_tables"]
