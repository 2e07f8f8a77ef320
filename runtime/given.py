"""Check the values that a caller gives, and spell them for the kernel. No error quotes one."""

import unicodedata
from collections.abc import Iterable, Mapping, Set

from stipule.runtime.errors import InputError, closest
from stipule.runtime.program import EXACT_VALUE, MAX_TEXT_BYTES, VALUE_END

_END, _EXACT = chr(VALUE_END), chr(EXACT_VALUE)


def set_text(values: list[str], exact: bool = False) -> str:
    """Write values as the kernel's sets hold them. One with accents is there in both forms."""
    text = "".join(values)
    if _END in text or _EXACT in text:
        values = [value.replace(_END, " ").replace(_EXACT, " ") for value in values]
    if not text.isascii():
        values = [form for value in values for form in _forms(value, exact)]
    if exact:
        values = [_EXACT + value for value in values]
    return _END.join(values) + _END


def _forms(value: str, exact: bool) -> Iterable[str]:
    cases = (value,) if exact or "ß" not in value else (value, value.casefold())
    return dict.fromkeys(unicodedata.normalize(n, case) for case in cases for n in ("NFC", "NFD"))


def spelled(name: str, value: object) -> bytes:
    """Spell a text, a number, a list of them, or None."""
    if type(value) is str:
        texts = [value]
    elif isinstance(value, (list, tuple, Set)):
        texts = [each if isinstance(each, str) else _numeral(name, each) for each in value]
    else:
        texts = (
            [] if value is None else [value if isinstance(value, str) else _numeral(name, value)]
        )
    data = set_text(texts).encode("utf-8", "surrogatepass")
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"the given `{name}` is over the limit of {MAX_TEXT_BYTES >> 20} MB")
    return data


def _numeral(name: str, value: object) -> str:
    """Write a number as a person would, with no exponent: 500.0 is 500, and 0.1 + 0.2 is 0.3."""
    if (type(value) is float or type(value) is int) and 1e-4 < abs(value) < 1e15:
        return format(value, ".15g")
    from decimal import Decimal
    from numbers import Integral, Real

    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        wanted = "a text, a number or a list of them"
        raise InputError(f"the given `{name}` must be {wanted}, not {type(value).__name__}")
    if not isinstance(value, Decimal):
        value = Decimal(int(value) if isinstance(value, Integral) else format(float(value), ".15g"))
    if not value.is_finite():
        raise InputError(f"the given `{name}` has a number that is not finite")
    return format(value, "f").removesuffix(".0")


def missing(name: str, given: Mapping[str, object], declared: Iterable[str]) -> InputError:
    """Build the error for a value that a rule needs."""
    near = closest(name, {str(key) for key in given}.difference(declared))
    hint = f"rename `{near}`" if near else "pass it in `given`"
    return InputError(f"the rules need a value for `{name}`; {hint}")
