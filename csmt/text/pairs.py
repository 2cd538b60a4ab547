"""Files that hold both languages: TSV, CSV and TMX."""

import re
import unicodedata
from collections.abc import Iterator

from csmt.errors import CsmtError
from csmt.text.delimited import HEAD_ROWS, Row, read_rows
from csmt.text.language import Language
from csmt.text.language_names import CODES
from csmt.text.reading import FilePath, name_of, plain_suffix
from csmt.text.tmx import read_tmx

_WORKBOOKS = {".xlsx", ".xls", ".ods", ".numbers"}
_ROLES = dict.fromkeys(["source", "src", "original", "kaynak"], "source")
_ROLES |= dict.fromkeys(["target", "tgt", "trg", "translation", "hedef", "çeviri"], "target")
_FILLERS = re.compile("(text|sentence|segment|phrase|term|word)s?|lang(uage)?")
_REGION = re.compile(r"\b([a-z]{2,3})(?:[-_](?:[a-z]{2}|\d{3}|latn|cyrl|arab|han[st]))+\b")


def read_pairs(path: FilePath, source_lang: Language, target_lang: Language) -> list[tuple[str, str]]:
    """Each (source, target), with single spaces for all white space. One side of a pair may be empty.

    A table's header row says which columns to take. Without one, it must have two: source, then target.
    """
    name, suffix = name_of(path), plain_suffix(path)
    if suffix in _WORKBOOKS:
        raise CsmtError(f"{name}: a workbook; save the sheet as CSV UTF-8")
    if suffix in (".tmx", ".xml"):
        found = read_tmx(path, source_lang.code, target_lang.code)
    else:
        header = _Header(name, source_lang.code, target_lang.code)
        found = list(_table_pairs(name, read_rows(path, header.matches), header))
    pairs = [(" ".join(source.split()), " ".join(target.split())) for source, target in found]
    if not any(map(all, pairs)):
        raise CsmtError(f"{name}:1: no sentences")
    return pairs


class _Header:
    """Recognises the row that names the two columns, by language or as source and target."""

    def __init__(self, name: str, source: str, target: str) -> None:
        self._name = name
        self._codes = source, target
        self.advice = f"name the columns {source} and {target} in a header row"

    def matches(self, cells: list[str]) -> bool:
        return all(self._candidates(cells))

    def columns(self, row: Row) -> tuple[int, int]:
        sources, targets = self._candidates(row.cells)
        if len(sources) > 1 or len(targets) > 1:
            rivals = " and ".join(repr(row.cells[i]) for i in (sources if len(sources) > 1 else targets))
            raise CsmtError(f"{self._name}:{row.line}: the columns {rivals} name the same side; rename all but one")
        return sources[0], targets[0]

    def refuse_near_miss(self, row: Row) -> None:
        """A header for other languages, or one that is half understood, must not pass for a pair."""
        labels = [self._label(cell) for cell in row.cells if cell.strip()]
        names = [language or role for language, role in labels]
        is_ours = any(name in (*self._codes, "source", "target") for name in names)
        if len(set(names)) > 1 and (is_ours or all(names)):
            found = ", ".join(cell.strip()[:30] for cell in row.cells[:6] if cell.strip())
            raise CsmtError(f"{self._name}:{row.line}: cannot tell the columns from {found!r}; {self.advice}")

    def _candidates(self, cells: list[str]) -> list[list[int]]:
        labels = list(map(self._label, cells))
        source, target = sides = [[i for i, label in enumerate(labels) if label[0] == code] for code in self._codes]
        if source != target and all(sides):
            return sides
        by_role = [
            [i for i, (language, role) in enumerate(labels) if role == side and language in ("", code)]
            for side, code in zip(("source", "target"), self._codes, strict=True)
        ]
        if source == target:  # one language on both sides, as in spelling normalisation
            return [source[:1], source[1:]] if len(source) > 1 and not all(by_role) else by_role
        return [named or role for named, role in zip(sides, by_role, strict=True)]

    def _label(self, cell: str) -> tuple[str, str]:
        """The language and the role in a title such as `Source text (tr-TR)`. Any other word makes both empty."""
        title = unicodedata.normalize("NFC", cell[:80].lower().replace("i\u0307", "i"))
        title = _REGION.sub(lambda found: found[0] if found[1] in _ROLES else found[1], title)
        language = role = ""
        for part in title.split("(", 1):
            if language:  # English (United States)
                break
            for word in re.findall(r"[^\W_]+|[.!?]", part):
                code = word if word in self._codes else CODES.get(word)
                if word in _ROLES and not role:
                    role = _ROLES[word]
                elif code and not language:
                    language = code
                elif not _FILLERS.fullmatch(word):
                    return "", ""
        return language, role


def _table_pairs(name: str, rows: list[Row], header: _Header) -> Iterator[tuple[str, str]]:
    if not rows:
        return
    titles = next((row for row in rows[:HEAD_ROWS] if header.matches(row.cells)), None)
    if titles:
        source, target = header.columns(titles)
        width = _width(titles)
        for row in rows[: rows.index(titles)]:
            if len(row.cells) > max(source, target) and row.cells[source].strip() and row.cells[target].strip():
                cause = f"reads as a header, but line {row.line} looks like a pair; put a header in the first row"
                raise CsmtError(f"{name}:{titles.line}: {cause}")
        rows = [row for row in rows if row.line > titles.line and row.cells != titles.cells]
    else:
        header.refuse_near_miss(rows[0])
        # A sheet's table need not start in its first column.
        source = min(next(i for i, cell in enumerate(row.cells) if cell.strip()) for row in rows)
        target, width = source + 1, source + 2
    for row in rows:
        if len(row.cells) <= max(source, target) or (len(row.cells) > width and _width(row) > width):
            found = _width(row)
            advice = header.advice if row is rows[0] and not titles else "look for a stray or missing separator"
            raise CsmtError(f"{name}:{row.line}: expected {width} cells, found {found}; {advice}")
        yield row.cells[source], row.cells[target]


def _width(row: Row) -> int:
    return max(i for i, cell in enumerate(row.cells, 1) if cell.strip())
