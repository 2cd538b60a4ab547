"""Choosing links from their posteriors."""

from collections.abc import Sequence

import numpy as np

from csmt.alignment.links import select
from csmt.alignment.model import Model, batches
from csmt.alignment.symmetrization import HEURISTICS, apply_heuristic, require_known
from csmt.alignment.units import Sentences
from csmt.arrays import Array, Ragged
from csmt.parallel import map_in_order, map_shards

SYMMETRIZATIONS = ("posterior", *HEURISTICS)
DEFAULT_SYMMETRIZATION = "posterior"
THRESHOLD = 0.5  # above a half, a direction can give each word only one link


def decode(model: Model, sides: Sequence[Sentences], symmetrization: str, threads: int) -> tuple[Ragged, Array]:
    """The links of each pair, and each link's probability: the mean of the two directions'."""
    require_known(symmetrization, SYMMETRIZATIONS)

    def decode_batch(batch: Sequence[Sentences]) -> tuple[Ragged, Array]:
        found = model.posteriors(batch, THRESHOLD)
        means = found.means()
        if symmetrization == "posterior":
            is_kept = means >= THRESHOLD
        else:
            is_kept = apply_heuristic(found.links, found.probabilities > THRESHOLD, symmetrization)
        return select(found.links, is_kept), means[is_kept]

    links, probabilities = zip(*map_shards(decode_batch, batches(sides), threads), strict=True)
    return Ragged.concatenate(links), np.concatenate(probabilities)


def posterior_matrices(model: Model, sides: Sequence[Sentences], threads: int) -> list[Array]:
    def matrices(batch: Sequence[Sentences]) -> list[Array]:
        found = model.posteriors(batch, 0)
        cells = found.links.with_values(found.means())
        shapes = zip(*(side.corpus.lengths.tolist() for side in batch), strict=True)
        return [cells[row].reshape(shape) for row, shape in enumerate(shapes)]

    return [matrix for batch in map_in_order(matrices, batches(sides), threads) for matrix in batch]
