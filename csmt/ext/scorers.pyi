from collections.abc import Callable

from csmt.arrays import Array
from csmt.ext.lm import Automaton

MAX_LANGUAGE_MODELS: int

class Scorers:
    def add(
        self,
        model: Automaton | Callable[[int, int], tuple[float, int]],
        weight: float,
        classes: Array | None = None,
        is_bilingual: bool = False,
    ) -> None: ...
