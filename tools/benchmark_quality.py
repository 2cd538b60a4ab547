"""Test scores of training recipes, as the mean over tuning seeds, with unknown-word rates and speed.

A recipe is a list of settings such as `segmenter=none,approximations=0`, or `default`. Stages are shared between them.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import sacrebleu
from corpora import Corpus, unpack

import csmt
from csmt.pipeline.plan import Plan
from csmt.pipeline.recipe import SETTING_TYPES, make_recipe
from csmt.pipeline.stages import Resources, Stage, stored_texts
from csmt.pipeline.tuning import tuned_weights
from csmt.text.reading import read_text

_COPY_FEATURES = {"unknown": -100, "copied": -1, "copied_name": -1}


def parse_recipe(text: str) -> dict[str, Any]:
    pairs = [setting.split("=") for setting in text.split(",") if setting != "default"]
    return {name: json.loads(value) if SETTING_TYPES[name] in (int, bool) else value for name, value in pairs}


def measure(corpus: Corpus, settings: dict[str, Any], n_seeds: int, resources: Resources) -> list[float]:
    """BLEU, chrF, TER, the percentage of words copied as unknown, words a processor second, and phrase pairs."""

    def lines(part: str, language: str) -> list[str]:
        return read_text(corpus.file(part, language)).lines

    work, recipe = corpus.folder / "work", make_recipe(corpus.source, corpus.target, **settings)
    source, target = corpus.source, corpus.target
    texts = stored_texts(work, source=lines("train", source), target=lines("train", target), monolingual=[])
    dev = stored_texts(work, source=lines("dev", source), **{"reference-0": lines("dev", target)})
    model, test, references = Plan(recipe, texts, False).model(), lines("test", source), [lines("test", target)]
    results = []
    for seed in range(n_seeds):
        tuning = {"metric": recipe.metric, "optimizer": recipe.optimizer, "rounds": recipe.rounds, "seed": seed}
        tuned = Stage("", tuned_weights, model=model, dev=dev, settings=tuning).run(work, resources)
        translator = csmt.Translator(
            work / model.name, weights=json.loads((tuned / "tuning.json").read_bytes())["weights"]
        )
        start = time.process_time()
        translations = translator.translate_batch(test)
        speed = sum(len(line.split()) for line in test) / (time.process_time() - start)
        output = [translation.text for translation in translations]
        n_copied = sum(
            each.features.get(name, 0) / cost for each in translations for name, cost in _COPY_FEATURES.items()
        )
        scores = [
            score(output, references).score
            for score in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf, sacrebleu.corpus_ter)
        ]
        results.append([*scores, 100 * n_copied / sum(len(each.source_tokens) for each in translations), speed])
    return [*np.mean(results, axis=0).tolist(), len(translator.model.table.options)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a name such as ar-en or tr-en-20k")
    parser.add_argument("recipes", nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="holds a folder for each language pair")
    parser.add_argument("--work", type=Path, required=True, help="for models and other output")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    unpacked = unpack(arguments.corpus, arguments.data, arguments.work)
    for text in arguments.recipes:
        row = measure(unpacked, parse_recipe(text), arguments.seeds, Resources(arguments.threads))
        print(
            "{} {}: BLEU {:.2f}, chrF {:.2f}, TER {:.2f}, unknown {:.1f}%, {:,.0f} words/s, {:,} options".format(
                unpacked.name, text, *row
            ),
            flush=True,
        )
