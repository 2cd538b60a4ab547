"""Word links: a `Ragged` with a row per sentence pair, of sorted (source position, target position) values."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from csmt.arrays import Array, Ragged, pack, rank
from csmt.errors import CsmtError
from csmt.text.reading import Text, TextInput, read_text

_LINK = r"[0-9]{1,9}-[0-9]{1,9}"
_LINE = re.compile(rf"\s*+(?:{_LINK}(?:\s++|$))*+")
_BLOCK_LINES = 20_000


def read_links(source: TextInput, source_lengths: Array, target_lengths: Array) -> Ragged:
    """Lines like `0-0 1-2`, checked against the lengths of the sentences that they link."""
    return parse_links(read_text(source, "<links>"), [source_lengths, target_lengths])


def parse_links(text: Text, lengths: Sequence[Array], base: int = 0) -> Ragged:
    """`lengths` has those of the source and target sentences. The text's positions count from `base`."""
    n_lines, n_pairs = len(text.lines), len(lengths[0])
    if n_lines != n_pairs:
        raise CsmtError(f"{text.name}:{min(n_lines, n_pairs) + 1}: {n_lines} lines of links for {n_pairs} pairs")
    for number, line in enumerate(text.lines, 1):
        if not _LINE.fullmatch(line):
            fault = next(word for word in line.split() if not re.fullmatch(_LINK, word))
            raise CsmtError(f"{text.name}:{number}: expected a link such as 0-1, found {fault[:40]!r}")
    blocks = (" ".join(text.lines[start : start + _BLOCK_LINES]) for start in range(0, n_lines + 1, _BLOCK_LINES))
    positions = np.concatenate([np.array(block.replace("-", " ").split(), np.int32) for block in blocks])
    links = Ragged.from_lengths(positions.reshape(-1, 2) - base, [line.count("-") for line in text.lines])
    rows = links.row_ids()
    limits = np.stack(lengths, axis=1).take(rows, axis=0)
    for at in np.flatnonzero((links.values < 0) | (links.values >= limits))[:1] // 2:
        (i, j), (n_source, n_target) = links.values[at] + base, limits[at]
        raise CsmtError(
            f"{text.name}:{rows[at] + 1}: link {i}-{j} is outside a pair of {n_source} and {n_target} tokens "
            f"(read as source-target, counting from {base})"
        )
    return unite(links)[0]


def format_links(links: Ragged, probabilities: Array | None = None) -> Iterator[str]:
    """A line for each pair, like `0-0 1-2`, or with probabilities `0-0:0.998 1-2:0.731`."""
    for start in range(0, len(links), _BLOCK_LINES):
        block = links.slice(start, start + _BLOCK_LINES)
        width = int(block.values.max(initial=0)) + 1
        distinct, ids = rank(pack(block.values[:, 0], block.values[:, 1], width))
        words = np.array([f"{key // width}-{key % width}" for key in distinct.tolist()], object)[ids].tolist()
        if probabilities is not None:
            chances = probabilities[links.offsets[start] :][: len(words)].tolist()
            words = [f"{word}:{chance:.3f}" for word, chance in zip(words, chances, strict=True)]
        yield from map(" ".join, block.split(words))


def unite(*alignments: Ragged) -> tuple[Ragged, Array]:
    """The sorted union of alignments of the same pairs, and for each of its links, which of them hold it."""
    width = max(int(links.values.max(initial=0)) for links in alignments) + 1
    keys = [pack(pack(links.row_ids(), links.values[:, 0], width), links.values[:, 1], width) for links in alignments]
    distinct, ids = rank(np.concatenate(keys))
    votes = np.zeros((len(distinct), len(alignments)), bool)
    votes[ids, np.repeat(np.arange(len(keys)), list(map(len, keys)))] = True
    positions = np.stack([distinct // width % width, distinct % width], axis=1).astype(np.int32)
    return Ragged.from_lengths(positions, np.bincount(distinct // width**2, minlength=len(alignments[0]))), votes


def select(links: Ragged, is_kept: Array) -> Ragged:
    kept = np.flatnonzero(is_kept)
    return Ragged(links.values.take(kept, axis=0), np.searchsorted(kept, links.offsets))
