from numpy.typing import NDArray

class Side:
    def __init__(self, offsets: NDArray, words: NDArray, counts: NDArray, pairs: NDArray) -> None: ...

def exchange(
    words: NDArray, occurrences: NDArray, classes: NDArray, left: Side, right: Side, first_class: int
) -> None: ...
