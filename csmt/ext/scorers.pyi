from collections.abc import Callable

from csmt.arrays import Array
from csmt.ext.lm import Automaton

MAX_LANGUAGE_MODELS: int

class Scorers:
    @property
    def n_queries(self) -> int: ...
    @property
    def n_misses(self) -> int: ...
    def add(
        self,
        model: Automaton | Callable[[int, int], tuple[float, int]],
        weight: float,
        classes: Array | None = None,
        is_bilingual: bool = False,
    ) -> None: ...
