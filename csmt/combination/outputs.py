"""Reading and checking what systems wrote: lines, or n-best lists."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from csmt.combination.hypotheses import MAX_SYSTEMS, Output
from csmt.errors import CsmtError
from csmt.text.reading import FilePath, Text, name_of, numbered_lines, plain_suffix, read_text, require_parallel

_SEPARATOR = "|||"
_MAX_SKIPPED_IDS = 100_000


@dataclass(frozen=True)
class System:
    name: str  # the same in tuning and in use
    origin: str  # for messages
    outputs: list[Output]

    def best_lines(self) -> Text:
        return Text(self.origin, list(map(best_of, self.outputs)))


Source = FilePath | Iterable[Output] | System
Systems = Mapping[str, Source] | Sequence[Source]


def best_of(output: Output) -> str:
    return output if isinstance(output, str) else max(output, key=lambda entry: entry[1], default=("", 0.0))[0]


def read_systems(systems: Systems) -> list[System]:
    """Systems of equal length. Each is named by its key, or else by its file name or number."""
    if isinstance(systems, str | os.PathLike):
        systems = [systems]
    if not 1 <= len(systems) <= MAX_SYSTEMS:
        raise CsmtError(f"combination takes from 1 to {MAX_SYSTEMS} systems, not {len(systems)}")
    named = systems if isinstance(systems, Mapping) else dict(zip(_names_of(systems), systems, strict=True))
    found = [_read(name, source) for name, source in named.items()]
    require_parallel([system.best_lines() for system in found])
    return found


def _names_of(sources: Sequence[Source]) -> list[str]:
    """File names. Where two are the same, whole paths, and failing that numbers too."""
    paths = [_origin(source, f"system {number}") for number, source in enumerate(sources, 1)]
    for names in ([Path(path).name for path in paths], paths):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _origin(source: Source, default: str) -> str:
    if isinstance(source, System):
        return source.origin
    return name_of(source) if isinstance(source, str | os.PathLike) else default


def _read(name: str, source: Source) -> System:
    if isinstance(source, System):
        return source
    if not isinstance(source, str | os.PathLike):
        return System(name, name, [checked(output, f"{name}:{number}") for number, output in enumerate(source, 1)])
    outputs = _read_n_best(source) if plain_suffix(source) == ".nbest" else read_text(source).lines
    return System(name, name_of(source), list(outputs))


def checked(output: Output, place: str) -> Output:
    if isinstance(output, str):
        return output
    try:
        entries = [(text, float(score)) for text, score in output]
    except (TypeError, ValueError):
        raise CsmtError(f"{place}: expected a string or a list of (text, score)") from None
    if not all(isinstance(text, str) and math.isfinite(score) for text, score in entries):
        raise CsmtError(f"{place}: an n-best entry needs a text and a finite score")
    return entries


def _read_n_best(path: FilePath) -> list[list[tuple[str, float]]]:
    """Lines of `id ||| text ||| features ||| score`. A sentence without any is an abstention."""
    lists: list[list[tuple[str, float]]] = []
    for number, line in numbered_lines(path):
        if not line.strip():
            continue
        place = f"{name_of(path)}:{number}"
        try:
            first, rest = line.split(_SEPARATOR, 1)
            text, _, last = rest.rsplit(_SEPARATOR, 2)
            sentence, score = int(first), float(last)
        except ValueError:
            raise CsmtError(f"{place}: expected `id ||| text ||| features ||| score`") from None
        if not math.isfinite(score):
            raise CsmtError(f"{place}: the score is {score}")
        if not max(len(lists) - 1, 0) <= sentence <= len(lists) + _MAX_SKIPPED_IDS:
            raise CsmtError(f"{place}: sentence {sentence} is out of order (ids count up from 0)")
        lists += ([] for _ in range(sentence + 1 - len(lists)))
        lists[sentence].append((text.strip(), score))
    return lists
