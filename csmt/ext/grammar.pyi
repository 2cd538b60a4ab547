from csmt.ext.options import Ranker

class Grammar:
    def __init__(self, ranker: Ranker, glue_score: float, end_score: float) -> None: ...
