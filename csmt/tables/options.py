"""Translation options with their raw features, in flat arrays."""

from dataclasses import dataclass, fields

import numpy as np

from csmt.arrays import Array, Ragged, narrow, offsets_of, ranges

REORDERING_FEATURES = tuple(
    f"{direction}_{orientation}"
    for direction in ("backward", "forward")
    for orientation in ("monotone", "swap", "discontinuous")
)
N_ORIENTATIONS = 3
FIRST_GAP, SECOND_GAP = 1, 2  # among the words of a hierarchical rule, numbered in source order
MAX_SOURCE_LENGTH = 64  # the bits of a link mask

NO_IDS = np.zeros(0, np.uint8)
NO_REORDERINGS = np.zeros((0, len(REORDERING_FEATURES)), np.float32)


@dataclass(frozen=True)
class Options:
    """Options in rows, one row for each source phrase. Integers are unsigned or int64, of any width."""

    row_offsets: Array
    scores: Array  # float32, a column for each table feature
    word_offsets: Array
    words: Array
    links: Array  # for each word, a bit for each source position that it is linked to
    contexts: Array  # for each word, its symbol in the bilingual language model; or empty
    reordering_ids: Array  # into `reorderings`, as most options share theirs; or empty
    reorderings: Array  # float32

    def __len__(self) -> int:
        return len(self.scores)

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def word_places(self, options: Array) -> Ragged:
        """Where the words of some options are in `words`, `links` and `contexts`."""
        starts = self.word_offsets[options].astype(np.int64)
        lengths = self.word_offsets[options + 1].astype(np.int64) - starts
        return Ragged.from_lengths(ranges(starts, lengths), lengths)

    def take(self, options: Array, row_lengths: Array) -> "Options":
        """Some options, in new rows."""
        places = self.word_places(options)
        return Options(
            narrow(offsets_of(row_lengths)),
            self.scores[options],
            narrow(places.offsets),
            narrow(self.words[places.values]),
            self.links[places.values],
            narrow(self.contexts[places.values]) if len(self.contexts) else NO_IDS,
            narrow(self.reordering_ids[options]) if len(self.reorderings) else NO_IDS,
            self.reorderings,
        )


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows of a matrix, and the index among them of each row."""
    rows = np.ascontiguousarray(rows)
    as_bytes = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, firsts, ids = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[firsts], ids
