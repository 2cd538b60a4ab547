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
    n_partners: Array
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
    """The counts of hierarchical rules are fractions, and a partner of a count below 1 is that share of one."""

    n_occurrences: Array
    n_gaps: Array
    is_swapped: Array


def whole_counts(counts: Array) -> Array:
    return counts if counts.dtype.kind == "i" else np.ceil(counts - 1e-4).astype(np.int32).clip(1)


def _good_turing(pairs: Evidence, given: Side) -> Array:
    count = np.arange(1, MAX_DISCOUNTED_COUNT + 1)
    shares = (count + 1) / count * (pairs.n_with_count[count + 1] + 0.1) / (pairs.n_with_count[count] + 0.1)
    shares = np.concatenate([[0], np.maximum.accumulate(np.minimum(shares, 1)), [1]])
    return np.log(pairs.counts * shares[np.minimum(whole_counts(pairs.counts), len(shares) - 1)] / given.counts)


def _kneser_ney(pairs: Evidence, given: Side, predicted: Side) -> Array:
    """Absolute discounting, with the freed mass shared out by lexical weight (Foster et al. 2006)."""
    once, twice = pairs.n_with_count[1:3] + 1
    discount = min(once / (once + 2 * twice), 0.9)
    kept = pairs.counts - discount * np.minimum(pairs.counts, 1)
    return np.log((kept + discount * given.n_partners * np.exp(predicted.lexical)) / given.counts)


FEATURES: dict[str, Callable[[Evidence], Array]] = {
    "inverse_phrase": lambda pairs: _good_turing(pairs, pairs.target),
    "inverse_lexical": lambda pairs: pairs.source.lexical,
    "phrase": lambda pairs: _good_turing(pairs, pairs.source),
    "lexical": lambda pairs: pairs.target.lexical,
    "added": lambda pairs: -1.0 * pairs.is_added,
}
RULE_FEATURES: dict[str, Callable[[RuleEvidence], Array]] = {
    **FEATURES,
    "inverse_smoothed": lambda rules: _kneser_ney(rules, rules.target, rules.source),
    "smoothed": lambda rules: _kneser_ney(rules, rules.source, rules.target),
    "rarity": lambda rules: -1.0 / rules.n_occurrences,
    "source_rarity": lambda rules: -1 / (1 + rules.source.counts),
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
