"""Link the engine's folders into the package, build the kernel, and compile the built-in rules."""

import sys
import types
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_py import build_py

PACKAGE = Path("src", "stipule")
KERNEL = PACKAGE / "runtime" / "kernel"
GENERATED = Path("build", "generated")

# The engine lies at the top of the repository. With these links there is one plain package, which
# editors and type checkers can follow. A source distribution holds real folders in their place.
for name in ("grammar", "compiler", "runtime", "rules"):
    if not (PACKAGE / name).exists():
        (PACKAGE / name).symlink_to(Path("..", "..", name), target_is_directory=True)

# The compiler must be importable without the package's public names, which need the kernel.
sys.modules["stipule"] = stand_in = types.ModuleType("stipule")
stand_in.__path__ = [str(PACKAGE.resolve())]


class BuildWithRules(build_py):
    """Also compile `rules/`: in place for an editable install, else into the wheel."""

    def run(self) -> None:
        from stipule.compiler.builtin import build_all

        super().run()
        package = PACKAGE if self.editable_mode else Path(self.build_lib, "stipule")
        build_all(str(package / "rules"))


def kernel() -> Extension:
    """Describe the cffi extension."""
    from stipule.runtime.kernel.build import builder

    return builder(KERNEL, GENERATED).distutils_extension(str(GENERATED))


def glue() -> Extension:
    """Describe the extension that uses Python's C API."""
    folder = KERNEL.parent / "glue"
    return Extension(
        "stipule.runtime.kernel._glue",
        sorted(map(str, folder.glob("*.c"))),
        depends=[str(folder / "glue.h"), str(KERNEL / "kernel.h")],
        include_dirs=[str(KERNEL), str(GENERATED)],
        extra_compile_args=["-O2", "-fvisibility=hidden"],
    )


suffixes = ("typed", "pyi", "lark", "stip", "csv", "txt", "json", "toml", "html", "css", "js")
setup(
    packages=find_packages("src"),
    package_dir={"": "src"},
    package_data={"": [f"**/*.{suffix}" for suffix in suffixes]},
    include_package_data=False,
    ext_modules=[kernel(), glue()],
    cmdclass={"build_py": BuildWithRules},
)
