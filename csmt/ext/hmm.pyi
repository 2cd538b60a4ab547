from csmt.arrays import Array

N_JUMPS: int

class PairTable:
    def __init__(self, pairs: Array, ratios: Array, source_backoffs: Array, target_backoffs: Array) -> None: ...

class Side:
    jump_counts: Array
    def __init__(self, offsets: Array, units: Array, nulls: Array, classes: Array, jumps: Array | None) -> None: ...

def link_posteriors(
    tables: list[PairTable], source: Side, target: Side, floor: float, counts_jumps: bool
) -> tuple[Array, Array, Array]: ...
