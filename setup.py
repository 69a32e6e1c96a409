"""Compiles ext/ into smtfb._ext. Everything else is declared in pyproject.toml."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Cython finds a cimported module by its dotted name, so the sources are staged under that name.
STAGE = Path("build", "cython")
PACKAGE = STAGE / "smtfb" / "_ext"
PACKAGE.mkdir(parents=True, exist_ok=True)
for folder in (PACKAGE, PACKAGE.parent):
    (folder / "__init__.py").touch()
for source in Path("ext").glob("*.p[xy][xd]"):
    shutil.copy2(source, PACKAGE)

# Fused multiply-adds would make scores, and so ties, differ between processors.
FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off"]
EXTRA_FLAGS = os.environ.get("SMTFB_FLAGS", "").split()  # for the compiler and the linker, after all others
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}

extensions = [
    Extension(
        f"smtfb._ext.{source.stem}",
        [str(PACKAGE / source.name)],
        language="c++",
        extra_compile_args=FLAGS + EXTRA_FLAGS,
        extra_link_args=EXTRA_FLAGS,
    )
    for source in sorted(Path("ext").glob("*.pyx"))
]
setup(
    ext_modules=cythonize(extensions, include_path=[str(STAGE)], compiler_directives=DIRECTIVES),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
