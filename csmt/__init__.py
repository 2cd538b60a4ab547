"""Statistical machine translation: train on your own parallel text, and translate fast.

>>> import csmt
>>> csmt.train(source="train.tr", target="train.en", source_lang="tr", target_lang="en", out="model")
>>> csmt.Translator("model").translate("Bunu anlamıyorum.").text
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from csmt.alignment.aligner import Aligner as Aligner
    from csmt.combination.combiner import Combiner as Combiner
    from csmt.decoding.explanation import explain as explain
    from csmt.decoding.profile import Profile as Profile
    from csmt.decoding.translation import Translation as Translation
    from csmt.decoding.translator import Translator as Translator
    from csmt.errors import CsmtError as CsmtError
    from csmt.lm.language_model import LanguageModel as LanguageModel
    from csmt.metrics.evaluation import evaluate as evaluate
    from csmt.pipeline.splitter import Splitter as Splitter
    from csmt.pipeline.training import train as train
    from csmt.pipeline.tuning import tune as tune
    from csmt.pipeline.update import update as update

__version__ = "0.1.0"

# Each is imported on first use, so that translating does not wait for the training code.
_HOMES = {
    "Aligner": "alignment.aligner",
    "Combiner": "combination.combiner",
    "CsmtError": "errors",
    "LanguageModel": "lm.language_model",
    "Profile": "decoding.profile",
    "Splitter": "pipeline.splitter",
    "Translation": "decoding.translation",
    "Translator": "decoding.translator",
    "evaluate": "metrics.evaluation",
    "explain": "decoding.explanation",
    "train": "pipeline.training",
    "tune": "pipeline.tuning",
    "update": "pipeline.update",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'csmt' has no attribute {name!r}")
    return getattr(import_module(f"csmt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
