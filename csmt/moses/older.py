"""The moses.ini of release 1.0 and earlier, restated as lines of [feature] and [weight]."""

from collections.abc import Iterator

from csmt.moses.settings import Line, Settings

_TABLE_KINDS = {
    "0": "PhraseDictionaryMemory",
    "1": "PhraseDictionaryBinary",
    "2": "PhraseDictionaryOnDisk",
    "6": "PhraseDictionaryMemory",
    "12": "PhraseDictionaryCompact",
}
_LM_KINDS = {"0": "SRILM", "1": "IRSTLM", "8": "KENLM", "9": "KENLM"}


def restate(settings: Settings) -> tuple[list[Line], list[Line]]:
    features, weights = [], []
    for kind, name, keys, values in [*_tables(settings), *_reordering(settings), *_others(settings)]:
        features.append(Line(keys.place, f"{kind} name={name} {keys.text}"))
        weights += [Line(keys.place, f"{name}="), *values]
    return features, weights


Restated = Iterator[tuple[str, str, Line, list[Line]]]  # kind, name, keys and weights


def _tables(settings: Settings) -> Restated:
    weights, limits = _words(settings, "weight-t"), _words(settings, "ttable-limit")
    for at, line in enumerate(settings.take("ttable-file")):
        lacks_kind = len(line.text.split()) == 4
        full = Line(line.place, "0 " * lacks_kind + line.text)
        number, source, target, n_scores, path = _fields(full, "KIND FACTORS FACTORS N PATH")
        kind = _TABLE_KINDS.get(number, f"ttable-file-of-kind-{number}")
        limit = f"table-limit={limits[min(at, len(limits) - 1)].text}" if limits else ""
        keys = f"input-factor={source} output-factor={target} num-features={n_scores} path={path} {limit}"
        yield kind, f"{kind}{at}", Line(line.place, keys), _pop(weights, line.integer(n_scores, 1))
    _require_used(weights)


def _reordering(settings: Settings) -> Restated:
    weights = _words(settings, "weight-d")
    if weights:
        yield "Distortion", "Distortion0", Line(weights[0].place, ""), _pop(weights, 1)
    for at, line in enumerate(settings.take("distortion-file")):
        factors, kind, n_scores, path = _fields(line, "FACTORS TYPE N PATH")
        source, _, target = factors.partition("-")
        keys = f"input-factor={source} output-factor={target or 0} type={kind} num-features={n_scores} path={path}"
        values = _pop(weights, line.integer(n_scores, 1))
        yield "LexicalReordering", f"LexicalReordering{at}", Line(line.place, keys), values
    _require_used(weights)


def _others(settings: Settings) -> Restated:
    weights = _words(settings, "weight-l")
    for at, line in enumerate(settings.take("lmodel-file")):
        number, factor, _, path = _fields(line, "KIND FACTOR ORDER PATH")
        kind = _LM_KINDS.get(number, f"lmodel-file-of-kind-{number}")
        yield kind, f"{kind}{at}", Line(line.place, f"factor={factor} path={path}"), _pop(weights, 1)
    _require_used(weights)
    for kind, letter in (("WordPenalty", "w"), ("PhrasePenalty", "p"), ("UnknownWordPenalty", "u")):
        if (weights := _words(settings, f"weight-{letter}")) or letter == "u":
            yield kind, f"{kind}0", Line(weights[0].place if weights else settings.name, ""), weights
    if weights := _words(settings, "weight-i"):  # a second weight is for the count of words
        keys = f"num-input-features=1 real-word-count={len(weights) - 1}"
        yield "InputFeature", "InputFeature0", Line(weights[0].place, keys), weights


def _words(settings: Settings, name: str) -> list[Line]:
    return [Line(line.place, word) for line in settings.take(name) for word in line.text.split()]


def _fields(line: Line, form: str) -> list[str]:
    if len(fields := line.text.split()) != len(form.split()):
        raise line.error(f"expected {form}")
    return fields


def _pop(weights: list[Line], count: int) -> list[Line]:
    taken, weights[:count] = weights[:count], []
    return taken


def _require_used(weights: list[Line]) -> None:
    if weights:
        raise weights[0].error("more weights than the files have scores")
