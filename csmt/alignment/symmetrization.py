"""Making one alignment out of those of the two directions."""

from collections.abc import Sequence

import numpy as np

from csmt.alignment.links import select, unite
from csmt.arrays import Array, Ragged, pack, sort_keys
from csmt.errors import CsmtError
from csmt.ext.symmetrize import grow

# How many neighbours a link grows to, and how many of its words must be unlinked for the final step to add it.
_GROWING = {
    "grow": (4, 3),
    "grow-diag": (8, 3),
    "grow-diag-final": (8, 1),
    "grow-diag-final-and": (8, 2),
}
DEFAULT_HEURISTIC = "grow-diag-final-and"
HEURISTICS = ("forward", "reverse", "intersection", "union", *_GROWING)


def symmetrize(forward: Ragged, reverse: Ragged, heuristic: str = DEFAULT_HEURISTIC) -> Ragged:
    """Both hold (source, target) links. `forward` is the one that gives each target word at most one."""
    require_known(heuristic, HEURISTICS)
    links, votes = unite(forward, reverse)
    return select(links, apply_heuristic(links, votes, heuristic))


def require_known(symmetrization: str, choices: Sequence[str]) -> None:
    if symmetrization not in choices:
        raise CsmtError(f"--symmetrization must be one of {', '.join(choices)}, not {symmetrization!r}")


def apply_heuristic(links: Ragged, votes: Array, heuristic: str) -> Array:
    """Which links to keep, given whether the forward and the reverse alignment hold each."""
    forward, reverse = votes.T
    match heuristic:
        case "forward":
            return forward
        case "reverse":
            return reverse
        case "intersection":
            return forward & reverse
        case "union":
            return forward | reverse
    targets = links.values[:, 1]
    _, order = sort_keys(pack(links.row_ids(), targets, int(targets.max(initial=0)) + 1))
    positions, votes = links.values.take(order, axis=0), votes.take(order, axis=0).view(np.uint8)
    is_kept = np.empty(len(order), bool)
    is_kept[order] = grow(positions, links.offsets, votes, *_GROWING[heuristic])
    return is_kept
