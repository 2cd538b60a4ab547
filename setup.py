"""Builds each ext/NAME.pyx into csmt.ext.NAME."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

STAGE = Path("build/cython")

# Cython finds a module's .pxd by package path, so the sources are compiled from a copy laid out as the package.
package = STAGE / "csmt" / "ext"
shutil.copytree("ext", package, dirs_exist_ok=True)
for folder in (package, package.parent):
    (folder / "__init__.py").touch()

# No contraction into fused multiply-adds: scores are then the same on every processor.
flags = ["/O2", "/std:c++17"] if sys.platform == "win32" else ["-O3", "-g0", "-std=c++17", "-ffp-contract=off"]
extensions = [
    Extension(f"csmt.ext.{source.stem}", [str(package / source.name)], language="c++", extra_compile_args=flags)
    for source in sorted(Path("ext").glob("*.pyx"))
]
directives = {"boundscheck": False, "wraparound": False, "cdivision": True, "initializedcheck": False}
setup(
    ext_modules=cythonize(extensions, include_path=[str(STAGE)], language_level=3, compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
