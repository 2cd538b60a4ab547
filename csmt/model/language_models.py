"""A model's language models, each in a folder of its own."""

import shutil
import threading
from pathlib import Path
from typing import Any

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.ext.lm import Automaton
from csmt.lm.ngrams import LN_10, Ngrams
from csmt.model.description import LanguageModel
from csmt.storage import load_arrays, save_arrays
from csmt.text.marks import SPACING
from csmt.text.reading import FilePath
from csmt.text.vocabulary import END, N_RESERVED, UNKNOWN, Vocabulary

KENLM_FILE = "model.kenlm"


def save_language_model(folder: Path, ngrams: Ngrams, classes: Array | None = None) -> None:
    from csmt.lm.automaton import compile_ngrams

    save_arrays(folder, compile_ngrams(ngrams) | ({} if classes is None else {"classes": classes.astype(np.int32)}))


def save_kenlm(folder: Path, binary: FilePath) -> None:
    from csmt.lm.kenlm_binary import load_kenlm_binary

    load_kenlm_binary(binary)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(binary, folder / KENLM_FILE)


def open_language_model(folder: Path, description: LanguageModel, words: Vocabulary) -> "OwnModel | KenlmModel":
    if description.kind == "kenlm":
        return KenlmModel(folder, description.name, words)
    return OwnModel(description.name, load_arrays(folder), description.kind == "bilingual")


class OwnModel:
    def __init__(self, name: str, arrays: dict[str, Array], is_bilingual: bool = False) -> None:
        self.name, self.is_bilingual, self.classes = name, is_bilingual, arrays.pop("classes", None)
        self.automaton = Automaton(arrays)
        self.order = self.automaton.order

    def for_search(self) -> Automaton:
        return self.automaton

    def learn_words(self, words: list[str]) -> None:
        """Every word that this model knows has an id already."""

    def score(self, sentences: Ragged) -> Array:
        """ln p of each sentence of word ids, or of bilingual symbols."""
        symbols = sentences.values
        if self.classes is not None:
            symbols = self.classes[np.where(symbols < len(self.classes), symbols, UNKNOWN)]
        return self.automaton.score(symbols.astype(np.int32, copy=False), sentences.offsets)


class KenlmModel:
    """A binary file, which only kenlm can read, and only with the GIL."""

    is_bilingual = False
    classes = None

    def __init__(self, folder: Path, name: str, words: Vocabulary) -> None:
        from csmt.lm.arpa import escape
        from csmt.lm.kenlm_binary import load_kenlm_binary

        self.name, self._words, self._escape = name, words, escape
        self._model = load_kenlm_binary(folder / KENLM_FILE)
        self.order: int = self._model.order
        self._lock = threading.Lock()

    def for_search(self) -> "KenlmStates":
        return KenlmStates(self._model, self)

    def learn_words(self, words: list[str]) -> None:
        """Give ids to those that this model knows: it cannot list them beforehand."""
        with self._lock:
            self._words.add(word for word in words if self._escape(word.strip(SPACING)) in self._model)

    def spell(self, word: int) -> str:
        if N_RESERVED <= word < len(self._words):
            return self._escape(self._words.words[word].strip(SPACING))
        return "</s>" if word == END else "<unk>"

    def score(self, sentences: Ragged) -> Array:
        return LN_10 * np.array([self._model.score(" ".join(map(self.spell, row))) for row in sentences.tolist()])


class KenlmStates(list[Any]):
    """kenlm's states as numbers, as a search wants them: 0 is the empty context, and 1 follows <s>."""

    def __init__(self, model: Any, owner: KenlmModel) -> None:
        import kenlm

        self._new_state, self._model, self._spell = kenlm.State, model, owner.spell
        self += [kenlm.State(), kenlm.State()]
        model.NullContextWrite(self[0])
        model.BeginSentenceWrite(self[1])
        self._numbers = {self[0]: 0, self[1]: 1}

    def __call__(self, state: int, word: int) -> tuple[float, int]:
        after = self._new_state()
        score = self._model.BaseScore(self[state], self._spell(word), after)
        number = self._numbers.setdefault(after, len(self))
        if number == len(self):
            self.append(after)
        return LN_10 * score, number
