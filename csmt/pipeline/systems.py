"""The stages that follow estimation: finishing a model, translating a set with it, and combining translations."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from csmt import __version__
from csmt.combination.combiner import Combiner
from csmt.decoding.ensemble import EnsembleTranslator, Scored
from csmt.decoding.translator import Translator, listed
from csmt.model import ensemble
from csmt.model.model import Model
from csmt.parallel import map_shards
from csmt.pipeline.plan import Plan
from csmt.pipeline.stages import Resources, Stage, load_text, share
from csmt.pipeline.tuning import adopt, tuned_weights
from csmt.storage import load_arrays

_SHARD_LINES = 250


def set_files(source: list[str], references: Sequence[list[str]]) -> dict[str, list[str]]:
    """How a stage holds a dev or test set."""
    return {"source": source} | {f"reference-{number}": lines for number, lines in enumerate(references)}


def load_references(folder: Path) -> list[list[str]]:
    return list(map(load_text, sorted(folder.glob("reference-*"))))


def tuning_stage(plan: Plan, dev: Stage | None, held_out: Stage | None = None) -> Stage | None:
    if dev is None or not plan.recipe.rounds:
        return None
    settings = {name: getattr(plan.recipe, name) for name in ("metric", "optimizer", "rounds", "seed")}
    return Stage("tuning", tuned_weights, model=plan.model(held_out), dev=dev, settings=settings)


def finished_model(plan: Plan, tuning: Stage | None, held_out: Stage | None = None) -> Stage:
    recipe = {name: value.name if isinstance(value, Path) else value for name, value in asdict(plan.recipe).items()}
    return Stage("", finish, untuned=plan.model(held_out), tuning=tuning, tokens=plan.tokens, recipe=recipe)


def finish(
    folder: Path, resources: Resources, untuned: Path, tuning: Path | None, tokens: Path, recipe: dict[str, Any]
) -> None:
    share(untuned, folder)
    model = Model(folder)
    about = {"csmt": __version__, "pairs": len(load_arrays(tokens)["pairs"]), "recipe": recipe}
    model.redescribe(replace(model.description, about=about))
    if tuning:
        adopt(model, json.loads((tuning / "tuning.json").read_bytes()))


def translation(label: str, model: Stage, text: Stage, n_best: int = 1) -> Stage:
    return Stage(label, translate, model=model, text=text, n_best=n_best)


def translate(folder: Path, resources: Resources, model: Path, text: Path, n_best: int) -> None:
    """Writes the n-best `lists` of the sentences of `text`, and the best of each as `output`."""
    translator, lines = Translator(model), load_text(text / "source")

    def translate_shard(start: int) -> list[Scored]:
        batches = translator.decode(lines[start : start + _SHARD_LINES], n_best, 1, first_line=start + 1)
        return [[(each.text, each.score) for each in found] for batch in batches for found in listed(*batch)]

    shards = map_shards(translate_shard, range(0, len(lines), _SHARD_LINES), resources.threads)
    lists = [entries for shard in shards for entries in shard]
    (folder / "lists").write_text(json.dumps(lists))
    _save_output(folder, [entries[0][0] for entries in lists])


def fit_combiner(
    folder: Path,
    resources: Resources,
    names: list[str],
    outputs: list[Path],
    dev: Path | None,
    settings: dict[str, Any],
) -> None:
    """Writes `combiner`. `outputs` translate `dev`; without it, systems are trusted by their agreement."""
    references = load_references(dev) if dev else []
    combiner = Combiner.fit(_votes(names, outputs), references, threads=resources.threads, **settings)
    combiner.save(folder / "combiner")


def combine(folder: Path, resources: Resources, model: Path, names: list[str], outputs: list[Path]) -> None:
    """Writes the `output` that the ensemble `model` would, from what its members have already written."""
    translator, votes = EnsembleTranslator(model), _votes(names, outputs)
    rows = zip(*(votes[name] for name in translator.members), strict=True)
    _save_output(folder, [translator.vote(row)[0][0] for row in rows])


def ensemble_model(names: list[str], models: list[Stage], fitted: Stage, n_best: int) -> Stage:
    return Stage("", gather, names=names, models=models, fitted=fitted, n_best=n_best)


def gather(folder: Path, resources: Resources, names: list[str], models: list[Path], fitted: Path, n_best: int) -> None:
    """A model folder of the combiner and the systems that it selected."""
    share(fitted / "combiner", folder / ensemble.COMBINER)
    selected = Combiner.load(fitted / "combiner").selected
    for name in selected:
        share(models[names.index(name)], folder / ensemble.MEMBERS / name)
    ensemble.seal(folder, ensemble.Ensemble(tuple(selected), n_best))


def _votes(names: list[str], outputs: list[Path]) -> dict[str, list[Scored]]:
    return {name: json.loads((output / "lists").read_bytes()) for name, output in zip(names, outputs, strict=True)}


def _save_output(folder: Path, lines: list[str]) -> None:
    (folder / "output").write_bytes("".join(line + "\n" for line in lines).encode())
