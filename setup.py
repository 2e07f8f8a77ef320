"""Map the top-level folders into one package, build the kernel, and compile the built-in rules."""

import sys
import types
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent

# The compiler must be importable before there is a package, and without the kernel.
sys.modules["stipule"] = stand_in = types.ModuleType("stipule")
stand_in.__path__ = [str(ROOT)]


def package_folders() -> dict[str, str]:
    """Map each package to its folder. `api/` is the top, since `stipule/` would shadow it."""
    tops = sorted(path.parent for path in ROOT.glob("*/__init__.py"))
    found = (path.parent.relative_to(ROOT) for top in tops for path in top.rglob("__init__.py"))
    return {".".join(("stipule", *f.parts)).removesuffix(".api"): f.as_posix() for f in found}


class BuildWithRules(build_py):
    """Also compile `rules/`: in place for an editable install, else into the wheel."""

    def run(self) -> None:
        from stipule.compiler.builtin import build_all

        super().run()
        target = ROOT / "rules" if self.editable_mode else Path(self.build_lib, "stipule", "rules")
        build_all(str(target))


def kernel() -> Extension:
    """Describe the cffi extension."""
    from stipule.runtime.kernel.build import builder

    generated = Path("build", "generated")
    return builder(Path("runtime", "kernel"), generated).distutils_extension(str(generated))


folders = package_folders()
data = [
    "py.typed",
    "*.pyi",
    "*.lark",
    "*.stip",
    "*.csv",
    "*.txt",
    "*.json",
    "*.html",
    "*.css",
    "*.js",
]
setup(
    packages=list(folders),
    package_dir=folders,
    package_data={"": [f"**/{pattern}" for pattern in data]},
    include_package_data=False,
    ext_modules=[kernel(), Extension("stipule.runtime._glue", ["runtime/glue.c"])],
    cmdclass={"build_py": BuildWithRules},
)
