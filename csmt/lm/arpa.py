"""ARPA files. A word spelt like a marker, such as a literal <s>, is written with one more backslash before it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import BinaryIO, NoReturn

import numpy as np

from csmt.arrays import Array, offsets_of
from csmt.errors import CsmtError
from csmt.ext.arpa import EntryParser, print_entries
from csmt.lm.linking import Entries, link
from csmt.lm.ngrams import LN_10, MAX_ORDER, Ngrams
from csmt.parallel import map_in_order
from csmt.text.reading import FilePath, name_of, read_blocks
from csmt.text.vocabulary import N_RESERVED, UNKNOWN, Vocabulary

MARKERS = ["<unk>", "<s>", "</s>"]  # in the order of the reserved ids

_LIKE_MARKER = re.compile(r"\\*(<s>|</s>|<unk>)")
_HEADING = re.compile(r"\n[ \t]*(\\.*)")
_COUNT_LINE = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_LOG10_OF_ZERO = -100
_BLOCK_LINES = 1 << 16


def escape(word: str) -> str:
    return "\\" + word if _LIKE_MARKER.fullmatch(word) else word


def _unescape(word: str) -> str:
    return word[1:] if _LIKE_MARKER.fullmatch(word) else word


def write_arpa(ngrams: Ngrams, spellings: Sequence[str], stream: BinaryIO, threads: int = 1) -> None:
    """`spellings` is indexed by word id. Those of the reserved ids are ignored."""
    encoded = [word.encode() for word in [*MARKERS, *map(escape, spellings[N_RESERVED:])]]
    if len(encoded) <= ngrams.levels[0].words[-1]:
        raise ValueError("the model has words without a spelling")
    letters, offsets = np.frombuffer(b"".join(encoded), np.uint8), offsets_of(list(map(len, encoded)))

    def print_block(length: int, start: int) -> Array:
        level = ngrams.levels[length - 1]
        at = np.arange(start, min(start + _BLOCK_LINES, len(level)))
        log_probs = level.log_probs[at].astype(float) / LN_10
        backoffs = level.backoffs[at].astype(float) / LN_10 if length < ngrams.order else None
        return print_entries(ngrams.word_rows(length, at), log_probs, backoffs, letters, offsets)

    counts = "".join(f"ngram {length}={len(level)}\n" for length, level in enumerate(ngrams.levels, 1))
    stream.write(f"\\data\\\n{counts}".encode())
    for length, level in enumerate(ngrams.levels, 1):
        stream.write(f"\n\\{length}-grams:\n".encode())
        for text in map_in_order(partial(print_block, length), range(0, len(level), _BLOCK_LINES), threads):
            stream.write(text.data)
    stream.write(b"\n\\end\\\n")


def read_arpa(path: FilePath, vocabulary: Vocabulary) -> Ngrams:
    """Read a model, adding its words to the vocabulary."""
    reader = _Reader(path)
    sections = reader.read_sections()
    ids = _word_ids(reader.parser.spellings, vocabulary)
    for section in sections:
        section.words[:] = ids[section.words]
    if UNKNOWN not in ids:
        unknown = Entries(np.full((1, 1), UNKNOWN, np.int32), _natural(np.array([-np.inf])), np.zeros(1, np.float32))
        sections[0] = _concatenate([sections[0], unknown])
    return link(sections)


def _word_ids(spellings: list[str], vocabulary: Vocabulary) -> Array:
    reserved = {marker: word for word, marker in enumerate(MARKERS)}
    if "<unk>" not in spellings:
        reserved["<UNK>"] = UNKNOWN
    ids = np.array([reserved.get(spelling, -1) for spelling in spellings], np.int32)
    ids[ids < 0] = vocabulary.add(_unescape(spelling) for spelling in spellings if spelling not in reserved)
    return ids


def _natural(log10s: Array) -> Array:
    return (np.maximum(log10s, _LOG10_OF_ZERO) * LN_10).astype(np.float32)


def _concatenate(parts: list[Entries]) -> Entries:
    return Entries(*map(np.concatenate, zip(*((p.words, p.log_probs, p.backoffs) for p in parts), strict=True)))


class _Reader:
    """Sees a file as headings, which start with a backslash, and the runs of lines between them."""

    def __init__(self, path: FilePath) -> None:
        self.parser = EntryParser()
        self._path = path
        self._pieces = self._split()
        self._heading = ""  # the one that ended the last run, or "" at the end of the file
        self._line = 1

    def read_sections(self) -> list[Entries]:
        while self._heading != "\\data\\":
            for _ in self._runs():  # toolkits put comments here
                pass
            if not self._heading:
                self._fail("not an ARPA file (it has no \\data\\ line)", 1)
        sections = [self._read_entries(length, count) for length, count in enumerate(self._read_counts(), 1)]
        self._expect("\\end\\")
        return sections

    def _read_counts(self) -> list[int]:
        counts: list[int] = []
        for run in self._runs():
            for number, line in enumerate(map(str.strip, run.split("\n")), self._line):
                if not line:
                    continue
                if not (found := _COUNT_LINE.fullmatch(line)) or int(found[1]) != len(counts) + 1:
                    self._fail(f"expected 'ngram {len(counts) + 1}=COUNT', found {line[:40]!r}", number)
                if len(counts) == MAX_ORDER:
                    self._fail(f"the order is above the limit of {MAX_ORDER}", number)
                counts.append(int(found[2]))
        if not counts:
            self._fail("expected 'ngram 1=COUNT'")
        return counts

    def _read_entries(self, length: int, count: int) -> Entries:
        self._expect(f"\\{length}-grams:")
        parts = [self._parse("", length), *(self._parse(run, length, count) for run in self._runs())]
        entries = _concatenate(parts)
        if (found := len(entries.words)) != count:
            amount = "fewer" if found < count else "more"
            self._fail(f"{amount} entries than the header promises ({found} {length}-grams, not {count})")
        for marker in MARKERS[1:]:
            if length == 1 and marker not in self.parser.spellings:
                self._fail(f"the unigrams lack {marker}")
        return entries

    def _parse(self, run: str, length: int, count: int = 0) -> Entries:
        try:
            words, log_probs, backoffs = self.parser.parse(run.encode(), length)
        except ValueError as error:
            line = self._line + self.parser.n_lines_read
            if self.parser.n_lines_read == run.count("\n") and next(self._pieces, None) is None:
                self._fail(f"fewer entries than the header promises (cut off within the {count} {length}-grams)", line)
            self._fail(str(error), line)
        return Entries(words, _natural(np.minimum(log_probs, 0)), _natural(backoffs))

    def _expect(self, heading: str) -> None:
        if self._heading != heading:
            self._fail(f"expected {heading}, found {self._heading[:40] or 'the end of the file'}")

    def _fail(self, cause: str, line: int | None = None) -> NoReturn:
        raise CsmtError(f"{name_of(self._path)}:{line or self._line}: {cause}") from None

    def _runs(self) -> Iterator[str]:
        """Yield text up to the next heading."""
        self._heading = ""
        for piece in self._pieces:
            if piece.startswith("\\"):
                self._heading = piece.strip()
                return
            yield piece

    def _split(self) -> Iterator[str]:
        for _, block in read_blocks(self._path):
            for piece in _HEADING.split("\n" + block):
                if piece:
                    piece = piece.removeprefix("\n")
                    yield piece
                    self._line += piece.count("\n") + 1
        self._line = max(self._line - 1, 1)
