"""The tables of a TOML file, with errors that name the line and suggest the key that was meant."""

import difflib
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from csmt.errors import CsmtError
from csmt.text.reading import Text, read_text

_KINDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Section:
    file: Text
    items: dict[str, Any]
    line: int = 1  # where it starts

    @classmethod
    def read(cls, path: Path) -> "Section":
        file = read_text(path)
        try:
            return cls(file, tomllib.loads("\n".join(file.lines) + "\n"))
        except (ValueError, RecursionError) as error:
            found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
            cause, line = found.groups() if found else (error, len(file.lines))
            raise CsmtError(f"{file.name}:{line}: not TOML: {cause}") from None

    def fail(self, cause: object, key: str | None = None) -> NoReturn:
        raise CsmtError(f"{self.file.name}:{self._lines_of(key)[0] if key else self.line}: {cause}")

    def allow(self, known: Collection[str]) -> None:
        for key in self.items:
            if key not in known:
                self.fail(f"unknown key {key!r}{suggestion(key, known)}", key)

    def get(self, key: str, kind: type, default: Any = ...) -> Any:
        if key not in self.items:
            return self.fail(f"{key!r} is missing") if default is ... else default
        if type(self.items[key]) is not kind:
            self.fail(f"{key!r} must be {_KINDS[kind]}", key)
        return self.items[key]

    def number(self, key: str, default: int | None = None, most: int | None = None) -> Any:
        value = self.get(key, int, default)
        if value is not None and not 1 <= value <= (most or value):
            self.fail(f"{key!r} must be " + (f"from 1 to {most}" if most else "1 or more"), key)
        return value

    def strings(self, key: str, default: Any = ...) -> list[str]:
        """One string stands for a list of one."""
        values = [self.items[key]] if isinstance(self.items.get(key), str) else self.get(key, list, default)
        if key in self.items and not (values and all(isinstance(value, str) for value in values)):
            self.fail(f"{key!r} must be a string or a list of strings", key)
        return values

    def choice(self, key: str, value: str, known: Collection[str]) -> str:
        if value not in known:
            self.fail(f"{key!r} cannot be {value!r}{suggestion(value, known)}", key)
        return value

    def section(self, key: str, default: Any = ...) -> "Section":
        return self.inner(key, self.get(key, dict, default))

    def inner(self, key: str, items: dict[str, Any]) -> "Section":
        return Section(self.file, items, self._lines_of(key)[0])

    def sections(self, key: str) -> list["Section"]:
        """Those written as `[[key]]`."""
        tables = self.items.get(key, [])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            self.fail(f"write [[{key}]] above each {key}", key)
        lines = self._lines_of(key)
        return [Section(self.file, table, lines[min(at, len(lines) - 1)]) for at, table in enumerate(tables)]

    def _lines_of(self, key: str) -> list[int]:
        """tomllib keeps no positions, so these are the later lines that look like the key's."""
        pattern = re.compile(rf"""^[^#]*(?<![\w-])["']?{re.escape(key)}["']?\s*(=|\]|\.\w.*[]=])""")
        numbered = enumerate(self.file.lines[self.line - 1 :], self.line)
        return [number for number, line in numbered if pattern.match(line)] or [self.line]


def suggestion(word: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(word, known, 1)
    return f"; did you mean {near[0]!r}?" if near else f"; choose from {', '.join(known)}"
