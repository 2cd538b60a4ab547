from csmt.arrays import Array
from csmt.ext.forest import Rows
from csmt.ext.grammar import Grammar
from csmt.ext.labels import Labels

class ChartSearch:
    n_tried: int
    n_made: int
    n_merged: int
    n_kept: int
    def __init__(
        self,
        grammar: Grammar,
        max_span: int,
        labels: Labels | None = None,
        fit_weight: float = 0,
        mismatch_weight: float = 0,
    ) -> None: ...
    def search(
        self,
        matched: bytes,
        node_offsets: Array,
        beam: int,
        margin: float,
        regret_share: float,
        n_best: int,
    ) -> tuple[Rows, Rows, Rows]: ...
