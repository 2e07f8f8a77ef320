"""The one place that reads users' files, however their editor or spreadsheet saved them."""

import codecs
import os

from stipule.runtime.errors import InputError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 256 << 20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def encoding_of(data: bytes) -> str:
    """Name the encoding of a text file's bytes."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Decode a file's bytes, without the byte-order mark."""
    encoding = encoding or encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        place = f"{name}, line {line}: " if name else ""
        raise InputError(
            f"{place}byte 0x{error.object[error.start]:02x} is not "
            f"{encoding.removesuffix('-sig').upper()}; save the file as UTF-8"
        ) from None


def unreadable(path: StrPath, error: Exception) -> InputError:
    """Build the error for a file that the system would not open or read."""
    return InputError(f"cannot read {os.fspath(path)}: {getattr(error, 'strerror', 0) or error}")


def read_bytes(path: StrPath) -> bytes:
    """Read a whole file, up to the size limit."""
    chunks: list[bytes] = []
    try:
        with open(path, "rb") as file:
            while len(chunks) <= MAX_FILE_BYTES >> 20 and (chunk := file.read(1 << 20)):
                chunks.append(chunk)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    if len(chunks) > MAX_FILE_BYTES >> 20:
        raise InputError(f"{os.fspath(path)} is over the limit of {MAX_FILE_BYTES >> 20} MB")
    return b"".join(chunks)


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """Read a text file. Its line ends stay as they are. Detecting an encoding can take 0.1 s."""
    return decode(read_bytes(path), os.fspath(path), encoding)


def write_atomically(path: StrPath, data: bytes) -> None:
    """Replace a file's content in one step, keeping its permissions and any link to it."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            if os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def rewrite_text(path: StrPath, text: str) -> None:
    """Replace a text file's content, in the encoding and with the byte-order mark that it had."""
    old = read_bytes(path)
    encoding = encoding_of(old)
    if encoding in ("utf-16", "utf-32"):
        # These codecs would write the mark in this machine's byte order.
        encoding += "-le" if old.startswith(codecs.BOM_UTF16_LE) else "-be"
        text = f"\ufeff{text}"
    try:
        write_atomically(path, text.encode(encoding))
    except UnicodeEncodeError as error:
        lack = f"{encoding.upper()} has no {error.object[error.start]!r}"
        raise InputError(f"cannot write {os.fspath(path)}: {lack}; save it as UTF-8") from None
