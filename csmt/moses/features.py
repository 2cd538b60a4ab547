"""The [feature] and [weight] sections of a moses.ini."""

from collections import Counter
from dataclasses import dataclass, field

from csmt.moses.older import restate
from csmt.moses.settings import Line, Settings


@dataclass
class Feature:
    line: Line
    kind: str
    name: str
    keys: dict[str, str]  # those that no reader has taken yet
    weights: list[float] = field(default_factory=list)
    is_tuneable: bool = True
    parts: tuple[str, ...] = ()  # csmt's name for each of its values

    def integer(self, key: str, default: int, low: int, high: int = 2**31 - 1) -> int:
        return self.line.integer(self.keys.pop(key, str(default)), low, high)


def read_features(settings: Settings) -> list[Feature]:
    features: dict[str, Feature] = {}
    n_unnamed: Counter[str] = Counter()
    feature_lines, weight_lines = ([], []) if "feature" in settings else restate(settings)
    for line in feature_lines + settings.take("feature") + settings.take("feature-add"):
        kind, keys = _split_keys(line)
        name = keys.pop("name", "")
        if not name:
            name = f"{kind}{n_unnamed[kind]}"
            n_unnamed[kind] += 1
        if name in features:
            raise line.error(f"a second feature named {name}")
        features[name] = Feature(line, kind, name, keys)
    for line in settings.take("feature-overwrite"):
        name, keys = _split_keys(line)
        if name not in features:
            raise line.error(f"no feature {name}; there are {', '.join(features)}")
        features[name].keys |= keys

    weight_lines += settings.take("weight") + settings.take("weight-add") + settings.take("weight-overwrite")
    for name, (line, weights) in _read_weights(weight_lines).items():
        if name in features:
            features[name].weights = weights
        else:
            settings.refuse(line, f"a weight for {name}, which is not among the features")
    for feature in features.values():
        default = str(feature.kind != "UnknownWordPenalty")
        feature.is_tuneable = feature.keys.pop("tuneable", default).lower() not in ("false", "0", "no", "n")
    return list(features.values())


def _split_keys(line: Line) -> tuple[str, dict[str, str]]:
    first, *pairs = line.text.split() or [""]
    for pair in pairs:
        if "=" not in pair:
            raise line.error(f"expected key=value, found {pair[:40]!r}")
    return first, dict(pair.split("=", 1) for pair in pairs)


def _read_weights(lines: list[Line]) -> dict[str, tuple[Line, list[float]]]:
    """`Name= 1 2 Other= 3`, however it is cut into lines. A name that comes again replaces its weights."""
    named: dict[str, tuple[Line, list[float]]] = {}
    weights: list[float] | None = None
    for line in lines:
        for word in line.text.split():
            if word.endswith("="):
                weights = []
                named[word[:-1]] = line, weights
            elif weights is None:
                raise line.error(f"expected a name and weights, such as LM0= 0.5, found {word[:40]!r}")
            else:
                weights.append(line.number(word))
    return named
