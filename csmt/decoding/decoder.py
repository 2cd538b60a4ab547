"""What the decoders share: lattices in, derivations out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of
from csmt.decoding.derivations import FIRST_NEW_WORD, MATCH, Derivations
from csmt.decoding.lattice import NOT_OWN, Lattices
from csmt.decoding.profile import phase
from csmt.ext.lookup import Matcher
from csmt.ext.options import Ranker
from csmt.ext.scorers import Scorers
from csmt.model.description import Description
from csmt.model.language_models import KenlmStates
from csmt.model.model import Model
from csmt.tables.options import NO_IDS, REORDERING_FEATURES, Options

_MAX_KENLM_STATES = 1_000_000

Found = tuple[bytes, tuple[tuple[Array, Array], ...]]  # the matches, and what `Forest.take` gives


def search_features(description: Description) -> list[str]:
    """The features that the model's search computes, apart from those of arcs."""
    reordering = REORDERING_FEATURES if description.reordering != "none" else ()
    models = [lm.name for lm in description.language_models]
    own = ["glue" if description.has_gaps else "distortion", *["label_fit", "label_mismatch"] * description.has_labels]
    return [*description.table_features, *reordering, *models, *own, "word_penalty", "phrase_penalty"]


class Workspace:
    """The kernels and their caches, for one thread at a time."""

    def __init__(self, model: Model, weights: Mapping[str, float], make_search: Callable[[Ranker], Any]) -> None:
        description = model.description
        scorers = self._scorers = Scorers()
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
        self.search = make_search(self.ranker)
        self.arc_widths: Array | None = None  # of the batch in hand

    def counts(self) -> dict[str, int]:
        search, scorers = self.search, self._scorers
        return {
            "hypotheses tried": search.n_tried,
            "hypotheses made": search.n_made + search.n_merged,
            "hypotheses merged": search.n_merged,
            "hypotheses pruned": search.n_made - search.n_kept,
            "hypotheses kept": search.n_kept,
            "LM queries": scorers.n_queries,
            "LM memo hits": scorers.n_queries - scorers.n_misses,
        }

    @property
    def is_worn(self) -> bool:
        return any(isinstance(states, KenlmStates) and len(states) > _MAX_KENLM_STATES for states in self._automata)


class Decoder(ABC):
    """Safe to share between threads."""

    derivations_type = Derivations

    def __init__(self, model: Model, weights: Mapping[str, float], arc_features: list[str]) -> None:
        self.model, self.weights, self._arc_features = model, dict(weights), arc_features
        self._arc_weights = np.array([weights[name] for name in arc_features], np.float32)
        self._idle: list[Workspace] = []
        # Margins are differences of scores, so they follow the size of the weights that tell hypotheses apart.
        sizes = {name: abs(weights[name]) for name in search_features(model.description)}
        telling = [*model.description.table_features[:4], *(lm.name for lm in model.description.language_models)]
        self._scale = max(sum(sizes[name] for name in telling), sum(sizes.values()) / 4) or 1

    def decode(self, lattices: Lattices, beam: int, n_best: int = 1) -> Derivations:
        self._require_within_limits(lattices)
        arcs = lattices.arcs
        extras, new_words = self._own_options(lattices.own_translations)
        n_rows = len(self.model.table.options.row_offsets) - 1
        own_rows = np.where(arcs["own"] == NOT_OWN, -1, arcs["own"] + n_rows).astype(np.int32)
        starts, ends, words = (np.ascontiguousarray(arcs[name]) for name in ("start", "end", "word"))
        arc_scores = (arcs["features"] * self._arc_weights).sum(axis=1)
        with self._workspace() as workspace, phase("search", workspace.counts):
            workspace.ranker.set_extras(extras)
            workspace.arc_widths = lattices.arc_widths
            matched, found = self._search(
                workspace, (starts, ends, words, own_rows, arc_scores), lattices.node_offsets, beam, n_best
            )
        scores, target_words, steps = (Ragged(*rows) for rows in found)
        matches = np.frombuffer(matched, MATCH)
        return self.derivations_type(
            self.model, lattices, self._arc_features, matches, extras, new_words, scores, target_words, steps
        )

    @abstractmethod
    def _make_search(self, ranker: Ranker) -> Any: ...

    @abstractmethod
    def _search(
        self, workspace: Workspace, arcs: tuple[Array, Array, Array, Array, Array], nodes: Array, beam: int, n_best: int
    ) -> Found:
        """`arcs` are the arguments of the matcher, and `nodes` each sentence's first."""

    @abstractmethod
    def _require_within_limits(self, lattices: Lattices) -> None: ...

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        """One that an exception interrupts is not used again."""
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self.model, self.weights, self._make_search)
        yield workspace
        if not workspace.is_worn:
            self._idle.append(workspace)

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
