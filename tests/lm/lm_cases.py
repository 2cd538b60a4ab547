"""Seeded corpora and a plain backoff scorer, shared by the language-model tests."""

import io
import math
import random

from csmt.lm.arpa import write_arpa


def sentences(seed, n=300, n_words=60):
    """Zipfian words, each leaning on the one before."""
    rng = random.Random(seed)
    weights = [1 / rank**1.3 for rank in range(1, n_words + 1)]
    result = []
    for _ in range(n):
        words = rng.choices(range(n_words), weights, k=rng.randrange(12))
        result.append([f"w{word if rng.random() < 0.8 else words[i - 1] + 1}" for i, word in enumerate(words)])
    return result


def arpa_text(ngrams, vocabulary):
    stream = io.BytesIO()
    write_arpa(ngrams, vocabulary.words, stream)
    return stream.getvalue().decode()


def entries_of(text):
    """{words: (log10 p, backoff)}"""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {tuple(row[1].split(" ")): (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


def text_of(entries):
    lengths = range(1, max(map(len, entries)) + 1)
    text = "\\data\\\n" + "".join(f"ngram {n}={sum(len(words) == n for words in entries)}\n" for n in lengths)
    for n in lengths:
        text += f"\n\\{n}-grams:\n"
        for words, (log_prob, backoff) in entries.items():
            if len(words) == n:
                text += f"{log_prob}\t{' '.join(words)}" + (f"\t{backoff}\n" if backoff else "\n")
    return text + "\n\\end\\\n"


def backed_off(entries, words):
    if words in entries:
        return entries[words][0]
    return entries.get(words[:-1], (0, 0))[1] + backed_off(entries, words[1:])


def sentence_log_prob(entries, words):
    words = ("<s>", *(word if (word,) in entries else "<unk>" for word in words), "</s>")
    return math.log(10) * sum(backed_off(entries, words[:end]) for end in range(2, len(words) + 1))
