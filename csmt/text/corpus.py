"""A training corpus, gathered from any number of files."""

from collections.abc import Sequence

from csmt.errors import CsmtError
from csmt.text.language import Language
from csmt.text.pairs import read_pairs
from csmt.text.reading import FilePath, TextInput, read_text, require_parallel, require_sentences


def read_corpus(
    sources: Sequence[TextInput],
    targets: Sequence[TextInput],
    pair_files: Sequence[FilePath],
    source_lang: Language,
    target_lang: Language,
) -> tuple[list[str], list[str]]:
    """Both sides, as they were written: first `sources`, each beside its own of `targets`, and then the pair files."""
    if len(sources) != len(targets):
        raise CsmtError(f"each source needs one target, but {len(sources)} and {len(targets)} were given")
    if not sources and not pair_files:
        raise CsmtError("no training text: give a source and a target, or a file of pairs")
    source_lines: list[str] = []
    target_lines: list[str] = []
    for source_input, target_input in zip(sources, targets, strict=True):
        source, target = read_text(source_input, "<source>"), read_text(target_input, "<target>")
        require_sentences(source)
        require_sentences(target)
        require_parallel([source, target])
        source_lines += source.lines
        target_lines += target.lines
    for path in pair_files:
        pairs = read_pairs(path, source_lang, target_lang)
        source_lines += (source for source, _ in pairs)
        target_lines += (target for _, target in pairs)
    return source_lines, target_lines
