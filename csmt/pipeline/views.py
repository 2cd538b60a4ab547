"""One aligned corpus from several segmentations of the source, so that one table serves a lattice of them all."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.pipeline.corpora import load_corpus, load_rows, row_hashes, training_rows
from csmt.storage import load_arrays
from csmt.text.vocabulary import N_RESERVED, Vocabulary, compact


@dataclass(frozen=True)
class Views:
    """The training pairs, once for each segmentation."""

    source_words: Vocabulary
    source: Ragged
    target: Ragged
    links: Ragged
    is_novel: Array | None  # for each source position, whether no earlier view splits its token in this way

    def take(self, rows: Array) -> "Views":
        is_novel = None if self.is_novel is None else self.source.with_values(self.is_novel).take(rows).values
        return Views(self.source_words, self.source.take(rows), self.target.take(rows), self.links.take(rows), is_novel)


def merge_views(sources: list[Path], links: list[Path], target: Path, held_out: Path | None) -> Views:
    words = Vocabulary()
    views, novelties = [], []
    earlier: list[Array] = []
    for folder in sources:
        own_words, corpus = load_corpus(folder)
        corpus = corpus.with_values(words.add(own_words.words[N_RESERVED:])[corpus.values - N_RESERVED])
        rows = training_rows(held_out, len(corpus))
        views.append(corpus.take(rows))
        if len(sources) > 1:
            n_segments = load_arrays(folder).get("n_segments", np.ones(len(corpus.values), np.int32))
            hashes = row_hashes(Ragged.from_lengths(corpus.values, n_segments))
            is_novel = np.logical_and.reduce([np.ones(len(hashes), bool), *(hashes != other for other in earlier)])
            novelties.append(corpus.with_values(np.repeat(is_novel, n_segments)).take(rows).values)
            earlier.append(hashes)
    return Views(
        *compact(words, Ragged.concatenate(views)),
        Ragged.concatenate([load_rows(target).take(rows)] * len(sources)),
        Ragged.concatenate(load_rows(folder).take(rows) for folder in links),
        np.concatenate(novelties) if novelties else None,
    )
