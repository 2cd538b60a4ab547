"""Text as the symbols that sacreBLEU counts."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from csmt.arrays import Ragged
from csmt.text.memo import Memo


class WordNumbering:
    """Numbers the tokens of the 13a tokeniser. Its rules never look across a space, so it sees each chunk once."""

    def __init__(self) -> None:
        from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

        self._tokenize = Tokenizer13a()
        self._ids: defaultdict[str, bytes] = defaultdict((n.to_bytes(4, sys.byteorder) for n in count()).__next__)
        self._chunks = Memo(self._number)

    def __call__(self, texts: Sequence[str]) -> Ragged:
        lookup = self._chunks.__getitem__
        return _from_bytes([b"".join(map(lookup, text.split())) for text in texts])

    def _number(self, chunk: str) -> bytes:
        return b"".join(self._ids[token] for token in self._tokenize(chunk).split())


def characters(texts: Sequence[str]) -> Ragged:
    """The code points of each text, without white space."""
    rows = ["".join(text.split()) for text in texts]
    values = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), "<i4").astype(np.int32, copy=False)
    return Ragged.from_lengths(values, list(map(len, rows)))


def _from_bytes(rows: list[bytes]) -> Ragged:
    return Ragged.from_lengths(np.frombuffer(b"".join(rows), np.int32), np.fromiter(map(len, rows), np.int64) // 4)
