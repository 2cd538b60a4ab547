"""The table features. Each is a function from `Evidence` to a column; list a new one in `FEATURES`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array

MAX_DISCOUNTED_COUNT = 8


@dataclass(frozen=True)
class Side:
    """What is known of the source phrase, or the target phrase, of each pair."""

    counts: Array  # over all its pairs
    lengths: Array
    lexical: Array  # the log lexical weight of this side given the other


@dataclass(frozen=True)
class Evidence:
    counts: Array
    source: Side
    target: Side
    is_added: Array  # by augmentation
    n_with_count: Array  # how many pairs of the whole table have each count; the last entry takes all above it


@dataclass(frozen=True)
class RuleEvidence(Evidence):
    """The counts of hierarchical rules are fractions."""

    n_gaps: Array
    is_swapped: Array


def whole_counts(counts: Array) -> Array:
    return counts if counts.dtype.kind == "i" else np.ceil(counts - 1e-4).astype(np.int32).clip(1)


def _good_turing(pairs: Evidence, given: Side) -> Array:
    count = np.arange(1, MAX_DISCOUNTED_COUNT + 1)
    shares = (count + 1) / count * (pairs.n_with_count[count + 1] + 0.1) / (pairs.n_with_count[count] + 0.1)
    shares = np.concatenate([[0], np.maximum.accumulate(np.minimum(shares, 1)), [1]])
    return np.log(pairs.counts * shares[np.minimum(whole_counts(pairs.counts), len(shares) - 1)] / given.counts)


FEATURES: dict[str, Callable[[Evidence], Array]] = {
    "inverse_phrase": lambda pairs: _good_turing(pairs, pairs.target),
    "inverse_lexical": lambda pairs: pairs.source.lexical,
    "phrase": lambda pairs: _good_turing(pairs, pairs.source),
    "lexical": lambda pairs: pairs.target.lexical,
    "added": lambda pairs: -1.0 * pairs.is_added,
}
RULE_FEATURES: dict[str, Callable[[RuleEvidence], Array]] = {
    **FEATURES,
    "one_gap": lambda rules: -1.0 * (rules.n_gaps == 1),
    "two_gaps": lambda rules: -1.0 * (rules.n_gaps == 2),
    "swapped": lambda rules: -1.0 * rules.is_swapped,
}
# Not features: columns from which forced alignment works out the probabilities without one sentence.
COUNTS: dict[str, Callable[[Evidence], Array]] = {
    "count": lambda pairs: pairs.counts,
    "source_count": lambda pairs: pairs.source.counts,
    "target_count": lambda pairs: pairs.target.counts,
    "is_added": lambda pairs: pairs.is_added,
}
MOSES_FEATURES = ("inverse_phrase", "inverse_lexical", "phrase", "lexical")
