"""The stages that estimate the parts of a model."""

import math
import tempfile
from pathlib import Path

import numpy as np

from csmt.arrays import Ragged, pack, rank
from csmt.errors import CsmtError
from csmt.lm.arpa import read_arpa
from csmt.lm.classes import cluster_words
from csmt.lm.kenlm_binary import is_kenlm_binary
from csmt.lm.kneser_ney import estimate
from csmt.model.in_memory import write_simple_model
from csmt.model.language_models import save_kenlm, save_language_model
from csmt.morphology.approximation import build_approximator
from csmt.morphology.registry import segmenter_class
from csmt.pipeline.corpora import load_corpus, load_rows, row_hashes, training_rows
from csmt.pipeline.stages import Resources
from csmt.pipeline.views import merge_views
from csmt.progress import reporting
from csmt.storage import load_arrays, save_arrays
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.building import TableBuilder, TableRecipe
from csmt.tables.table import PhraseTable
from csmt.text.language import Language
from csmt.text.marks import SPACING
from csmt.text.vocabulary import N_RESERVED, UNKNOWN, Vocabulary

_SHARD_TOKENS = 100_000  # small shards sort in cache
_MIN_SHARD_TOKENS = 20_000
_BYTES_PER_SHARD_TOKEN = 1200
_BYTES_PER_CORPUS_TOKEN = 150
_BASE_BYTES = 500 << 20  # mostly the aligner's batches
_RECASER_ORDER = 3


def phrase_table(
    folder: Path,
    resources: Resources,
    sources: list[Path],
    links: list[Path],
    target: Path,
    held_out: Path | None,
    recipe: TableRecipe,
    bilingual_order: int,
) -> None:
    """Writes `table`, the source `words`, and the `bilingual` language model (Niehues et al. 2011)."""
    views = merge_views(sources, links, target, held_out)
    n_shards = shard_count(len(views.source.values), resources)
    corpus = AlignedCorpus.build(views.source, views.target, views.links)
    save_arrays(folder, {"words": views.source_words.to_array()})
    contexts = None
    if bilingual_order:
        linked = np.where(corpus.first_sources < 0, UNKNOWN, corpus.source.values[corpus.first_sources])
        pairs, ids = rank(pack(corpus.target.values, linked, len(views.source_words)))
        contexts = ids + N_RESERVED
        ngrams = estimate(corpus.target.with_values(contexts), len(pairs) + N_RESERVED, bilingual_order)
        save_language_model(folder / "bilingual", ngrams)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        builder = TableBuilder(
            corpus, len(views.source_words), recipe, n_shards, Path(scratch), contexts, views.is_novel
        )
        builder.build(folder / "table", resources.threads)


def shard_count(n_tokens: int, resources: Resources) -> int:
    """Refuses a bound on memory that no size of shard would meet."""
    size = _SHARD_TOKENS
    if resources.memory:
        fixed, per_token = _BASE_BYTES + n_tokens * _BYTES_PER_CORPUS_TOKEN, _BYTES_PER_SHARD_TOKEN * resources.threads
        size = min(size, (resources.memory - fixed) // per_token)
        if size < min(_MIN_SHARD_TOKENS, n_tokens):
            needed = math.ceil((fixed + _MIN_SHARD_TOKENS * per_token) / 2**20)
            raise CsmtError(f"--memory must be at least {needed}M for this corpus")
    return max(math.ceil(n_tokens / size), 2)


def word_classes(folder: Path, resources: Resources, target: Path, n_classes: int) -> None:
    words, corpus = load_corpus(target)
    save_arrays(folder, {"classes": cluster_words(corpus, len(words), n_classes)})


def language_model(
    folder: Path,
    resources: Resources,
    source: Path,
    target: Path,
    held_out: Path | None,
    order: int,
    with_monolingual: bool,
    classes: Path | None = None,
) -> None:
    corpus, n_pairs = load_rows(target), len(load_rows(source))
    more = np.arange(n_pairs, len(corpus) if with_monolingual else n_pairs)
    rows = training_rows(held_out, n_pairs)
    if held_out and len(more):  # monolingual text often includes the target side, and so the references
        hashes = row_hashes(corpus)
        more = more[~np.isin(hashes[more], np.delete(hashes[:n_pairs], rows))]
    corpus = corpus.take(np.concatenate([rows, more]))
    class_of = load_arrays(classes)["classes"] if classes else None
    if class_of is not None:
        corpus = corpus.with_values(class_of[corpus.values])
    with reporting(False if classes else None):  # classes are too few for discounts to be estimated, which is no news
        save_language_model(
            folder, estimate(corpus, int(corpus.values.max()) + 1, order, threads=resources.threads), class_of
        )


def given_language_model(folder: Path, resources: Resources, path: Path, target: Path) -> None:
    """Writes `lm`, and the target `words` with the model's own added."""
    words = load_corpus(target)[0]
    if is_kenlm_binary(path):
        save_kenlm(folder / "lm", path)
    else:
        ngrams = read_arpa(path, words)
        held = {words.words[word] for word in ngrams.levels[0].words.tolist()}
        # A word that the model lacks is scored without its spacing marks, or else in lowercase.
        forms = ((word, word.strip(SPACING), word.strip(SPACING).lower()) for word in words.words[N_RESERVED:])
        scored_as = words.lookup(next(filter(held.__contains__, each), "") for each in forms)
        save_language_model(folder / "lm", ngrams, np.concatenate([np.arange(N_RESERVED), scored_as]))
    save_arrays(folder, {"words": words.to_array()})


def approximator(folder: Path, resources: Resources, table: Path, language: str, analyzer: Path | None) -> None:
    words = Vocabulary.from_array(load_arrays(table)["words"])
    known = np.flatnonzero(PhraseTable.load(table / "table").translatable_words())
    loaded = [segmenter_class("analyzer").load(analyzer / "segmenter", Language(language))] if analyzer else []
    build_approximator(folder, Language(language), words, known, loaded)


def recaser(folder: Path, resources: Resources, tokens: Path) -> None:
    """A model that translates lowercase to cased text, word by word."""
    (lower_words, lower), (cased_words, cased) = load_corpus(tokens / "target"), load_corpus(tokens / "cased")
    pairs, ids = rank(pack(lower.values, cased.values, len(cased_words)))
    sources, targets = np.divmod(pairs, len(cased_words))
    probabilities, offsets = np.bincount(ids) / np.bincount(lower.values)[sources], np.arange(len(pairs) + 1)
    sides = (lower_words, Ragged(sources, offsets)), (cased_words, Ragged(targets, offsets))
    weights = {"phrase": 0.2, "lm": 0.8, "distortion": 0, "word_penalty": 0, "phrase_penalty": 0, "unknown": 1}
    write_simple_model(folder, *sides, probabilities, estimate(cased, len(cased_words), _RECASER_ORDER), weights, 0)
