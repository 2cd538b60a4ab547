"""Raw source text to tokens, the same way in training and in translation."""

from csmt.model.description import TextSettings
from csmt.morphology.arabic.orthography import from_buckwalter, normalize_orthography
from csmt.text.language import Language
from csmt.text.marks import SPACING
from csmt.text.markup import BRACED, is_number, is_protected
from csmt.text.memo import Memo
from csmt.text.sentences import split_sentences
from csmt.text.tokenizer import Tokenizer

SPACE = SPACING  # the token for a space, when tokens are characters


def split_characters(line: str) -> list[str]:
    return list(SPACE.join(line.split()))


class SourceReader:
    """A token has a form, which is how a copy of it is written, and a key, by which it is looked up."""

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self.language = Language(settings.source_lang)
        self._tokenizer = Tokenizer(self.language) if settings.unit == "word" else None
        self._chunks = Memo(self._split_chunk)
        self.keys = Memo(self._key)

    def forms(self, line: str) -> list[str]:
        if self.settings.unit == "char":
            return split_characters(self._normalize(line))
        if not self.settings.normalize:
            return line.split()
        if self.settings.protect and "{" in line:  # a placeholder may hold spaces, so an empty one stands in
            braced = (" ".join(self.language.normalize(found).split()) for found in BRACED.findall(line))
            return [
                BRACED.sub(lambda found: next(braced, found[0]), form) for form in self._forms(BRACED.sub("{}", line))
            ]
        return self._forms(line)

    def _forms(self, line: str) -> list[str]:
        chunks = self._chunks
        return [form for chunk in line.split() for form in chunks[chunk]]

    def tokenize(self, line: str) -> list[str]:
        """The keys of a line's tokens."""
        return list(map(self.keys.__getitem__, self.forms(line)))

    def sentences(self, line: str) -> list[str]:
        return split_sentences(line, self._tokenizer) if self._tokenizer else [line]

    def _normalize(self, text: str) -> str:
        return self.language.normalize_source(from_buckwalter(text) if self.settings.buckwalter else text)

    def _split_chunk(self, chunk: str) -> list[str]:
        normal = self._normalize(chunk)
        if self._tokenizer:
            return self._tokenizer.tokenize(normal)
        return ["".join(normal.split()) or chunk]  # the user's token stays one token, as their links count it

    def _key(self, form: str) -> str:
        key = form.strip(SPACING)
        if not self._tokenizer:
            key = form
        elif key in "\"'":  # only its spacing tells which way a straight quote faces
            return form
        elif self.settings.protect and is_protected(key) and not is_number(key):
            return key
        if self.settings.casing != "none":
            key = self.language.lower(key)
        return (normalize_orthography(key) or key) if self.settings.normalize_arabic else key
