"""Alignment error rate (Och and Ney 2003)."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from csmt.alignment.links import parse_links, unite
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.text.reading import Text, TextInput, read_text

_POSSIBLE = re.compile(r"(?<!\S)([0-9]+)[p?]([0-9]+)(?!\S)")


class Gold(NamedTuple):
    sure: Ragged
    possible: Ragged  # includes the sure links


class AlignmentScore(NamedTuple):
    """Percentages. Precision is against the possible links, and recall against the sure ones."""

    aer: float
    precision: float
    recall: float


def read_gold(source: TextInput, lengths: Sequence[Array], base: int = 0) -> Gold:
    """Links for the first pairs of a corpus with these lengths: `0-1` is sure, and `0p1` or `0?1` possible."""
    text = read_text(source, "<gold>")
    lengths = [side[: len(text.lines)] for side in lengths]
    possible, sure = (
        parse_links(Text(text.name, [_POSSIBLE.sub(kept, line) for line in text.lines]), lengths, base)
        for kept in (r"\1-\2", "")
    )
    if not len(sure.values):
        raise CsmtError(f"{text.name}:1: no sure links")
    return Gold(sure, possible)


def score_links(links: Ragged, gold: Gold) -> AlignmentScore:
    found, sure, possible = unite(links.slice(0, len(gold.sure)), *gold)[1].T
    n_found, n_sure = int(found.sum()), int(sure.sum())
    n_allowed, n_recalled = int((found & possible).sum()), int((found & sure).sum())
    aer = 1 - (n_allowed + n_recalled) / (n_found + n_sure)
    return AlignmentScore(100 * aer, 100 * n_allowed / max(n_found, 1), 100 * n_recalled / n_sure)
