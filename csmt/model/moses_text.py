"""Raw text for an imported model, which knows words as Moses' scripts tokenise, escape and truecase them."""

import re
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.model.description import TextSettings
from csmt.model.source import SourceReader
from csmt.model.target import TargetWriter
from csmt.morphology.segmenter import Reversible
from csmt.storage import load_arrays, save_arrays
from csmt.text.memo import Memo
from csmt.text.reading import FilePath, name_of, numbered_lines
from csmt.text.vocabulary import Vocabulary

MOSES_UNIT = "moses"
TRUECASER = "truecaser"

_CASINGS = re.compile(r"\S+ \(\d+/\d+\)( \S+ \(\d+\))*")
_SENTENCE_ENDS = {".", ":", "?", "!"}
_BEFORE_FIRST_WORD = {"(", "&apos;", "&quot;", "&#91;", "&#93;"}


def save_truecaser(folder: Path, path: FilePath) -> None:
    """Each line of Moses' file has a word's casings with their counts, the usual one first."""
    usual, others = [], []
    for number, line in numbered_lines(path):
        if fields := line.split():
            if not _CASINGS.fullmatch(" ".join(fields)):
                raise CsmtError(
                    f"{name_of(path)}:{number}: expected a truecase model's line, such as: the (9/10) The (1)"
                )
            usual.append(fields[0])
            others += fields[2::2]
    if not usual:
        raise CsmtError(f"{name_of(path)}:1: the truecase model is empty")
    save_arrays(folder / TRUECASER, {"usual": Vocabulary(usual).to_array(), "others": Vocabulary(others).to_array()})


class MosesReader(SourceReader):
    def __init__(self, settings: TextSettings, folder: Path) -> None:
        from sacremoses import MosesTokenizer

        super().__init__(settings)
        self._split = MosesTokenizer(self.language.code).tokenize
        casings = {name: Vocabulary.from_array(array).ids for name, array in load_arrays(folder / TRUECASER).items()}
        self._usual = {word.lower(): word for word in casings.get("usual", ())}
        self._seen = set(casings.get("others", ()))

    def forms(self, line: str) -> list[str]:
        """A word gets its usual casing if it starts a sentence, or was never seen as it is."""
        forms, is_first = [], True
        for token in self._split(self.language.normalize(line)):
            forms.append(self._usual.get(token.lower(), token) if is_first or token not in self._seen else token)
            is_first = token in _SENTENCE_ENDS or (is_first and token in _BEFORE_FIRST_WORD)
        return forms

    def _key(self, form: str) -> str:
        return form if self.settings.casing == "none" else form.lower()  # as Moses does it, even in Turkish


class MosesWriter(TargetWriter):
    def __init__(self, settings: TextSettings, segmenter: Reversible | None = None) -> None:
        from sacremoses import MosesDetokenizer

        super().__init__(settings, segmenter)
        self._detokenizer = MosesDetokenizer(self.language.code)
        self._unescaped = Memo(self._detokenizer.unescape_xml)

    def write(self, tokens: list[str], offsets: Array, copies: frozenset[str]) -> list[str]:
        sentences = Ragged(np.zeros(0), offsets)
        tokens = self._capitalize(list(map(self._unescaped.__getitem__, tokens)), sentences, copies)
        return [self._detokenizer.detokenize(words, unescape=False) for words in sentences.split(tokens)]
