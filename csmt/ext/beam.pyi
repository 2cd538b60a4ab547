from csmt.arrays import Array
from csmt.ext.forest import Rows
from csmt.ext.options import Ranker

class BeamSearch:
    n_moves: int
    n_tried: int
    n_made: int
    n_merged: int
    n_kept: int
    def __init__(
        self, ranker: Ranker, distortion_weight: float, distortion_limit: int, is_hierarchical: bool, jump_cost: float
    ) -> None: ...
    def search(
        self,
        matched: bytes,
        node_offsets: Array,
        beam: int,
        margin: float,
        group_margin: float,
        n_best: int,
        distinct: bool = True,
        begins: Array | None = None,
    ) -> tuple[Rows, Rows, Rows]: ...
