from collections.abc import Mapping

from numpy.typing import NDArray

KEY_FACTOR: int

class Automaton:
    arrays: dict[str, NDArray]
    order: int
    begin: int
    def __init__(self, arrays: Mapping[str, NDArray]) -> None: ...
    def step(self, state: int, word: int) -> tuple[float, int]: ...
    def score(self, words: NDArray, offsets: NDArray) -> NDArray: ...
    def score_tokens(self, words: NDArray, offsets: NDArray) -> NDArray: ...
