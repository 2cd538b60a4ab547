"""A batch of lines around the search: tags are set aside and long lines cut, and then all is put back."""

from itertools import pairwise

import numpy as np

from csmt.arrays import Array, offsets_of
from csmt.decoding.derivations import Derivations
from csmt.decoding.joined import Batch, Joined
from csmt.decoding.lattice import TooLong
from csmt.decoding.tags import MAX_TAGS, TagPlacer
from csmt.model.source import SourceReader
from csmt.text.markup import strip_tags
from csmt.text.sentences import LONG_LINE


class Lines:
    def __init__(self, lines: list[str], reader: SourceReader) -> None:
        self._placers: dict[int, TagPlacer] = {}
        self.sentences, self._offsets = lines, np.arange(len(lines) + 1)
        if reader.settings.protect and (max(map(len, lines), default=0) > LONG_LINE or "<" in "".join(lines)):
            split = [self._split(at, line, reader) for at, line in enumerate(lines)]
            self.sentences = [sentence for sentences in split for sentence in sentences]
            self._offsets = offsets_of(list(map(len, split)))

    def _split(self, at: int, line: str, reader: SourceReader) -> list[str]:
        plain, tags = strip_tags(line)
        if len(tags) > MAX_TAGS:
            raise TooLong(at, f"the line has {len(tags):,} tags, and the limit is {MAX_TAGS:,}")
        if tags:
            self._placers[at] = TagPlacer(plain, tags, reader.forms)
        cuts = [0, *(tag.position for tag in tags if tag.is_block), len(plain)]
        blocks = [plain[start:end] for start, end in pairwise(cuts) if plain[start:end].strip()] or [""]
        return [sentence for block in blocks for sentence in reader.sentences(block)]

    def line_of(self, sentence: int) -> int:
        return int(self._offsets.searchsorted(sentence, side="right")) - 1

    def join(self, derivations: Derivations, n_best: int) -> Batch:
        is_cut = len(self.sentences) >= len(self._offsets)
        return Joined(derivations, self._offsets, n_best) if is_cut else derivations

    def with_tags(self, tokens: list[str], batch: Batch) -> tuple[list[str], Array]:
        """The tokens of all derivations, and their offsets."""
        if not self._placers:
            return tokens, batch.words.offsets
        rows = batch.words.split(tokens)
        for line, placer in self._placers.items():
            for derivation in range(*batch.scores.offsets[line : line + 2]):
                starts = batch.sentence_starts(derivation) if isinstance(batch, Joined) else {}
                rows[derivation] = placer.place(rows[derivation], batch.links(derivation), starts)
        return [token for row in rows for token in row], offsets_of(list(map(len, rows)))
