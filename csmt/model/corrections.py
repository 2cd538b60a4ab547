"""What `csmt update` has added to a model."""

import json
from dataclasses import dataclass
from pathlib import Path

from csmt.storage import write_json

CORRECTIONS = "corrections.json"

Entry = tuple[list[str], list[str]]  # source keys and target tokens


@dataclass(frozen=True)
class Corrections:
    pairs: list[tuple[str, str]]  # as given; they come back verbatim
    terms: list[Entry]  # for words that the model lacks, and so always used
    phrases: list[Entry]  # offered to the search

    @classmethod
    def load(cls, path: Path) -> "Corrections":
        return cls(**json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        write_json(path, vars(self))
