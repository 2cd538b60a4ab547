"""What a search translates: for each sentence, a lattice of source words. Plain text is a lattice with one path."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array

MAX_NODES = 100_000

NOT_OWN = -1


def arc_type(n_features: int) -> np.dtype[np.void]:
    """An arc spells a source word, or has a translation of its `own`. `token` is the source token it belongs to."""
    return np.dtype(
        [(name, "i4") for name in ("start", "end", "word", "own", "token")] + [("features", "f4", (n_features,))]
    )


@dataclass(frozen=True)
class Lattices:
    """A batch. Nodes are numbered through it, in topological order, and arcs are in order of their start."""

    arcs: Array
    node_offsets: Array  # each sentence's first node; its last is the one before the next sentence's first
    own_translations: list[tuple[str, ...]]  # target tokens, indexed by `own`
    tokens: list[str]  # as written
    token_offsets: Array
    arc_widths: Array | None = None  # how many words each arc counts as in jumps, if not always one

    def __len__(self) -> int:
        return len(self.node_offsets) - 1


class TooLong(Exception):
    """A sentence of a batch is past a limit. Whoever knows the file and line reports it."""

    def __init__(self, sentence: int, cause: str) -> None:
        super().__init__(sentence, cause)
        self.sentence, self.cause = sentence, cause
