"""Cutting a long line into sentences."""

import regex

from csmt.text.tokenizer import Tokenizer

LONG_LINE = 100  # characters; corpora have many shorter lines of two sentences, so models know them

_ENDING = regex.compile(r"(?<!\S)(\S*[.!?؟।。])[\"'”’»)]*\s+(?=[\"'“‘«(¿¡]*[\p{Lu}\p{Lo}])")
_INITIAL_OR_ORDINAL = regex.compile(r"\W*(?:\p{Lu}|\d{1,2})\.").fullmatch


def split_sentences(line: str, tokenizer: Tokenizer) -> list[str]:
    if len(line) <= LONG_LINE:
        return [line]
    sentences, start = [], 0
    for ending in _ENDING.finditer(line):
        if len(tokenizer.split_chunk(ending[1])[-1]) == 1 and not _INITIAL_OR_ORDINAL(ending[1]):  # not `Dr.` or `...`
            sentences.append(line[start : ending.end()])
            start = ending.end()
    return [*sentences, line[start:]]
