"""Translation memories in TMX."""

import re
from typing import NoReturn
from xml.parsers import expat

from csmt import progress
from csmt.errors import CsmtError
from csmt.text.language import primary_code
from csmt.text.markup import PLACEHOLDERS
from csmt.text.reading import FilePath, name_of, open_bytes

_VARIABLE = re.compile("|".join(PLACEHOLDERS)).fullmatch  # such as {name}, which is part of the sentence
_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # these hold the markup of the original document, not its text
_PLACEHOLDER = "\0"  # no XML text can hold it
_BETWEEN_WORDS = re.compile(rf"(?<=[\w.,;:!?]){_PLACEHOLDER}+(?=\w)")


def read_tmx(path: FilePath, source: str, target: str) -> list[tuple[str, str]]:
    """The text of each unit that has both language codes. Of two regions' variants, the first is taken."""
    name = name_of(path)
    reader = _Reader(name, source, target)
    with open_bytes(path) as stream:
        try:
            reader.parser.ParseFile(stream)
        except expat.ExpatError as error:
            raise CsmtError(f"{name}:{error.lineno}: not well-formed XML ({expat.ErrorString(error.code)})") from None
        except CsmtError:
            raise
        except (ValueError, LookupError) as error:
            raise CsmtError(f"{name}:1: {error}; save the file as UTF-8") from None
    if not reader.pairs and reader.languages:
        found = ", ".join(sorted(reader.languages))
        raise CsmtError(f"{name}:1: no unit has both {source} and {target}; the file has {found}")
    if reader.n_skipped:
        progress.say(f"{name}: skipped {reader.n_skipped:,} units that lack {source} or {target}")
    return reader.pairs


class _Reader:
    def __init__(self, name: str, source: str, target: str) -> None:
        self.pairs: list[tuple[str, str]] = []
        self.languages: set[str] = set()
        self.n_skipped = 0
        self._name, self._source, self._target = name, source, target
        self._open: list[str] = []
        self._original = self._language = ""
        self._variants: list[tuple[str, str]] = []
        self._pieces: list[str] | None = None  # of the segment being read
        self._n_formatting = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._add_text
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._open and tag != "tmx":
            self._fail(f"not a TMX file (it starts with <{tag}>)")
        self._open.append(tag)
        if tag == "header":
            self._original = attributes.get("srclang", "").lower()
        elif tag == "tuv":
            self._language = (attributes.get("xml:lang") or attributes.get("lang", "")).strip().lower()
            if not self._language:
                self._fail("<tuv> lacks xml:lang")
            self.languages.add(self._language)
        elif tag == "seg":
            self._pieces = []
        elif tag in _FORMATTING:
            if tag == "ph":
                self._add_text(_PLACEHOLDER)
            self._n_formatting += 1

    def _add_text(self, text: str) -> None:
        if self._pieces is not None and (not self._n_formatting or _VARIABLE(text)):
            self._pieces.append(text)

    def _end(self, _: str) -> None:
        tag = self._open.pop()
        if tag in _FORMATTING:
            self._n_formatting -= 1
        elif tag == "seg":
            text = "".join(self._pieces or [])
            if _PLACEHOLDER in text:  # often a line break or a tab
                text = _BETWEEN_WORDS.sub(" ", text).replace(_PLACEHOLDER, "")
            self._variants.append((self._language, text))
            self._pieces = None
        elif tag == "tu":
            self._end_unit()

    def _end_unit(self) -> None:
        variants, self._variants = self._variants, []
        variants.sort(key=lambda variant: variant[0] != self._original)
        sources, targets = (
            [text for language, text in variants if primary_code(language) == code]
            for code in (self._source, self._target)
        )
        if self._source == self._target:  # such as en-US to en-GB
            targets = targets[1:]
        if sources and targets:
            self.pairs.append((sources[0], targets[0]))
        else:
            self.n_skipped += 1

    def _refuse_entity(self, entity: str, *_: object) -> None:
        self._fail(f"the entity &{entity}; is not one of XML's own; write out its text")

    def _fail(self, cause: str) -> NoReturn:
        raise CsmtError(f"{self._name}:{self.parser.CurrentLineNumber}: {cause}")
