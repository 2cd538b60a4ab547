"""Parse trees, from Penn brackets, CoNLL-U or spaCy, as labelled spans of a sentence's letters."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, dropwhile, groupby

from csmt.errors import CsmtError
from csmt.text.language import Language
from csmt.text.memo import Memo
from csmt.text.reading import FilePath, name_of, numbered_lines

Node = tuple[int, int, str]  # start, end, label
Lines = Iterable[tuple[int, str]]

_BRACKETS_AND_WORDS = re.compile(r"[()]|[^\s()]+")
_FUNCTION_TAGS = re.compile(r"(?<=\w)[-=].*")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_ROOTS = ("", "ROOT", "TOP")
_RESPELLED = str.maketrans(
    dict.fromkeys('"“”„«»', "''") | dict.fromkeys("`‘’", "'") | dict.fromkeys("–—", "--") | {"ı": "i"}
)


@dataclass
class Tree:
    line: int
    words: list[str] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)  # over words; of two with one span, the higher comes later


class Letters(Memo[str]):
    """Text without what tokenisers and parsers change: spacing, case, accents, and the shapes of quotes and dashes."""

    def __init__(self, language: Language) -> None:
        def bare(text: str) -> str:
            spelled = unicodedata.normalize("NFKD", language.normalize(text)).casefold().translate(_RESPELLED)
            return "".join(letter for letter in spelled if unicodedata.category(letter)[0] not in "MZC")

        super().__init__(bare)

    def of(self, words: Iterable[str]) -> str:
        return "".join(map(self.__getitem__, words))

    def offsets(self, words: Iterable[str]) -> list[int]:
        return [0, *accumulate(len(self[word]) for word in words)]


def read_trees(path: FilePath, sentences: Sequence[str], letters: Letters) -> Iterator[Tree]:
    """One for each sentence. A blank sentence needs none, and an empty one, `()`, stands for a failed parse."""
    name, n_done, tree = name_of(path), 0, Tree(1)
    spellings = (letters.of(sentence.split()) for sentence in sentences)
    for tree in _read_file(path):
        spelled = letters.of(tree.words)
        while (expected := next(spellings, None)) == "" and spelled:
            n_done += 1
            yield Tree(tree.line)
        if expected is None:
            raise CsmtError(f"{name}:{tree.line}: more trees than the {len(sentences):,} target sentences")
        if tree.words and spelled != expected:
            found = " ".join(tree.words)
            raise CsmtError(
                f"{name}:{tree.line}: the tree's words ({found[:50]!r}) are not those of"
                f" target sentence {n_done + 1} ({sentences[n_done][:50]!r})"
            )
        n_done += 1
        yield tree
    if any(spellings):
        raise CsmtError(f"{name}:{tree.line}: the trees end at target sentence {n_done:,} of {len(sentences):,}")
    yield from [Tree(tree.line)] * (len(sentences) - n_done)


def parse(sentences: Iterable[str], model: str) -> Iterator[Tree]:
    try:
        import spacy
    except ImportError:
        raise CsmtError("--parser needs spaCy; in csmt's source folder, run: pip install '.[syntax]'") from None
    try:
        pipeline = spacy.load(model, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError):
        raise CsmtError(f"--parser: spaCy has no model {model!r}; install it, or name its folder") from None
    if not pipeline.has_pipe("parser"):
        raise CsmtError(f"--parser: the spaCy model {model!r} has no dependency parser")
    for line, document in enumerate(pipeline.pipe(sentences), 1):
        heads = [-1 if token.head.i == token.i else token.head.i for token in document]
        yield Tree(line, [token.text for token in document], _yields(heads, [token.pos_ for token in document]))


def _read_file(path: FilePath) -> Iterator[Tree]:
    lines = dropwhile(lambda line: not line[1].strip(), numbered_lines(path))
    for first in lines:
        read = _read_brackets if first[1].lstrip().startswith("(") else _read_conllu
        yield from read(chain([first], lines), name_of(path))


def _read_brackets(lines: Lines, name: str) -> Iterator[Tree]:
    """A tree may take several lines, if all but the first are indented."""
    tree, previous = Tree(1), ""
    starts: list[int] = []
    labels: list[str] = []
    for number, line in lines:
        if starts and line.startswith("("):
            break
        for token in _BRACKETS_AND_WORDS.findall(line):
            if token == "(":
                tree = tree if starts else Tree(number)
                starts.append(len(tree.words))
                labels.append("")
            elif not starts:
                raise CsmtError(f"{name}:{number}: {token[:40]!r} is outside any tree")
            elif token == ")":
                start, label = starts.pop(), labels.pop()
                if start < len(tree.words) and label not in _ROOTS:
                    tree.nodes.append((start, len(tree.words), label))
                if not starts:
                    yield tree
            elif previous == "(":
                labels[-1] = token if token.startswith("-") else _FUNCTION_TAGS.sub("", token)
            elif labels[-1] != "-NONE-":
                tree.words.append(_ESCAPE.sub(lambda found: _ESCAPES[found[0]], token))
            previous = token
    if starts:
        raise CsmtError(f"{name}:{tree.line}: the tree lacks {len(starts)} closing bracket{'s' * (len(starts) > 1)}")


def _read_conllu(lines: Lines, name: str) -> Iterator[Tree]:
    for is_blank, block in groupby(lines, lambda line: not line[1].strip()):
        rows = [(number, line.split("\t")) for number, line in block if not (is_blank or line.startswith("#"))]
        if rows:
            yield _dependency_tree(rows, name)


def _dependency_tree(rows: list[tuple[int, list[str]]], name: str) -> Tree:
    heads: list[int] = []
    tree, tags, places, last_joined = Tree(rows[0][0]), [], [], 0
    for number, row in rows:
        if len(row) != 10:
            raise CsmtError(f"{name}:{number}: expected a tree in brackets, or CoNLL-U's ten columns with tabs between")
        if joined := re.fullmatch(r"\d{1,9}-(\d{1,9})", row[0]):  # one written word, such as "del", for the next few
            tree.words.append(row[1])
            last_joined = int(joined[1])
        elif "." not in row[0]:
            if row[0] != str(len(heads) + 1) or not re.fullmatch(r"\d{1,9}", row[6]):
                raise CsmtError(f"{name}:{number}: expected word number {len(heads) + 1}, and the number of its head")
            if len(heads) >= last_joined:
                tree.words.append(row[1])
            places.append(len(tree.words) - 1)
            heads.append(int(row[6]) - 1)
            tags.append(row[3])
    try:
        tree.nodes = [(places[start], places[end - 1] + 1, label) for start, end, label in _yields(heads, tags)]
    except ValueError as error:
        raise CsmtError(f"{name}:{tree.line}: {error}") from None
    return tree


def _yields(heads: list[int], tags: list[str]) -> list[Node]:
    """Each word under its tag, and each head with all that depends on it as a phrase: NOUN-P."""
    dependents: dict[int, list[int]] = {}
    for word, head in enumerate(heads):
        dependents.setdefault(head, []).append(word)
    top_down = dependents.pop(-1, [])
    for word in top_down:
        top_down += dependents.get(word, ())
    if len(top_down) < len(heads):
        raise ValueError("the heads do not form a tree")
    spans = [(word, word + 1) for word in range(len(heads))]
    nodes = [(*span, tag) for span, tag in zip(spans, tags, strict=True)]
    for head in filter(dependents.__contains__, reversed(top_down)):
        starts, ends = zip(*(spans[word] for word in [head, *dependents[head]]), strict=True)
        spans[head] = min(starts), max(ends)
        nodes.append((*spans[head], f"{tags[head]}-P"))
    return nodes
