"""The one place that reads users' files, however their editor or spreadsheet saved them."""

import codecs
import os

from stipule.runtime.errors import InputError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 256 << 20
# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_EXACT_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def encoding_of(head: bytes) -> str:
    """Name the Unicode encoding of a file that starts with `head`."""
    for mark, encoding in _EXACT_ENCODINGS.items():
        if head.startswith(mark) and encoding != "utf-8":
            return encoding[:-3]  # without a byte order, the codec reads and drops the mark
    if len(head) >= 4 and head[0] and head[2] and not (head[1] or head[3]):
        return "utf-16-le"
    if len(head) >= 4 and head[1] and head[3] and not (head[0] or head[2]):
        return "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes, name: str) -> str:
    """Decode a file's bytes, without the byte-order mark."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: byte 0x{error.object[error.start]:02x} is not "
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


def read_text(path: StrPath) -> str:
    """Read a text file. Its line ends stay as they are."""
    return decode(read_bytes(path), os.fspath(path))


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
    mark = next((mark for mark in _EXACT_ENCODINGS if old.startswith(mark)), b"")
    encoding = _EXACT_ENCODINGS.get(mark) or encoding_of(old).removesuffix("-sig")
    write_atomically(path, mark + text.encode(encoding))
