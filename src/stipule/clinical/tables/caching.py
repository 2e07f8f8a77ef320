"""Keep large tables compiled, in a hidden file beside them.

The file is a ZIP archive of data only. It is named for the list of files, and holds a hash of their
content and of the package's own tables and rules, so it is rebuilt whenever either changes.
"""

import hashlib
import io
import json
import warnings
import zipfile
from pathlib import Path
from typing import Self

from stipule.clinical.tables.indexing import Index
from stipule.clinical.tables.lookup import Tables
from stipule.clinical.tables.rows import FOLDER
from stipule.engines import builtin_engine
from stipule.io.files import unreadable, write_atomically
from stipule.runtime.bundle import ENGINE, Bundle, digest
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError, StipuleError

LEAST_CACHED_BYTES = 100_000
# Raise this when the same rows are indexed in another way.
_FORMAT = 2


class Cache:
    """The compiled form of one list of files."""

    def __init__(self, path: Path, key: str) -> None:
        self._path, self._key = path, key

    @classmethod
    def beside(
        cls, added: list[tuple[str, Path]], replacing: list[tuple[str, Path]]
    ) -> Self | None:
        """Name the cache of these files, if they are large enough to need one."""
        paths = [path for _, path in added + replacing]
        if not all(map(Path.is_file, paths)):
            return None
        if sum(path.stat().st_size for path in paths) < LEAST_CACHED_BYTES:
            return None
        name = digest([[path.name for _, path in files] for files in (added, replacing)])
        own = sorted(p for p in Path(FOLDER).rglob("*") if p.suffix in (".csv", ".stip", ".txt"))
        key = digest([_FORMAT, ENGINE, *map(_content_hash, paths + own)])
        return cls(paths[0].with_name(f".stipule-tables-{name}"), key)

    def read(self) -> Tables | None:
        """Load the tables, unless the file is missing, damaged or out of date."""
        try:
            with zipfile.ZipFile(self._path) as archive:
                if archive.read("key").decode() != self._key:
                    return None
                index, data = Index(*json.loads(archive.read("index"))), archive.read("rules")
                bundle = Bundle.from_bytes(data, str(self._path)) if data else None
                rules = Engine(bundle) if bundle else builtin_engine("clinical")
                return Tables(index, archive.read("hazards"), rules)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, StipuleError):
            return None

    def write(self, index: Index, hazards: bytes, bundle: Bundle | None) -> None:
        """Store the tables. Where that fails they still work, and only load slowly."""
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("key", self._key)
            archive.writestr("index", json.dumps(index))
            archive.writestr("hazards", hazards)
            archive.writestr("rules", bundle.to_bytes() if bundle else b"")
        try:
            write_atomically(self._path, content.getvalue())
        except InputError as error:
            warnings.warn(f"{error}; the tables will be compiled at every load", stacklevel=3)


def _content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from None
