from csmt.arrays import Array

def encode_keys(words: Array, offsets: Array) -> list[bytes]: ...

class Matcher:
    def __init__(self, table: object) -> None: ...
    def match(
        self, starts: Array, ends: Array, words: Array, own_rows: Array, arc_scores: Array, n_nodes: int
    ) -> bytes: ...
    def match_rules(
        self,
        starts: Array,
        ends: Array,
        words: Array,
        own_rows: Array,
        arc_scores: Array,
        node_offsets: Array,
        max_span: int,
    ) -> bytes: ...
