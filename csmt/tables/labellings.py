"""Each rule's distribution over labellings: the labels of the phrase pair that it came from, and of its gaps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, group, pack
from csmt.storage import load_arrays, save_arrays, save_joined

LABELS = "labels"  # a folder inside the table's
MAX_LABELS = 64
MAX_LABELLINGS = 30  # of one rule: the likeliest

LABELLING = np.dtype([("labels", "u1", 3), ("share", "f4")])


def count_labellings(labels: Array, counts: Ragged) -> Ragged:
    """A row of LABELLING records for each rule, given the three labels and the count of each of its occurrences."""
    codes = (labels[:, 0].astype(np.int64) * MAX_LABELS + labels[:, 1]) * MAX_LABELS + labels[:, 2]
    keys, members = group(pack(counts.row_ids(), codes, MAX_LABELS**3))
    rules, sums = keys // MAX_LABELS**3, members.with_values(counts.values[members.values]).sums()

    crowded = np.flatnonzero(np.bincount(rules)[rules] > MAX_LABELLINGS)
    ranked = crowded[np.lexsort([-sums[crowded], rules[crowded]])]
    sums[ranked[MAX_LABELLINGS:][rules[ranked[MAX_LABELLINGS:]] == rules[ranked[:-MAX_LABELLINGS]]]] = 0
    kept = np.flatnonzero(sums)
    rules, sums = rules[kept], sums[kept]

    labellings = np.empty(len(kept), LABELLING)
    labellings["labels"] = labels[members.values[members.offsets[kept]]]
    labellings["share"] = sums / np.bincount(rules, sums)[rules]
    return Ragged.from_lengths(labellings, np.bincount(rules, minlength=len(counts)))


def save_labellings(table: Path, shards: list[Path], n_labels: int) -> None:
    """Join the `labellings` of each shard's options, as the arrays of `csmt.ext.labels.Labels`."""

    def parts() -> Iterator[dict[str, Array]]:
        for part in (load_arrays(shard / "labellings") for shard in shards):
            yield {"offsets": part["offsets"], "labels": part["values"]["labels"], "shares": part["values"]["share"]}

    save_arrays(table / LABELS, {"n_labels": np.array([n_labels])})
    save_joined(table / LABELS, parts)
