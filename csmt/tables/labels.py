"""A label for each phrase pair: from the target's parse tree, or from clusters that need no parser."""

import numpy as np

from csmt.arrays import Array, Ragged, group
from csmt.tables.rule_occurrences import MAX_FRAME_LENGTH, SOURCE, TARGET, Occurrences

_NO_NODE = 255
_MAX_SAMPLE = 50_000
_MAX_PASSES = 20
_BLOCK = 100_000


def nearest_node_labels(occurrences: Occurrences, nodes: Ragged) -> Array:
    """The label of the node that takes the fewest words added or removed; adding wins a tie (Stein et al. 2010).

    `nodes` has rows of (start, end, label) for each sentence, with distinct spans.
    """
    target, reach = occurrences.corpus.target, MAX_FRAME_LENGTH
    starts, ends, names = nodes.values.T
    is_near = ends - starts < 2 * reach
    label_at = np.full((4 * reach, len(target.values) + 2 * reach), _NO_NODE, np.uint8)  # by length and start
    label_at[(ends - starts)[is_near], (starts + target.offsets[nodes.row_ids()])[is_near]] = names[is_near]

    starts, lengths = (occurrences.pairs[name][:, TARGET].astype(np.int32) for name in ("starts", "lengths"))
    labels = np.zeros(len(starts), np.uint8)
    waiting = np.flatnonzero(lengths)
    for distance in range(reach):
        moves = {(left, sign * (distance - abs(left))) for left in range(-distance, distance + 1) for sign in (1, -1)}
        waiting = waiting[lengths[waiting] > distance]  # so that the node overlaps the phrase
        for left, right in sorted(moves, key=lambda move: (-sum(move), move)):
            found = label_at[lengths[waiting] + left + right, starts[waiting] - left]
            labels[waiting] = np.where(found == _NO_NODE, 0, found)
            waiting = waiting[found == _NO_NODE]
    return labels


def cluster_labels(occurrences: Occurrences, classes: list[Array], n_clusters: int) -> Array:
    """Poor man's syntax (Vilar et al. 2010): k-means over the word classes of each pair, given those of each side."""
    pairs = occurrences.pairs
    rng = np.random.default_rng(0)
    sample = _describe(pairs[rng.permutation(len(pairs))[:_MAX_SAMPLE]], classes)
    centres = sample[:n_clusters]
    nearest = np.zeros(0, np.int64)
    for _ in range(_MAX_PASSES):
        before, nearest = nearest, _nearest(sample, centres)
        if np.array_equal(before, nearest):
            break
        members = group(nearest)[1]
        sums = members.with_values(sample[members.values]).sums()
        centres = np.round(sums / np.linalg.norm(sums, axis=1, keepdims=True) * 1024).astype(np.float32)
    blocks = (_describe(pairs[at : at + _BLOCK], classes) for at in range(0, len(pairs), _BLOCK))
    return np.concatenate([_nearest(block, centres) for block in blocks]).astype(np.uint8)


def _nearest(vectors: Array, centres: Array) -> Array:
    """Both hold small whole numbers, so the product is exact however the library sums it."""
    return np.argmax(vectors @ centres.T, axis=1)


def _describe(pairs: Array, classes: list[Array]) -> Array:
    """Counts of each side's classes, and of the first and last of the target, which say most of where it can stand."""
    n_classes = max(int(side.max()) for side in classes) + 1
    vectors = np.zeros((len(pairs), 4, n_classes), np.float32)
    for side in (SOURCE, TARGET):
        starts, lengths = pairs["starts"][:, side], pairs["lengths"][:, side]
        for at in range(MAX_FRAME_LENGTH):
            rows = np.flatnonzero(lengths > at)
            vectors[rows, side, classes[side][starts[rows] + at]] += 1
    rows = np.flatnonzero(lengths)
    vectors[rows, 2, classes[TARGET][starts[rows]]] = 3
    vectors[rows, 3, classes[TARGET][starts[rows] + lengths[rows] - 1]] = 3
    return vectors.reshape(len(pairs), -1)
