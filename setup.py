"""Finds the packages, and compiles ext/ into smtfb._ext. Everything else is declared in pyproject.toml."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# Cython finds a cimported module by its dotted name, so the sources are staged under that name.
STAGE = Path("build", "cython")
STAGED_PACKAGE = STAGE / "smtfb" / "_ext"
JOBS = min(os.cpu_count() or 1, 8)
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


def stage_sources():
    STAGED_PACKAGE.mkdir(parents=True, exist_ok=True)
    for folder in (STAGED_PACKAGE, STAGED_PACKAGE.parent):
        (folder / "__init__.py").touch()
    for source in Path("ext").glob("*.p[xy][xd]"):
        shutil.copy2(source, STAGED_PACKAGE)


def extension_of(source):
    return Extension(
        f"smtfb._ext.{source.stem}",
        [str(STAGED_PACKAGE / source.name)],
        language="c++",
        extra_compile_args=FLAGS + EXTRA_FLAGS,
        extra_link_args=EXTRA_FLAGS,
    )


class TranslateAndCompile(build_ext):
    """Runs Cython only for a build, so that reading the metadata or making an sdist does not wait for it."""

    def run(self):
        stage_sources()
        translated = cythonize(
            self.extensions, include_path=[str(STAGE)], compiler_directives=DIRECTIVES, nthreads=JOBS
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().run()


if __name__ == "__main__":  # Cython's worker processes may import this file.
    setup(
        packages=[*find_packages(include=["smtfb", "smtfb.*"]), "smtfb.grammars"],
        ext_modules=[extension_of(source) for source in sorted(Path("ext").glob("*.pyx"))],
        cmdclass={"build_ext": TranslateAndCompile},
        options={"build_ext": {"parallel": JOBS}},
    )
