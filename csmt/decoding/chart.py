"""The hierarchical decoder."""

import numpy as np

from csmt.arrays import Array
from csmt.decoding.decoder import Decoder, Found, Workspace
from csmt.decoding.derivations import Derivations
from csmt.decoding.lattice import Lattices, TooLong
from csmt.decoding.profile import phase
from csmt.decoding.rule_derivations import N_MARKERS, RuleDerivations
from csmt.ext.chart import ChartSearch
from csmt.ext.grammar import Grammar
from csmt.ext.options import Ranker

MAX_WORK = 10_000 * 20**2  # a line's length times the square of the longest span

_REGRET_SHARE = 1.2


class ChartDecoder(Decoder):
    derivations_type = RuleDerivations

    def decode(self, lattices: Lattices, beam: int, n_best: int = 1) -> Derivations:
        derivations = super().decode(lattices, beam, n_best)
        assert isinstance(derivations, RuleDerivations)
        # The search takes each gap's labels from its best derivation, which only the best of all is sure to use.
        return derivations.rescored(self.weights) if self.model.labels and n_best > 1 else derivations

    def _make_search(self, ranker: Ranker) -> ChartSearch:
        description, weights = self.model.description, self.weights
        each_join, once = (weights["glue"] * score for score in description.glue_scores)
        markers = N_MARKERS * (weights["phrase_penalty"] - weights["word_penalty"])
        grammar = Grammar(ranker, each_join + weights["phrase_penalty"], once + markers)
        label_weights = weights.get("label_fit", 0), weights.get("label_mismatch", 0)
        return ChartSearch(grammar, description.max_span, self.model.labels, *label_weights)

    def _search(
        self, workspace: Workspace, arcs: tuple[Array, Array, Array, Array, Array], nodes: Array, beam: int, n_best: int
    ) -> Found:
        with phase("look up"):
            matched = workspace.matcher.match_rules(*arcs, nodes, self.model.description.max_span)
        beam = max(beam, n_best // 4)  # a forest holds far more texts than any of its cells
        margin = self._scale * (1.2 * beam**0.35 + beam / 1000)  # fitted on development sentences
        return matched, workspace.search.search(matched, nodes, beam, margin, _REGRET_SHARE, n_best)

    def _require_within_limits(self, lattices: Lattices) -> None:
        span = self.model.description.max_span
        lengths = np.diff(lattices.node_offsets) - 1
        longest = max(MAX_WORK // span**2, int(MAX_WORK ** (1 / 3)))
        if (lengths > longest).any():
            sentence = int(np.argmax(lengths > longest))
            raise TooLong(sentence, f"the line has {lengths[sentence]:,} tokens, and this model's limit is {longest:,}")
