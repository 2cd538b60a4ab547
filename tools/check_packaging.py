"""Install the last commit in a new environment, in each way that users do, and run the demo from another folder.

examples:
  python tools/check_packaging.py
  CXXFLAGS=-O0 python tools/check_packaging.py sdist git --python python3.13
"""

import argparse
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
WAYS = ("wheel", "sdist", "git")


def call(*command: object, cwd: Path, text: str = "") -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=environment, input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def make_sdist(scratch: Path) -> Path:
    call("git", "clone", REPOSITORY, "clone", cwd=scratch)
    call(sys.executable, "-m", "build", "--sdist", "--outdir", scratch, "clone", cwd=scratch)
    return next(scratch.glob("*.tar.gz"))


def make_wheel(sdist: Path, programs: Path) -> Path:
    call(programs / "python", "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist, cwd=sdist.parent)
    wheel = next(sdist.parent.glob("*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    if "csmt/py.typed" not in names or any(name.endswith(".cpp") or not name.startswith("csmt") for name in names):
        sys.exit(f"{wheel.name} lacks py.typed or holds stray files: {' '.join(names)}")
    return wheel


def check(way: str, python: str, sdist: Path, folder: Path) -> str:
    folder.mkdir()
    call(python, "-m", "venv", "environment", cwd=folder)
    programs = folder / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    source = (
        make_wheel(sdist, programs) if way == "wheel" else sdist if way == "sdist" else f"git+{REPOSITORY.as_uri()}"
    )
    call(programs / "python", "-m", "pip", "install", "--no-compile", source, cwd=folder)
    shown = call(programs / "csmt", "demo", "--out", "models", cwd=folder)
    translation = call(programs / "csmt-decode", "models/tr-en", cwd=folder, text="Su istiyorum.\n")
    if "water" not in translation or "Arabic" not in shown:
        sys.exit(f"the {way} translates wrongly:\n{shown}{translation}")
    return call(programs / "python", "--version", cwd=folder).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ways", nargs="*", metavar="WAY", help=f"any of {', '.join(WAYS)} (default: all)")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    arguments = parser.parse_args()
    if set(arguments.ways) - set(WAYS):
        parser.error(f"a way is one of {', '.join(WAYS)}")
    with tempfile.TemporaryDirectory() as scratch:
        sdist = make_sdist(Path(scratch))
        for way in arguments.ways or WAYS:
            print(f"{way}: runs the demo on {check(way, arguments.python, sdist, Path(scratch, way))}", flush=True)


if __name__ == "__main__":
    main()
