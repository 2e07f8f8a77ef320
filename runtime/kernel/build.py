"""Describe the kernel to cffi, and write the C that is derived from Python's tables."""

import re
from collections.abc import Iterable
from html.entities import html5
from pathlib import Path

from cffi import FFI

from stipule.runtime import characters, program
from stipule.runtime.operations import OPERATIONS, SPANS

HERE = Path(__file__).parent
OPTIMISATION = (
    "-O3",
    "-flto=auto",
    "-finline-limit=240",  # the kernel is many small functions; a check takes 3% less
    "-ffp-contract=off",  # a fused multiply and add, as on Arm, rounds long numbers differently
)


def _enum(prefix: str, names: Iterable[str]) -> str:
    members = "".join(f"{prefix}_{name.upper()}, " for name in names)
    return f"enum {{ {members}{prefix}_LIMIT }};"


def generated_header() -> str:
    """Spell the program's layout in C."""
    lines = ["#pragma once", "#include <stdint.h>"]
    for table, fields in program.TABLES.items():
        lines.append(f"typedef struct {{ uint32_t {', '.join(fields)}; }} {table}_row;")
    lines.append("#define FOR_EACH_TABLE(X) " + " ".join(f"X({name})" for name in program.TABLES))
    lines += [_enum("OP", OPERATIONS), _enum("UNIT", program.UNITS)]
    lines.append(_enum("LIST", program.WORD_LISTS))
    lines += [_enum(prefix, kind.__members__) for prefix, kind in program.ENUMS.items()]
    operands = ", ".join(f'"{operation.operands}"' for operation in OPERATIONS.values())
    lines.append(f"static const char OPERANDS[][4] = {{ {operands} }};")
    lines.append(f"#define FIRST_VALUE_OP {sum(op.gives == SPANS for op in OPERATIONS.values())}")
    limits = [(name, n) for name, n in vars(program).items() if name.isupper() and type(n) is int]
    lines += [f"#define {name} {n}u" for name, n in limits]
    return "\n".join(lines) + "\n"


def generated_tables() -> str:
    """Spell the Unicode tables in C."""
    wide = [chr(code) for code in range(0x80, characters.LAST_ASSIGNED + 1)]
    plain = [(ord(c), form) for c in wide if (form := characters.plain_character(c)) != c]
    tables = {
        "LETTERS": characters.ranges_where(characters.is_letter),
        "CAPITALS": characters.ranges_where(str.isupper),
        "FOLDS": [(ord(c), ord(f)) for c in wide if (f := characters.fold_character(c)) != c],
        "PLAIN_FORMS": [(code, int.from_bytes(form.encode(), "little")) for code, form in plain],
    }
    lines = ["#pragma once", "#include <stdint.h>"]
    for name, pairs in tables.items():
        rows = ",\n".join(f"{{{first}, {second}}}" for first, second in pairs)
        lines.append(f"static const uint32_t {name}[][2] = {{\n{rows}}};")
    return "\n".join(lines) + "\n"


def generated_entities() -> str:
    """Spell HTML's named characters in C, in the order of their names."""
    codes = {name[:-1]: ord(text[0]) for name, text in html5.items() if name.endswith(";")}
    rows = ",\n".join(f'{{{code}, "{name}"}}' for name, code in sorted(codes.items()))
    return f"static const struct {{ uint32_t code; char name[32]; }} ENTITIES[] = {{\n{rows}}};\n"


def write_generated(folder: Path) -> None:
    """Write the derived headers into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "generated.h").write_text(generated_header())
    (folder / "generated_unicode.h").write_text(generated_tables())
    (folder / "generated_entities.h").write_text(generated_entities())


def c_files(sources: Path) -> list[Path]:
    """List the kernel's own files, which have no Python in them."""
    return sorted(sources.rglob("*.c"))


def builder(sources: Path, generated: Path) -> FFI:
    """Describe the extension. setuptools wants both folders relative to the project."""
    write_generated(generated)
    ffi = FFI()
    ffi.cdef(re.sub(r"(?m)^#.*", "", (HERE / "kernel.h").read_text()))
    ffi.cdef('extern "Python" uint32_t misfit(void *, uint32_t, const char *, uint32_t, char *);')
    ffi.set_source(
        "stipule.runtime.kernel._kernel",
        '#include "kernel.h"',
        sources=list(map(str, c_files(sources))),
        depends=sorted(map(str, sources.rglob("*.h"))),
        include_dirs=[str(sources), str(generated)],
        extra_compile_args=["-std=gnu11", "-fvisibility=hidden", *OPTIMISATION],
        extra_link_args=[*OPTIMISATION],
        libraries=["m"],
    )
    return ffi
