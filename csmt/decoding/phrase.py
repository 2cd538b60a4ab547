"""The phrase-based decoder: lattices in, derivations out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain

import numpy as np

from csmt.arrays import Ragged, offsets_of
from csmt.decoding.derivations import FIRST_NEW_WORD, MATCH, Derivations
from csmt.decoding.lattice import NOT_OWN, Lattices, TooLong
from csmt.ext.beam import BeamSearch
from csmt.ext.lookup import Matcher
from csmt.ext.options import Ranker
from csmt.ext.scorers import Scorers
from csmt.model.description import Description
from csmt.model.language_models import KenlmStates
from csmt.model.model import Model
from csmt.tables.options import NO_IDS, REORDERING_FEATURES, Options

MAX_REORDERED_NODES = 1000  # in a line whose distortion limit is none, or is above this

_MAX_KENLM_STATES = 1_000_000
_JUMP_NATS = 0.5  # how much less likely a jump tends to be than the best orientation
_GROUP_SHARE = 0.75  # of the margin: hypotheses with one coverage have the same future, so they compare better


def search_features(description: Description) -> list[str]:
    """The features that this search computes, apart from those of arcs."""
    reordering = REORDERING_FEATURES if description.reordering != "none" else ()
    models = [lm.name for lm in description.language_models]
    return [*description.table_features, *reordering, *models, "distortion", "word_penalty", "phrase_penalty"]


class Workspace:
    """The kernels and their caches, for one thread at a time."""

    def __init__(self, model: Model, weights: Mapping[str, float], distortion_limit: int) -> None:
        description = model.description
        scorers = Scorers()
        self._automata = [lm.for_search() for lm in model.language_models]
        for lm, automaton in zip(model.language_models, self._automata, strict=True):
            scorers.add(automaton, weights[lm.name], lm.classes, lm.is_bilingual)
        self.matcher = Matcher(model.table)
        self.ranker = Ranker(
            model.table.options,
            scorers,
            [weights[name] for name in description.table_features],
            [weights.get(name, 0) for name in REORDERING_FEATURES],
            weights["word_penalty"],
            weights["phrase_penalty"],
            description.table_limit,
        )
        is_hierarchical = description.reordering == "hierarchical"
        jump_cost = _JUMP_NATS * sum(max(weights.get(f"{way}_discontinuous", 0), 0) for way in ("backward", "forward"))
        self.search = BeamSearch(self.ranker, weights["distortion"], distortion_limit, is_hierarchical, jump_cost)

    @property
    def is_worn(self) -> bool:
        return any(isinstance(states, KenlmStates) and len(states) > _MAX_KENLM_STATES for states in self._automata)


class PhraseDecoder:
    """Safe to share between threads."""

    def __init__(self, model: Model, weights: Mapping[str, float], arc_features: list[str]) -> None:
        self.model, self.weights, self._arc_features = model, dict(weights), arc_features
        self._arc_weights = np.array([weights[name] for name in arc_features], np.float32)
        limit = model.description.distortion_limit
        self._distortion_limit = MAX_REORDERED_NODES if limit is None else min(limit, MAX_REORDERED_NODES)
        self._idle: list[Workspace] = []
        # Margins are differences of scores, so they follow the size of the weights that tell hypotheses apart.
        sizes = {name: abs(weights[name]) for name in search_features(model.description)}
        telling = [*model.description.table_features[:4], *(lm.name for lm in model.language_models)]
        self._scale = max(sum(sizes[name] for name in telling), sum(sizes.values()) / 4) or 1

    def decode(self, lattices: Lattices, beam: int, n_best: int = 1) -> Derivations:
        self._require_within_limits(lattices)
        arcs = lattices.arcs
        extras, new_words = self._own_options(lattices.own_translations)
        n_rows = len(self.model.table.options.row_offsets) - 1
        own_rows = np.where(arcs["own"] == NOT_OWN, -1, arcs["own"] + n_rows).astype(np.int32)
        starts, ends, words = (np.ascontiguousarray(arcs[name]) for name in ("start", "end", "word"))
        arc_scores = (arcs["features"] * self._arc_weights).sum(axis=1)
        beam = max(beam, n_best)
        margin = self._scale * (1.1 * beam**0.24 + beam / 1000)  # fitted on development sentences
        group_margin = margin * (1 if n_best > 1 else _GROUP_SHARE)
        with self._workspace() as workspace:
            matched = workspace.matcher.match(starts, ends, words, own_rows, arc_scores, lattices.node_offsets[-1])
            workspace.ranker.set_extras(extras)
            found = workspace.search.search(matched, lattices.node_offsets, beam, margin, group_margin, n_best)
        scores, target_words, steps = (Ragged(*rows) for rows in found)
        matches = np.frombuffer(matched, MATCH)
        return Derivations(
            self.model, lattices, self._arc_features, matches, extras, new_words, scores, target_words, steps
        )

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        """One that an exception interrupts is not used again."""
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self.model, self.weights, self._distortion_limit)
        yield workspace
        if not workspace.is_worn:
            self._idle.append(workspace)

    def _require_within_limits(self, lattices: Lattices) -> None:
        """Time grows with a line's length times the square of how far its phrases may move."""
        lengths = np.diff(lattices.node_offsets) - 1
        is_long = lengths * np.minimum(lengths, self._distortion_limit) > MAX_REORDERED_NODES**2
        if is_long.any():
            longest = MAX_REORDERED_NODES**2 // self._distortion_limit
            sentence = int(np.argmax(is_long))
            cause = f"the line has {lengths[sentence]:,} tokens, and at this distortion limit the limit is {longest:,}"
            raise TooLong(sentence, cause)

    def _own_options(self, translations: list[tuple[str, ...]]) -> tuple[Options, list[str]]:
        """A row of one option for each translation, with no scores; and the words among them that have no id."""
        table, tokens = self.model.table.options, list(chain.from_iterable(translations))
        for lm in self.model.language_models:
            lm.learn_words(tokens)
        ids = self.model.target_words.ids
        new_ids: dict[str, int] = {}
        words = [ids.get(token) or new_ids.setdefault(token, FIRST_NEW_WORD + len(new_ids)) for token in tokens]
        options = Options(
            row_offsets=np.arange(len(translations) + 1),
            scores=np.zeros((len(translations), table.scores.shape[1]), np.float32),
            word_offsets=offsets_of(list(map(len, translations))),
            words=np.array(words, np.int64),
            links=np.ones(len(words), np.uint8),
            contexts=np.zeros(len(words), np.uint8) if len(table.contexts) else NO_IDS,
            reordering_ids=np.zeros(len(translations), np.uint8),
            reorderings=np.array([self.model.description.unknown_reordering], np.float32),
        )
        return options, list(new_ids)
