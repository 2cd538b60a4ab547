from collections.abc import Mapping

from csmt.arrays import Array

class Labels:
    def __init__(self, arrays: Mapping[str, Array]) -> None: ...
    def fits(self, options: Array, n_gaps: Array, offsets: Array) -> Array: ...
