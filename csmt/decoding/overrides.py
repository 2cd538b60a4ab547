"""The user's word over the model's: a glossary, and the corrections that `csmt update` stored."""

import os
from collections.abc import Iterable, Iterator, Mapping

from csmt.decoding.terms import Forced, Term, Terms
from csmt.errors import CsmtError
from csmt.model.corrections import Corrections
from csmt.model.model import Model
from csmt.text.markup import strip_tags
from csmt.text.reading import FilePath

Glossary = FilePath | Mapping[str, str]

MAX_OFFERED_LENGTH = 4


def read_glossary(glossary: Glossary, model: Model) -> dict[str, str]:
    """A file's rows with an empty cell are terms not yet translated."""
    pairs: Iterable[tuple[str, str]]
    if isinstance(glossary, str | os.PathLike):
        from csmt.text.pairs import read_pairs

        name, pairs = os.fspath(glossary), read_pairs(glossary, model.reader.language, model.writer.language)
    elif isinstance(glossary, Mapping):
        name, pairs = "<glossary>", ((source.strip(), target.strip()) for source, target in glossary.items())
    else:
        raise CsmtError(f"a glossary is a file or a dict, not a {type(glossary).__name__}")
    entries: dict[tuple[str, ...], tuple[str, str]] = {}
    for source, target in filter(all, pairs):
        earlier = entries.setdefault(tuple(model.reader.tokenize(source)), (source, target))[1]
        if model.writer.language.lower(earlier) != model.writer.language.lower(target):
            raise CsmtError(f"{name}: {source!r} is given as both {earlier!r} and {target!r}; keep one")
    return dict(entries.values())


class Overrides:
    def __init__(self, model: Model, glossary: Mapping[str, str]) -> None:
        corrections = model.corrections or Corrections([], [], [])
        reader, writer, self._reader = model.reader, model.writer, model.reader
        self._glossary = Terms(
            model, (Term(tuple(reader.tokenize(s)), tuple(writer.tokenize(t))) for s, t in glossary.items())
        )
        self._learned = Terms(model, (Term(tuple(source), tuple(target)) for source, target in corrections.terms))
        self._phrases = {tuple(source): tuple(target) for source, target in corrections.phrases}
        self._texts = {tuple(reader.forms(source)): target for source, target in corrections.pairs}
        plain = ((strip_tags(source)[0], strip_tags(target)[0]) for source, target in corrections.pairs)
        self._sentences = {
            tuple(reader.tokenize(source)): target
            for source, target in (plain if reader.settings.protect else corrections.pairs)
        }
        self._tokenize_target = writer.tokenize

    def remembered(self, line: str) -> str | None:
        """The correction of a whole line, as it was given. One of the same letter case comes first."""
        if not self._texts:
            return None
        exact = self._texts.get(tuple(self._reader.forms(line)))
        return exact or (None if "<" in line else self._sentences.get(tuple(self._reader.tokenize(line))))

    def forced(self, keys: list[str]) -> dict[int, Forced]:
        if keys and (text := self._sentences.get(tuple(keys))) is not None:
            return dict.fromkeys(range(len(keys)), Forced(())) | {0: Forced(tuple(self._tokenize_target(text)))}
        return self._learned.find(keys, self._glossary.find(keys, {}))

    def offered(self, keys: list[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """The start, end and translation of each phrase that corrections taught."""
        for start in range(len(keys) if self._phrases else 0):
            for end in range(start + 1, min(start + MAX_OFFERED_LENGTH, len(keys)) + 1):
                if translation := self._phrases.get(tuple(keys[start:end])):
                    yield start, end, translation
