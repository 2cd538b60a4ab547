"""Scoring systems against references, with confidence intervals and paired tests."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from csmt.errors import CsmtError
from csmt.text.reading import Text, TextInput, read_text, require_parallel, require_sentences

MEASURES = ("BLEU", "chrF", "TER", "METEOR", "F1", "precision", "recall", "WER", "PER", "GTM", "NIST")
# "standard" is sacreBLEU's defaults: case+punc, except that TER ignores case.
MODES = ("standard", "case+punc", "nocase+punc", "no_case+no_punc")
TESTS = {"bootstrap": "bs", "randomization": "ar"}

MAX_TER_WORDS = 1000
_RESAMPLES = 1000
# sacreBLEU holds all resamples at once, so a long text gets fewer.
_MAX_RESAMPLED_LINES = 10_000_000
_PUNCTUATION = regex.compile(r"(?!(?<=\w)['’]\w|(?<=\d)[.,:]\d)\p{P}")


@dataclass(frozen=True)
class Result:
    score: float
    interval: float  # half the width of the 95% confidence interval
    p_value: float | None  # of the difference from the first system


@dataclass(frozen=True)
class Evaluation:
    mode: str
    systems: dict[str, dict[str, Result]]  # by system, then measure
    signatures: dict[str, str]


def evaluate(
    systems: Mapping[str, TextInput] | Sequence[TextInput],
    references: Sequence[TextInput],
    *,
    measures: Sequence[str] = MEASURES,
    mode: str = "standard",
    test: str = "bootstrap",
    stemmer: str = "english",
) -> Evaluation:
    """Score each system. A system or a reference is a path or a list of lines."""
    from sacrebleu.significance import PairedTest

    _require_choice("--mode", mode, MODES)
    _require_choice("--test", test, list(TESTS))
    spelling = {name.lower(): name for name in MEASURES}
    for name in measures:
        _require_choice("--measures", name.lower(), list(spelling))
    names = list(dict.fromkeys(spelling[name.lower()] for name in measures))
    outputs, wanted = read_named(systems, "system"), read_named(references, "reference")
    require_parallel([*wanted, *outputs])
    for text in wanted:
        require_sentences(text)
    if "TER" in names:
        _require_short_lines([*wanted, *outputs])
    lines = [_prepared(text, mode) for text in wanted]
    makers = _makers(mode, stemmer, lines)
    resamples = max(min(_RESAMPLES, _MAX_RESAMPLED_LINES // len(lines[0])), 40)
    signatures, columns = PairedTest(
        [(text.name, _prepared(text, mode)) for text in outputs],
        {name: makers[name]() for name in names},
        lines,
        TESTS[test],
        n_samples=resamples if test == "bootstrap" else 10 * resamples,
        n_ar_confidence=-1 if test == "bootstrap" else resamples,
    )()
    by_measure: dict[str, Any] = dict(zip(names, map(columns.get, signatures), strict=True))
    results = {
        text.name: {name: _result(column[row], column[0]) for name, column in by_measure.items()}
        for row, text in enumerate(outputs)
    }
    return Evaluation(mode, results, dict(zip(names, map(str, signatures.values()), strict=True)))


def read_named(sources: Mapping[str, TextInput] | Sequence[TextInput], kind: str) -> list[Text]:
    """Texts under distinct names: their keys, their paths, or else numbers."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    if not sources:
        raise CsmtError(f"no {kind} was given")
    if isinstance(sources, Mapping):
        return [Text(name, read_text(source, name).lines) for name, source in sources.items()]
    texts: dict[str, Text] = {}
    for number, source in enumerate(sources, 1):
        text = read_text(source, f"{kind} {number}")
        name = f"{text.name} ({number})" if text.name in texts else text.name
        texts[name] = Text(name, text.lines)
    return list(texts.values())


def _require_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise CsmtError(f"{option}: {value!r} is not one of {', '.join(choices)}")


def _require_short_lines(texts: list[Text]) -> None:
    for text in texts:
        for number, line in enumerate(text.lines, 1):
            if (length := len(line.split())) > MAX_TER_WORDS:
                raise CsmtError(
                    f"{text.name}:{number}: {length} words, but TER takes at most {MAX_TER_WORDS}; "
                    "split the line, or leave TER out of --measures"
                )


def _prepared(text: Text, mode: str) -> list[str]:
    lines = [_PUNCTUATION.sub(" ", line) for line in text.lines] if mode.endswith("no_punc") else text.lines
    return [" ".join(line.split()) for line in lines]


def _makers(mode: str, stemmer: str, references: list[list[str]]) -> dict[str, Callable[[], Any]]:
    import snowballstemmer
    from sacrebleu.metrics import BLEU, CHRF, TER

    from csmt.metrics import measures

    _require_choice("--stemmer", stemmer, ["none", *snowballstemmer.algorithms()])
    aligner = measures.MeteorAligner(None if stemmer == "none" else snowballstemmer.stemmer(stemmer).stemWord, stemmer)
    lowercase = mode.startswith("no")
    return {
        "BLEU": lambda: BLEU(lowercase=lowercase, force=True),
        "chrF": lambda: CHRF(lowercase=lowercase),
        "TER": lambda: TER(case_sensitive=mode == "case+punc"),
        "METEOR": lambda: measures.Meteor(lowercase, aligner),
        "F1": lambda: measures.F1(lowercase, aligner),
        "precision": lambda: measures.Precision(lowercase, aligner),
        "recall": lambda: measures.Recall(lowercase, aligner),
        "WER": lambda: measures.Wer(lowercase),
        "PER": lambda: measures.Per(lowercase),
        "GTM": lambda: measures.Gtm(lowercase),
        "NIST": lambda: measures.Nist(lowercase, references),
    }


def _result(result: Any, first: Any) -> Result:
    # sacreBLEU counts only resamples that differ by more than the real difference, so it calls a tie significant.
    p_value = None if result is first else 1.0 if result.score == first.score else float(result.p_value)
    return Result(float(result.score), float(result.ci), p_value)
