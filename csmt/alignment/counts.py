"""Expected counts of linked pairs: the E-step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csmt.alignment.model import Model, batches
from csmt.alignment.units import Sentences
from csmt.arrays import Array, group, pack
from csmt.parallel import map_shards

_MIN_MERGE = 2_000_000


@dataclass(frozen=True)
class PairCounts:
    sources: Array
    targets: Array
    counts: Array

    def summed(self) -> "PairCounts":
        """Each pair once, in order."""
        width = int(self.targets.max(initial=0)) + 1
        keys, positions = group(pack(self.sources, self.targets, width))
        counts = np.add.reduceat(self.counts.take(positions.values), positions.offsets[:-1], dtype=np.float64)
        sources, targets = np.divmod(keys, width)
        return PairCounts(sources.astype(np.int32), targets.astype(np.int32), counts.astype(np.float32))

    @classmethod
    def merge(cls, parts: Sequence["PairCounts"]) -> "PairCounts":
        return cls(*map(np.concatenate, zip(*((p.sources, p.targets, p.counts) for p in parts), strict=True))).summed()

    def __len__(self) -> int:
        return len(self.counts)


def expect(model: Model, sides: Sequence[Sentences], floor: float, threads: int) -> tuple[PairCounts, list[Array]]:
    """Counts of word pairs, shared by both directions, and of each direction's jumps.

    A link counts by the product of its two posteriors, so only what both directions believe is learnt (Liang, Taskar
    and Klein 2006). Links below `floor` are left out. That keeps the lexicons small, and back-off lets them return.
    """

    def count_batch(batch: Sequence[Sentences]) -> tuple[PairCounts, list[Array]]:
        found = model.posteriors(batch, floor, counts_jumps=True)
        agreed = found.probabilities[:, 0] * found.probabilities[:, 1]
        kept = np.flatnonzero(agreed > floor**2 / 2)
        rows, positions = found.links.row_ids().take(kept), found.links.values.take(kept, axis=0)
        sources, targets = (
            side.corpus.values.take(side.corpus.offsets.take(rows) + at)
            for side, at in zip(batch, positions.T, strict=True)
        )
        # Model 1 is so unsure that products would drown in the smoothing.
        counts = np.sqrt(agreed.take(kept)) if model.habits[0].jumps is None else agreed.take(kept)
        return PairCounts(sources, targets, counts).summed(), found.jump_counts

    parts: list[PairCounts] = []
    jump_counts = [np.zeros(1), np.zeros(1)]
    for pairs, jumps in map_shards(count_batch, batches(sides), threads):
        parts.append(pairs)
        jump_counts = list(map(np.add, jump_counts, jumps))
        if sum(map(len, parts[1:])) > max(len(parts[0]), _MIN_MERGE):
            parts = [PairCounts.merge(parts)]
    return PairCounts.merge(parts), jump_counts
