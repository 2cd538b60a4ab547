"""Files and streams as lines. Text is UTF-8, and only a line feed ends a line."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csmt.errors import CsmtError

FilePath = str | os.PathLike[str]
TextInput = FilePath | Iterable[str]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_BLOCK_BYTES = 1 << 20
_BOM = "\ufeff".encode()


@dataclass(frozen=True)
class Text:
    """Lines, with the name by which messages call them."""

    name: str
    lines: list[str]


@contextmanager
def open_bytes(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file, unpacking it if its name ends in .gz, .xz or .bz2. The name `-` is standard input."""
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if path == "-" else opener(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise CsmtError(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}") from error


def name_of(path: FilePath) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def plain_suffix(path: FilePath) -> str:
    """The lowercased ending of a file's name, not counting that of its compression."""
    name = Path(os.fspath(path).lower())
    return name.with_suffix("").suffix if name.suffix in _OPENERS else name.suffix


def read_blocks(path: FilePath) -> Iterator[tuple[int, str]]:
    """Yield whole lines as soon as they arrive: the first one's number, and their text without the last line feed."""
    number = 1
    for block in _whole_lines(path):
        if number == 1:
            block = block.removeprefix(_BOM)
        if block:
            block = block.removesuffix(b"\n")
            yield from _decode(block, name_of(path), number)
            number += block.count(b"\n") + 1


def _whole_lines(path: FilePath) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        while block := stream.read1(_BLOCK_BYTES):
            yield block if block.endswith(b"\n") else block + stream.readline()


def _decode(block: bytes, name: str, number: int) -> Iterator[tuple[int, str]]:
    """Yield the lines before any fault, so that a streaming command answers them, and then raise."""
    try:
        text, fault = block.decode(), block.find(b"\0")  # UTF-16 without a BOM passes for UTF-8 full of NULs
    except UnicodeDecodeError as error:
        text, fault = "", error.start
    if fault < 0:
        yield number, text
        return
    if (end := block.rfind(b"\n", 0, fault)) >= 0:
        yield from _decode(block[:end], name, number)
    line = number + block.count(b"\n", 0, fault)
    raise CsmtError(f"{name}:{line}: not UTF-8 text (byte 0x{block[fault]:02X}); save the file as UTF-8")


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    for first, block in read_blocks(path):
        yield from enumerate(block.split("\n"), first)


def read_text(source: TextInput, name: str = "<lines>") -> Text:
    """The lines of a file, or lines given as strings, which messages will call `name`."""
    if isinstance(source, str | os.PathLike):
        return Text(name_of(source), [line for _, block in read_blocks(source) for line in block.split("\n")])
    lines = list(source)
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise CsmtError(f"{name}:{number}: expected a string, found {type(line).__name__}")
    return Text(name, lines)


def stream_sentences(source: TextInput) -> Iterator[str]:
    """The lines of `read_text`, holding little of a file at a time. Ends in an error if all were blank."""
    if isinstance(source, str | os.PathLike):
        name, blocks = name_of(source), (block.split("\n") for _, block in read_blocks(source))
    else:
        text = read_text(source)
        name, blocks = text.name, (lines for lines in [text.lines])
    filled: list[str] = []
    for lines in blocks:
        filled = filled or [line for line in lines if line.strip()][:1]
        yield from lines
    require_sentences(Text(name, filled))


def several(inputs: TextInput | Iterable[TextInput] | None) -> list[TextInput]:
    """A list of texts, from one text or from many. A list of strings is the lines of one, so list files as Paths."""
    if inputs is None:
        return []
    if isinstance(inputs, str | os.PathLike):
        return [inputs]
    items: list[Any] = list(inputs)
    are_texts = any(isinstance(item, os.PathLike | Iterable) and not isinstance(item, str | bytes) for item in items)
    return items if are_texts else [items]


def require_sentences(text: Text) -> None:
    if not any(map(str.strip, text.lines)):
        raise CsmtError(f"{text.name}:1: no sentences")


def require_parallel(texts: Sequence[Text]) -> None:
    shortest, longest = (pick(texts, key=lambda text: len(text.lines)) for pick in (min, max))
    n_short, n_long = len(shortest.lines), len(longest.lines)
    if n_short != n_long:
        raise CsmtError(
            f"{shortest.name}:{n_short + 1}: line missing "
            f"({longest.name} has {n_long} lines, {shortest.name} has {n_short})"
        )
