"""Moses' settings as written: each is a section of moses.ini or, equally, a flag of the command line."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path

from csmt.errors import CsmtError
from csmt.text.reading import FilePath, name_of, numbered_lines

_SHORT_NAMES = {
    "b": "beam-threshold",
    "cbd": "cube-pruning-diversity",
    "cbls": "cube-pruning-lazy-scoring",
    "cbp": "cube-pruning-pop-limit",
    "dl": "distortion-limit",
    "du": "drop-unknown",
    "f": "config",
    "i": "input-file",
    "mbr": "minimum-bayes-risk",
    "s": "stack",
    "t": "report-segmentation",
    "th": "threads",
    "ttl": "ttable-limit",
    "v": "verbose",
    "xi": "xml-input",
    "d": "weight-d",
    "I": "weight-i",
    "lm": "weight-l",
    "tm": "weight-t",
    "u": "weight-u",
    "w": "weight-w",
}
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)")
_YES, _NO = ("", "1", "true", "yes", "y"), ("0", "false", "no", "n")


@dataclass(frozen=True)
class Line:
    place: str  # for messages: a file and line, or a flag
    text: str

    def error(self, cause: str) -> CsmtError:
        return CsmtError(f"{self.place}: {cause}")

    def integer(self, text: str, low: int, high: int = 2**31 - 1) -> int:
        if not (re.fullmatch(r"[+-]?[0-9]{1,10}", text) and low <= int(text) <= high):
            raise self.error(f"expected a whole number from {low} to {high}, found {text[:40]!r}")
        return int(text)

    def number(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not abs(value) < 1e9:
            raise self.error(f"expected a number below 1e9, found {text[:40]!r}")
        return value


@dataclass
class Section:
    heading: Line
    lines: list[Line] = field(default_factory=list)


class Settings:
    """Readers take the sections that they know. `finish` then refuses what was left, so nothing is ignored."""

    def __init__(self, ini: FilePath, flags: dict[str, Section] | None = None) -> None:
        self.name, self._folder = name_of(ini), Path(ini).parent
        self._sections = _read_ini(ini) | (flags or {})
        self._refusals: list[str] = []
        self._ways_out: list[str] = []

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def take(self, name: str) -> list[Line]:
        return self._sections.pop(name).lines if name in self else []

    def value(self, name: str) -> Line | None:
        """All that a section holds, as one line."""
        if name not in self:
            return None
        section = self._sections.pop(name)
        return Line([*section.lines, section.heading][0].place, " ".join(line.text for line in section.lines))

    def integer(self, name: str, default: int, low: int, high: int = 2**31 - 1) -> int:
        line = self.value(name)
        return line.integer(line.text, low, high) if line else default

    def switch(self, name: str) -> bool:
        line = self.value(name)
        if line and line.text.lower() not in _YES + _NO:
            raise line.error(f"{name} takes true, false or no value, not {line.text[:40]!r}")
        return bool(line and line.text.lower() in _YES)

    def choice(self, name: str, supported: Sequence[str], way_out: str = "") -> str:
        """The first of `supported` is the default."""
        line = self.value(name)
        if line and line.text in supported:
            return line.text
        if line:
            self.refuse(line, f"{name} {line.text[:40]}".strip(), way_out)
        return supported[0]

    def locate(self, line: Line, path: str) -> Path:
        """Moses looks in the working folder, and for a .gz too. Failing that, we look beside the ini file."""
        for candidate in (path, f"{path}.gz"):
            for file in (Path(candidate), self._folder / candidate):
                if isfile(file):  # unlike Path.is_file, it takes a name that is too long
                    return file.absolute()
        raise line.error(f"{path}: no such file")

    def refuse(self, line: Line, what: str, way_out: str = "") -> None:
        where = line.place.removeprefix(f"{self.name}:")
        self._refusals.append(f"{what} (line {where})" if where.isdigit() else what)
        self._ways_out += [way_out] * bool(way_out and way_out not in self._ways_out)

    def finish(self) -> None:
        for section in self._sections.values():
            self.refuse(section.heading, section.heading.text[:60])
        if self._refusals:
            raise CsmtError(". ".join([f"{self.name}: not supported: {'; '.join(self._refusals)}", *self._ways_out]))


def read_flags(argv: Sequence[str]) -> dict[str, Section]:
    """A flag takes all that follows, up to the next flag."""
    sections: dict[str, Section] = {}
    section = None
    for argument in argv:
        if flag := _FLAG.fullmatch(argument):
            section = sections[_SHORT_NAMES.get(flag[1], flag[1])] = Section(Line(argument, argument))
        elif section is None:
            raise CsmtError(f"expected one of Moses' flags, found {argument!r}; give either a model folder or -f")
        else:
            section.lines.append(Line(section.heading.place, argument))
    return sections


def _read_ini(path: FilePath) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    section = None
    for number, text in numbered_lines(path):
        line = Line(f"{name_of(path)}:{number}", text.partition("#")[0].strip())
        if line.text.startswith("[") and "]" in line.text:
            name = line.text[1:].partition("]")[0]
            section = sections.setdefault(_SHORT_NAMES.get(name, name), Section(line))
        elif line.text and section is None:
            raise line.error(f"not a moses.ini file (expected a [section], found {line.text[:40]!r})")
        elif line.text and section:
            section.lines.append(line)
    return sections
