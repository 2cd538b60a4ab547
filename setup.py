"""Builds each ext/NAME.pyx into csmt.ext.NAME. docs/profiling.md explains CSMT_PROFILE and CSMT_SANITIZE."""

import os
import shutil
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = {f"csmt.ext.{source.stem}": source for source in sorted(Path("ext").glob("*.pyx"))}
SHARED = "csmt.ext._shared"  # Cython's support for memoryviews, compiled once and not into every kernel
IS_MSVC = sys.platform == "win32"


def switch(name: str, *values: str) -> str:
    value = os.environ.get(name, "")
    if value not in ("", "0", *values):
        sys.exit(f"{name} must be 0 or {' or '.join(values)}, not {value!r}")
    return "" if value == "0" else value


profile, sanitize = switch("CSMT_PROFILE", "1", "calls"), switch("CSMT_SANITIZE", "1")
directives = {
    "boundscheck": bool(sanitize),
    "initializedcheck": bool(sanitize),
    "wraparound": False,
    "cdivision": True,
    "profile": bool(profile),
}
macros = [("CYTHON_TRACE_NOGIL", "1")] if profile == "calls" else []

if IS_MSVC:
    flags, link_flags = ["/O2", "/std:c++17"], []
    if profile:
        flags, link_flags = [*flags, "/Z7"], ["/DEBUG"]
else:
    # No contraction into fused multiply-adds: scores are then the same on every processor.
    flags, link_flags = ["-std=c++17", "-ffp-contract=off", "-fwrapv", "-g1" if profile or sanitize else "-g0"], []
    if not any(flag.startswith("-O") for flag in os.environ.get("CXXFLAGS", "").split()):
        flags.append("-Og" if sanitize else "-O3")
    if sanitize:
        link_flags = ["-fsanitize=address,undefined"]
        flags += [*link_flags, "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]


class BuildKernels(build_ext):
    """Runs Cython only when something is to be compiled, so that making an sdist takes no time."""

    def build_extensions(self) -> None:
        from Cython.Build import cythonize

        # Cython finds a module's .pxd by package path, so the sources are compiled from a copy laid out as the package.
        stage = build_base / "cython"
        package = shutil.copytree("ext", stage / "csmt" / "ext", dirs_exist_ok=True)
        for folder in (package, package.parent):
            (folder / "__init__.py").touch()
        staged = [Extension(name, [str(package / source.name)], language="c++") for name, source in KERNELS.items()]
        generated = cythonize(
            [Extension(SHARED, [str(package / "_shared.cpp")]), *staged],
            include_path=[str(stage)],
            language_level=3,
            compiler_directives=directives,
            shared_utility_qualified_name=SHARED,
            nthreads=self.parallel if sys.platform == "linux" else 0,
        )
        sources = {each.name: each.sources for each in generated}
        for each in self.extensions:
            each.sources = sources[each.name]
        super().build_extensions()


# Each kind of build has its own folder, so that none takes another's files for up to date.
build_base = Path("build", f"profile-{profile or 0}-sanitize-{sanitize or 0}")
options = {"language": "c++", "define_macros": macros, "extra_compile_args": flags, "extra_link_args": link_flags}
setup(
    ext_modules=[Extension(name, [], **options) for name in (SHARED, *KERNELS)],
    cmdclass={"build_ext": BuildKernels},
    options={"build": {"build_base": str(build_base)}, "build_ext": {"parallel": os.cpu_count()}},
)
