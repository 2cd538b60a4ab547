"""A character model for spelling unknown Arabic words, trained on the names that the corpus itself transliterates."""

import re
import tempfile
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np

from csmt.arrays import Ragged, group, pack
from csmt.decoding.transliteration import is_arabic_word
from csmt.model.model import Model
from csmt.morphology.arabic.orthography import romanize
from csmt.pipeline.corpora import Corpus, load_corpus
from csmt.pipeline.recipe import make_recipe
from csmt.pipeline.stages import Resources, share, stored_texts
from csmt.pipeline.views import merge_views
from csmt.progress import reporting
from csmt.text.marks import SPACING

MIN_NAMES = 50  # with fewer, the table of letters serves

_LM_ORDER = 4
_WEIGHTS = {"lm": 0.03, "monolingual_lm": 0.03, "word_penalty": -0.1}  # a new name owes little to other words
_MIN_LINK_SHARE = 0.3  # of the Arabic word's occurrences
_MIN_LIKENESS = 0.65
_MIN_CONSONANTS, _MIN_CONSONANTS_OF_PLAIN_WORD = 2, 4
_DIGRAPHS = [("ph", "f"), ("x", "ks"), ("c(?=[eiyh])", "s")]
_SOUND_CLASSES = str.maketrans("pvcqgjzd", "bfkkkkst", "aeiouywh")


def transliterator(
    folder: Path, resources: Resources, source: Path, links: Path, target: Path, held_out: Path | None
) -> None:
    """Writes a model, or nothing if the corpus has too few names."""
    from csmt.pipeline.plan import Plan

    views, target_words = merge_views([source], [links], target, held_out), load_corpus(target)[0]
    names = mine_names((views.source_words, views.source), (target_words, views.target), views.links)
    if len(names) < MIN_NAMES:
        return
    arabic, latin = zip(*names, strict=True)
    vocabulary = [word.lower() for word in target_words.words if word.isalpha()]
    recipe = make_recipe("ar", "und", unit="char", lm_order=_LM_ORDER, max_phrase_length=3, bilingual_order=0)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, reporting(False):
        texts = stored_texts(Path(scratch), source=arabic, target=latin, monolingual=vocabulary)
        share(Plan(recipe, texts, has_monolingual=True).model().run(Path(scratch), resources), folder)
    model = Model(folder)
    model.redescribe(replace(model.description, weights=model.description.weights | _WEIGHTS))


def mine_names(source: Corpus, target: Corpus, links: Ragged) -> list[tuple[str, str]]:
    """Linked words that sound alike, with the target in lower case."""
    (source_words, sources), (target_words, targets) = source, target
    sentences = links.row_ids()
    linked = (side.values[side.offsets[sentences] + links.values[:, at]] for at, side in enumerate([sources, targets]))
    keys, occurrences = group(pack(next(linked), next(linked), len(target_words)))
    is_usual = occurrences.lengths >= _MIN_LINK_SHARE * np.bincount(sources.values)[keys // len(target_words)]
    ids = (divmod(key, len(target_words)) for key in keys[is_usual].tolist())
    pairs = ((source_words.words[one], target_words.words[other].strip(SPACING)) for one, other in ids)
    return sorted({(arabic, latin.lower()) for arabic, latin in pairs if _sound_alike(arabic, latin)})


def _sound_alike(arabic: str, latin: str) -> bool:
    """A capital marks a likely name. Other words must agree in more consonants, and in all of them."""
    from rapidfuzz.distance import Levenshtein

    if not (is_arabic_word(arabic) and latin.isalpha()):
        return False
    heard, written = _consonants(romanize(arabic)), _consonants(latin)
    if latin.istitle():
        return len(written) >= _MIN_CONSONANTS and Levenshtein.normalized_similarity(heard, written) >= _MIN_LIKENESS
    return len(written) >= _MIN_CONSONANTS_OF_PLAIN_WORD and heard == written


def _consonants(word: str) -> str:
    """With one letter for those that Arabic spelling confuses, and none doubled."""
    word = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode()
    for pattern, sound in _DIGRAPHS:
        word = re.sub(pattern, sound, word)
    return re.sub(r"(.)\1+", r"\1", word).translate(_SOUND_CLASSES)
