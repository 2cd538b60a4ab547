"""The lines of Moses' text tables, in arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from csmt.arrays import Array, Ragged, narrow
from csmt.errors import CsmtError
from csmt.ext.moses_table import Lexicon, TableParser
from csmt.text.reading import read_blocks

_CHUNK_CHARACTERS = 1 << 24


@dataclass(frozen=True)
class Entries:
    keys: Array  # a hash of the two phrases, to find the pair in another table
    scores: Array  # natural logs
    sources: Ragged
    targets: Ragged
    links: Array  # for each target word, a bit for each source position that it is linked to

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Array) -> "Entries":
        links = self.targets.with_values(self.links).take(rows).values
        return Entries(self.keys[rows], self.scores[rows], self.sources.take(rows), self.targets.take(rows), links)

    def arrays(self) -> list[Array]:
        sides = [narrow(part) for side in (self.sources, self.targets) for part in (side.values, side.lengths)]
        return [self.keys, self.scores, *sides, narrow(self.links)]

    @classmethod
    def from_arrays(cls, arrays: Sequence[Array]) -> "Entries":
        keys, scores, sources, source_lengths, targets, target_lengths, links = arrays
        sides = Ragged.from_lengths(sources, source_lengths), Ragged.from_lengths(targets, target_lengths)
        return cls(keys, scores, *sides, links)


def read_entries(path: Path, n_scores: int, *lexicons: Lexicon) -> Iterator[Entries]:
    """A table in chunks. Words are read only if given lexicons, one for each side."""
    parser = TableParser(n_scores, *lexicons)
    for first_line, text in _chunks(path):
        try:
            parsed = parser.parse(text)
        except ValueError as error:
            raise CsmtError(f"{path}:{first_line + parser.n_lines_read}: {error}") from None
        parsed["links"] = narrow(parsed["links"])
        yield Entries.from_arrays(list(parsed.values()))


def _chunks(path: Path) -> Iterator[tuple[int, bytes]]:
    blocks: list[bytes] = []
    first_line = size = 0
    for line, block in read_blocks(path):
        if not blocks:
            first_line, size = line, 0
        blocks.append(block.encode())
        size += len(block)
        if size >= _CHUNK_CHARACTERS:
            yield first_line, b"\n".join(blocks)
            blocks = []
    if blocks:
        yield first_line, b"\n".join(blocks)
