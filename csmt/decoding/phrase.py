"""The phrase-based decoder."""

import numpy as np

from csmt.arrays import Array
from csmt.decoding.decoder import Decoder, Found, Workspace
from csmt.decoding.derivations import MATCH
from csmt.decoding.lattice import Lattices, TooLong
from csmt.decoding.profile import phase
from csmt.ext.beam import BeamSearch
from csmt.ext.options import Ranker

MAX_REORDERED_NODES = 1000  # in a line whose distortion limit is none, or is above this

_JUMP_NATS = 0.5  # how much less likely a jump tends to be than the best orientation
_GROUP_SHARE = 0.75  # of the margin: hypotheses with one coverage have the same future, so they compare better


class PhraseDecoder(Decoder):
    @property
    def _distortion_limit(self) -> int:
        limit = self.model.description.distortion_limit
        return MAX_REORDERED_NODES if limit is None else min(limit, MAX_REORDERED_NODES)

    def _make_search(self, ranker: Ranker) -> BeamSearch:
        description, weights = self.model.description, self.weights
        is_hierarchical = description.reordering == "hierarchical"
        jump_cost = _JUMP_NATS * sum(max(weights.get(f"{way}_discontinuous", 0), 0) for way in ("backward", "forward"))
        return BeamSearch(ranker, weights["distortion"], self._distortion_limit, is_hierarchical, jump_cost)

    def _search(
        self, workspace: Workspace, arcs: tuple[Array, Array, Array, Array, Array], nodes: Array, beam: int, n_best: int
    ) -> Found:
        beam = max(beam, n_best)
        margin = self._scale * (1.1 * beam**0.24 + beam / 1000)  # fitted on development sentences
        group_margin = margin * (1 if n_best > 1 else _GROUP_SHARE)
        with phase("look up"):
            matched = workspace.matcher.match(*arcs, nodes[-1])
        measured = matched if workspace.arc_widths is None else _widened(matched, workspace.arc_widths)
        return matched, workspace.search.search(measured, nodes, beam, margin, group_margin, n_best)

    def _require_within_limits(self, lattices: Lattices) -> None:
        """Time grows with a line's length times the square of how far its phrases may move."""
        lengths = np.diff(lattices.node_offsets) - 1
        is_long = lengths * np.minimum(lengths, self._distortion_limit) > MAX_REORDERED_NODES**2
        if is_long.any():
            longest = MAX_REORDERED_NODES**2 // self._distortion_limit
            sentence = int(np.argmax(is_long))
            cause = f"the line has {lengths[sentence]:,} tokens, and at this distortion limit the limit is {longest:,}"
            raise TooLong(sentence, cause)


def _widened(matched: bytes, arc_widths: Array) -> bytes:
    """Only an arc with its own translation is wide, and it is a whole match."""
    matches = np.frombuffer(matched, MATCH).copy()
    matches["length"] += arc_widths[matches["arc"]] - 1
    return matches.tobytes()
