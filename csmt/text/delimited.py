"""The rows of a TSV or CSV file, whichever separator and quoting it was saved with."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from csmt.errors import CsmtError
from csmt.text.reading import FilePath, Text, plain_suffix, read_text

HEAD_ROWS = 10  # a header is looked for among this many

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 1000
_SEPARATOR_HINT = re.compile(r'"?sep=([^"])"?[,;\t]*')
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'
_STRICT_CELL = rf'(?:{_QUOTED_CELL}|[^"\t\n]*+)'
_STRICT_TSV = re.compile(rf"{_STRICT_CELL}(?:[\t\n]{_STRICT_CELL})*+")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: FilePath, is_header: Callable[[list[str]], bool]) -> list[Row]:
    """The rows that hold anything but white space or a # comment."""
    text = read_text(path)
    lines = text.lines
    if len(lines) == 1 and "\r" in lines[0].strip():
        raise CsmtError(f"{text.name}:1: rows end in a carriage return alone; save the file as CSV UTF-8")
    lines[:] = (line.rstrip("\r").replace("\r", " ") for line in lines)
    if lines and (hint := _SEPARATOR_HINT.fullmatch(lines[0])):
        lines[0] = ""
        return list(_rows(text, hint[1]))
    sample = Text(text.name, lines[:_SAMPLE_LINES])
    if plain_suffix(path) == ".tsv" and any("\t" in line for line in sample.lines):
        return list(_rows(text, "\t"))
    return list(_rows(text, _find_separator(sample, is_header)))


def _find_separator(sample: Text, is_header: Callable[[list[str]], bool]) -> str:
    """The one that shows a header, or else the one that gives the most rows an equal number of cells."""
    merits = {}
    for separator in _SEPARATORS:
        rows: list[Row] = []
        with suppress(CsmtError):  # a wrong separator breaks the quoting, and so may the sample's end
            rows.extend(_rows(sample, separator))
        if any(is_header(row.cells) for row in islice(rows, HEAD_ROWS)):
            return separator
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        merits[separator] = max(((n_rows, width == 2) for width, n_rows in widths.items()), default=(0, False))
    best, second = sorted(merits, key=merits.__getitem__, reverse=True)[:2]
    if best != "\t" and merits[best][0] and merits[best] == merits[second]:
        raise CsmtError(f"{sample.name}:1: either {best!r} or {second!r} could part the cells; add a header row")
    return best


def _rows(text: Text, separator: str) -> Iterator[Row]:
    if separator == "\t" and not _has_quoting(text.lines):
        rows: Iterator[Row] = (Row(number, line.split("\t")) for number, line in enumerate(text.lines, 1))
    else:
        rows = _quoted_rows(text, separator)
    for row in rows:
        if any(map(str.strip, row.cells)) and not (len(row.cells) == 1 and row.cells[0].startswith("#")):
            yield row


def _has_quoting(lines: list[str]) -> bool:
    """Whether a spreadsheet put the quotation marks in this TSV. In one that a script wrote, they are text."""
    text = "\n".join(lines)
    if '"' not in text or not _STRICT_TSV.fullmatch(text):
        return False
    cells = [cell[1:-1] for cell in re.findall(_QUOTED_CELL, text)]
    if any('"' in cell for cell in cells):
        return True
    if any("\n" in cell or "\t" in cell for cell in cells):
        return len({line.count("\t") for line in lines if line}) > 1
    unquoted = re.sub(_QUOTED_CELL, "", text)
    is_all_text_quoted = not any(map(str.isalpha, unquoted))
    return is_all_text_quoted or ("," not in unquoted and all("," in cell for cell in cells))  # Excel quotes commas


def _quoted_rows(text: Text, separator: str) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in text.lines), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise CsmtError(f'{text.name}:{start}: bad quoting ({error}); write a " inside a quoted cell as ""') from None
