"""What a search returns for a batch, and what follows from it: features, phrases and word links."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of
from csmt.decoding.lattice import Lattices
from csmt.model.model import Model
from csmt.tables.options import N_ORIENTATIONS, REORDERING_FEATURES, Options
from csmt.text.marks import visible

MATCH = np.dtype([(name, "i4") for name in ("start", "end", "row", "length", "arc", "prefix")] + [("score", "f4")])
_MATCH, _OPTION, _ORIENTATION, _JUMP = range(4)  # the columns of a step

FIRST_NEW_WORD = 1 << 30  # the ids from here on are a batch's own, for copied words that the model lacks


@dataclass(frozen=True)
class Phrase:
    """A step of a derivation. Ranges count source and target tokens, and exclude their ends."""

    source: tuple[int, int]
    target: tuple[int, int]
    source_segments: list[str]

    def moved(self, n_source: int, n_target: int) -> Self:
        """The same, after so many more tokens."""
        (left, right), (low, high) = self.source, self.target
        return replace(self, source=(left + n_source, right + n_source), target=(low + n_target, high + n_target))


@dataclass(frozen=True)
class Derivations:
    model: Model
    lattices: Lattices
    arc_features: list[str]
    matches: Array
    extras: Options  # the options of arcs with their own translations; their ids follow the table's
    new_words: list[str]
    scores: Ragged  # a row for each sentence, best first
    words: Ragged  # a row for each derivation
    steps: Ragged  # likewise, in target order

    @cached_property
    def tokens(self) -> list[str]:
        """The spelling of `words.values`."""
        ids = self.words.values
        new = np.flatnonzero(ids >= FIRST_NEW_WORD)
        tokens = list(map(self.model.target_words.words.__getitem__, np.where(ids < FIRST_NEW_WORD, ids, 0).tolist()))
        for at, word in zip(new.tolist(), ids[new].tolist(), strict=True):
            tokens[at] = self.new_words[word - FIRST_NEW_WORD]
        return tokens

    @cached_property
    def features(self) -> dict[str, Array]:
        """Each feature's value in each derivation."""
        description, steps = self.model.description, self.steps
        table_scores = steps.with_values(self._of_options("scores")).sums()
        arc_scores = steps.with_values(self._paths.with_values(self._path_arcs["features"]).sums()).sums()
        features = {
            **self._search_features(),
            **dict(zip(description.table_features, table_scores.T, strict=True)),
            **dict(zip(self.arc_features, arc_scores.T, strict=True)),
        }
        for lm in self.model.language_models:
            features[lm.name] = lm.score(
                self.words.with_values(self._of_words("contexts")) if lm.is_bilingual else self.words
            )
        return {name: features[name] for name in description.weights}

    def source_tokens(self, derivation: int) -> list[str]:
        return self.lattices.tokens[slice(*self._token_range(derivation))]

    def target_tokens(self, derivation: int) -> list[str]:
        return self.tokens[self.words.offsets[derivation] : self.words.offsets[derivation + 1]]

    def phrases(self, derivation: int) -> list[Phrase]:
        first_token, first_word = self._token_range(derivation)[0], self.words.offsets[derivation]
        phrases = []
        for step in range(*self.steps.offsets[derivation : derivation + 2]):
            arcs = self.lattices.arcs[self._paths[step]]
            tokens = arcs["token"].tolist()
            start, end = (self._word_offsets[step : step + 2] - first_word).tolist()
            source = tokens[0] - first_token, tokens[-1] + 1 - first_token
            phrases.append(Phrase(source, (start, end), self._segments(arcs)))
        return phrases

    def links(self, derivation: int) -> list[tuple[int, int]]:
        """Pairs of source token and target token."""
        return [(source, target) for source, target in self._links[derivation].tolist()]

    def _search_features(self) -> dict[str, Array]:
        steps = self.steps
        features = {
            "word_penalty": -1.0 * self.words.lengths,
            "phrase_penalty": 1.0 * steps.lengths,
            "distortion": -steps.with_values(steps.values[:, _JUMP]).sums(),
        }
        if self.model.description.reordering != "none":
            features |= zip(REORDERING_FEATURES, self._reordering().T, strict=True)
        return features

    def _segments(self, arcs: Array) -> list[str]:
        spellings, tokens = self.model.source_words.words, self.lattices.tokens
        return [visible(spellings[word] or tokens[token]) for word, token in arcs[["word", "token"]].tolist()]

    @cached_property
    def _links(self) -> Ragged:
        masks = self._of_words("links").astype(np.uint64)
        bits = np.arange(int(masks.max(initial=0)).bit_length(), dtype=np.uint64)
        words, positions = np.nonzero(masks[:, None] >> bits & np.uint64(1))
        steps = np.searchsorted(self._word_offsets, words, side="right") - 1
        derivations = self.words.row_ids()[words]
        sources = self._path_arcs["token"][self._paths.offsets[steps] + positions]
        sources = sources - self.lattices.token_offsets[self.scores.row_ids()[derivations]]
        links = np.unique(np.stack([derivations, sources, words - self.words.offsets[derivations]], axis=1), axis=0)
        return Ragged.from_lengths(links[:, 1:], np.bincount(links[:, 0], minlength=len(self.words)))

    def _token_range(self, derivation: int) -> list[int]:
        after = self.scores.offsets.searchsorted(derivation, side="right")
        return self.lattices.token_offsets[after - 1 : after + 1].tolist()

    @cached_property
    def _paths(self) -> Ragged:
        """The arcs of each step."""
        matches = self.steps.values[:, _MATCH]
        lengths = self.matches["length"][matches]
        paths = Ragged.from_lengths(np.empty(lengths.sum(), np.int32), lengths)
        places = paths.offsets[1:] - 1
        while len(matches):
            paths.values[places] = self.matches["arc"][matches]
            matches = self.matches["prefix"][matches]
            matches, places = matches[matches >= 0], places[matches >= 0] - 1
        return paths

    @cached_property
    def _path_arcs(self) -> Array:
        return self.lattices.arcs.take(self._paths.values)

    @cached_property
    def _used(self) -> tuple[Array, Options, Options]:
        """Which steps use the table, their options, and those of the other steps."""
        table, ids = self.model.table.options, self.steps.values[:, _OPTION].astype(np.int64)
        in_table = ids < len(table)
        no_rows = np.zeros(0, np.int64)
        return in_table, table.take(ids[in_table], no_rows), self.extras.take(ids[~in_table] - len(table), no_rows)

    def _merge(self, read: Callable[[Options], Array], in_table: Array) -> Array:
        of_table, of_extras = map(read, self._used[1:])
        merged = np.empty((len(in_table), *of_table.shape[1:]), np.result_type(of_table, of_extras))
        merged[in_table], merged[~in_table] = of_table, of_extras
        return merged

    def _of_options(self, name: str) -> Array:
        return self._merge(attrgetter(name), self._used[0])

    def _of_words(self, name: str) -> Array:
        return self._merge(attrgetter(name), np.repeat(self._used[0], np.diff(self._word_offsets)))

    @cached_property
    def _word_offsets(self) -> Array:
        """Where each step's words start in `words.values`."""
        return offsets_of(self._merge(lambda options: np.diff(options.word_offsets.astype(np.int64)), self._used[0]))

    def _reordering(self) -> Array:
        """A step's orientation picks its own backward score, and the forward score of the step before."""
        scores = self._merge(lambda options: options.reorderings[options.reordering_ids], self._used[0])
        orientations, derivations = self.steps.values[:, _ORIENTATION], self.steps.row_ids().astype(np.int64)
        followed = np.flatnonzero(derivations[:-1] == derivations[1:])
        steps = np.concatenate([np.arange(len(scores)), followed])
        columns = np.concatenate([orientations, N_ORIENTATIONS + orientations[followed + 1]])
        width = len(REORDERING_FEATURES)
        cells = derivations[steps] * width + columns
        return np.bincount(cells, scores[steps, columns], len(self.steps) * width).reshape(-1, width)
