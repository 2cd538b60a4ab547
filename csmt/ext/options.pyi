from collections.abc import Sequence

from csmt.ext.scorers import Scorers

class Ranker:
    def __init__(
        self,
        options: object,
        scorers: Scorers,
        score_weights: Sequence[float],
        reordering_weights: Sequence[float],
        word_weight: float,
        phrase_weight: float,
        limit: int,
    ) -> None: ...
    def set_extras(self, options: object) -> None: ...
