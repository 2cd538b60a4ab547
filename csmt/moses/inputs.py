"""Moses' richer kinds of input line: PLF lattices and XML markup. A bad line raises ValueError."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

LOWEST_SCORE = -100
XML_MODES = ("pass-through", "ignore", "exclusive", "inclusive")

_PLF_PIECE = re.compile(
    r"""\s*+(?:
        \(\s*+(?P<word>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*+,(?P<numbers>[^()]*+)\)
        |(?P<opening>\()|(?P<closing>\))|,|(?P<stray>\S)
    )""",
    re.VERBOSE,
)
_BACKSLASHED = re.compile(r"\\(.)")
_TAG = re.compile(r"<(/?)\s*+([^\s<>/]++)([^<>]*+)>")
_ATTRIBUTE = re.compile(r'(?<![\w-])([\w-]++)="((?:[^"\\]|\\.)*+)"')
_SPAN = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_UNSUPPORTED_TAGS = ("wall", "zone", "ne", "update", "weight-overwrite", "coord")


class InputArc(NamedTuple):
    """A source word, or a translation that the markup supplies. Scores are natural logs."""

    start: int
    end: int
    word: str
    scores: tuple[float, ...] = ()
    translation: tuple[str, ...] | None = None
    is_barred: bool = False  # a word that only a supplied translation may cover


def parse_plf(line: str, n_scores: int) -> tuple[int, list[InputArc]]:
    """The last node, and the arcs in order of their start: `((('word', 0.5, 1),),)` has one node with one arc."""
    arcs: list[InputArc] = []
    depth = node = 0
    is_closed = False
    for piece in _PLF_PIECE.finditer(line.rstrip()):
        kind = piece.lastgroup
        if kind == "numbers" and depth == 2:
            arcs.append(_plf_arc(node, piece["word"], piece["numbers"], n_scores))
        elif kind == "opening" and depth < 2 and not is_closed:
            depth += 1
        elif kind == "closing" and depth:
            depth -= 1
            node, is_closed = node + depth, not depth
        elif kind or not depth:
            found = line[piece.start() :].strip()[:30]
            raise ValueError(f"expected a PLF lattice such as ((('word',0.5,1),),), found {found!r}")
    if depth:
        raise ValueError("the lattice lacks a closing bracket")
    for arc in arcs:
        if arc.end > node:
            raise ValueError(f"the arc {arc.word[:40]!r} goes past the end of the lattice")
    if not _reaches(arcs, node):
        raise ValueError("no path leads through the lattice")
    return node, arcs


def _plf_arc(node: int, quoted: str, numbers: str, n_scores: int) -> InputArc:
    word = _BACKSLASHED.sub(r"\1", quoted[1:-1])
    *scores, jump = map(str.strip, numbers.rstrip().removesuffix(",").split(","))
    if word.split() != [word] or word == "*EPS*":
        raise ValueError(f"an arc must hold one word, not {word[:40]!r}")
    if len(scores) != n_scores or not re.fullmatch("[1-9][0-9]{0,8}", jump):
        raise ValueError(f"the arc {word[:40]!r} needs {n_scores} scores (num-input-features) and a jump of 1 or more")
    return InputArc(node, node + int(jump), word, tuple(map(_log_score, scores)))


def _reaches(arcs: list[InputArc], node: int) -> bool:
    reached = {0}
    for arc in arcs:
        if arc.start in reached and not arc.is_barred:
            reached.add(arc.end)
    return node in reached


def _log_score(text: str) -> float:
    try:
        probability = float(text)
    except ValueError:
        probability = math.nan
    if not 0 <= probability < math.inf:
        raise ValueError(f"expected a probability, found {text[:40]!r}")
    return max(math.log(probability), LOWEST_SCORE) if probability else LOWEST_SCORE


def parse_xml(line: str, mode: str) -> tuple[list[str], list[InputArc]]:
    """The words without the tags, and the arcs in order of their start."""
    words, elements = (line.split(), []) if mode == "pass-through" else _elements(line)
    supplied = [] if mode == "ignore" else [arc for element in elements for arc in _options(*element, len(words))]
    hidden_until = [0] * len(words)
    for arc in supplied if mode == "exclusive" else ():
        hidden_until[arc.start] = max(hidden_until[arc.start], arc.end)
    arcs, end = list(supplied), 0
    for at, word in enumerate(words):
        end = max(end, hidden_until[at])
        arcs.append(InputArc(at, at + 1, word, is_barred=at < end))
    arcs.sort(key=lambda arc: arc.start)
    if not _reaches(arcs, len(words)):
        raise ValueError("marked spans overlap, so that some words cannot be translated")
    return words, arcs


def _elements(line: str) -> tuple[list[str], list[tuple[str, str, int, int]]]:
    """The words, and each element's name, attributes, start and end."""
    words: list[str] = []
    opened: list[tuple[str, str, int]] = []
    elements = []
    pieces = _TAG.split(line)
    for at in range(0, len(pieces), 4):
        if "<" in pieces[at]:
            raise ValueError("a < that opens no tag; write it as &lt;")
        words += pieces[at].split()
        if at + 1 < len(pieces):
            is_closing, name, attributes = pieces[at + 1 : at + 4]
            if not is_closing:
                opened.append((name, attributes, len(words)))
            if is_closing or attributes.rstrip().endswith("/"):
                if not opened or opened[-1][0] != name:
                    raise ValueError(f"</{name[:40]}> closes no tag of that name")
                elements.append((*opened.pop(), len(words)))
    if opened:
        raise ValueError(f"<{opened[-1][0][:40]}> is never closed")
    return words, elements


def _options(name: str, attributes: str, start: int, end: int, n_words: int) -> Iterator[InputArc]:
    if name in _UNSUPPORTED_TAGS:
        raise ValueError(f"the tag <{name}> is not supported")
    values = {key: value.replace('\\"', '"') for key, value in _ATTRIBUTE.findall(attributes)}
    if "span" in values:
        span = _SPAN.fullmatch(values["span"])
        start, end = (int(span[1]), int(span[2] or span[1]) + 1) if span else (0, 0)
    texts = [text for key in ("translation", "english") if values.get(key) for text in values[key].split("||")]
    probabilities = values["prob"].split("||") if values.get("prob") else ["1"] * len(texts)
    if len(probabilities) != len(texts):
        raise ValueError(f"<{name[:40]}> has {len(texts)} translations and {len(probabilities)} probabilities")
    if texts and not start < end <= n_words:
        raise ValueError(f"<{name[:40]}> must cover at least one of the line's words")
    for text, probability in zip(texts, probabilities, strict=True):
        yield InputArc(start, end, "", (_log_score(probability),), tuple(text.split()))
