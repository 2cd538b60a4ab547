"""The stages of an experiment. Those of a combination depend on which systems finished, and how well."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from csmt.combination.combiner import Combiner
from csmt.experiments.design import Combination, Design, Files, Scoring
from csmt.metrics.additive import METRICS
from csmt.metrics.evaluation import evaluate
from csmt.pipeline.plan import Plan
from csmt.pipeline.stages import Resources, Stage, given_texts, load_text
from csmt.pipeline.systems import (
    combine,
    ensemble_model,
    finished_model,
    fit_combiner,
    load_references,
    set_files,
    translation,
    tuning_stage,
)
from csmt.pipeline.tuning import read_development
from csmt.text.cleaning import warn_if_in_training


@dataclass(frozen=True)
class Entrant:
    """A system or a combination."""

    model: Stage
    dev: Stage  # its translation of the dev set, or the combiner fitted to that
    test: Stage  # its translation of the test set
    judged: Stage  # its score on dev
    members: list[str] = field(default_factory=list)  # of a combination, the best on dev first

    @property
    def stages(self) -> list[Stage]:
        return [self.model, self.dev, self.judged, self.test]

    def is_done(self, work: Path) -> bool:
        return all(stage.is_done(work) for stage in self.stages)

    def dev_score(self, work: Path) -> float:
        if self.members:
            return Combiner.load(work / self.judged.name / "combiner").score or 0.0
        return float((work / self.judged.name / "score").read_text())


class Graph:
    def __init__(self, design: Design) -> None:
        self.design = design
        (source, targets), dev, test = (_read(design.sets[name]) for name in ("train", "dev", "test"))
        warn_if_in_training(dev[0], source)
        pairs = source * len(targets), [line for lines in targets for line in lines]
        texts = given_texts(source=pairs[0], target=pairs[1], monolingual=[])
        self.dev, self.test = given_texts(**set_files(*dev)), given_texts(**set_files(*test))
        self.texts = [texts, self.dev, self.test]
        self.sizes = {"train": len(pairs[0]), "dev": len(dev[0]), "test": len(test[0])}
        self.metric = next(iter(design.systems.values())).recipe.metric  # one for all, so that they can be ranked
        self.systems = {name: self._system(Plan(each.recipe, texts, False)) for name, each in design.systems.items()}
        self._name_stages()

    def _system(self, plan: Plan) -> Entrant:
        model = finished_model(plan, tuning_stage(plan, self.dev))
        dev, test = translation("translating dev", model, self.dev), translation("translating test", model, self.test)
        return Entrant(model, dev, test, Stage("", judge, output=dev, text=self.dev, metric=self.metric))

    def _name_stages(self) -> None:
        """Say in each label whom the stage is for."""
        lineages = {name: each.test.lineage() | each.dev.lineage() for name, each in self.systems.items()}
        for name, lineage in lineages.items():
            for stage in lineage.values():
                if stage.label:
                    n_others = sum(stage.name in other for other in lineages.values()) - 1
                    stage.label += f" for {name}" + f" and {n_others} more" * bool(n_others)

    def combination(self, name: str, dev_scores: Mapping[str, float]) -> Entrant | None:
        """Of those among its systems that have a score, if there are two."""
        wanted = self.design.combinations[name]
        names = self._members(wanted, dev_scores)
        if len(names) < 2:
            return None
        models = [self.systems[member].model for member in names]
        on_dev, on_test = (
            [translation(f"listing for {name}", model, text, wanted.n_best) for model in models]
            for text in (self.dev, self.test)
        )
        recipe = self.design.systems[names[0]].recipe
        fitted = Stage(
            f"fitting {name}",
            fit_combiner,
            names=names,
            outputs=on_dev,
            dev=self.dev,
            settings={"lang": recipe.target_lang, "select": wanted.select, "metric": self.metric},
        )
        model = ensemble_model(names, models, fitted, wanted.n_best)
        test = Stage(f"combining {name}", combine, model=model, names=names, outputs=on_test)
        return Entrant(model, fitted, test, fitted, names)

    def _members(self, wanted: Combination, dev_scores: Mapping[str, float]) -> list[str]:
        ranked = sorted((name for name in wanted.systems if name in dev_scores), key=lambda name: -dev_scores[name])
        if axis := wanted.best_of_each:
            firsts: dict[str, str] = {}
            for name in ranked:
                if value := self.design.systems[name].place.get(axis):
                    firsts.setdefault(value, name)
            ranked = list(firsts.values())
        return ranked[: wanted.best]

    def test_score(self, entrant: Entrant, scoring: Scoring) -> Stage:
        return Stage("", score, outputs=[entrant.test], text=self.test, scoring=scoring)

    def paired_test(self, entrant: Entrant, baseline: Entrant, scoring: Scoring) -> Stage:
        first = Scoring(scoring.measures[:1], scoring.mode)
        return Stage("", score, outputs=[baseline.test, entrant.test], text=self.test, scoring=first)


def _read(files: Files) -> tuple[list[str], list[list[str]]]:
    source, targets = read_development(files.source, files.targets)
    return source.lines[: files.lines], [lines[: files.lines] for lines in targets]


def judge(folder: Path, resources: Resources, output: Path, text: Path, metric: str) -> None:
    scorer, lines = METRICS[metric](load_references(text)), load_text(output / "output")
    totals = scorer.statistics(lines, np.arange(len(lines) + 1)).sum(axis=0)
    (folder / "score").write_text(str(float(scorer.score(totals))))


def score(folder: Path, resources: Resources, outputs: list[Path], text: Path, scoring: Scoring) -> None:
    """Writes the `scores` of the last output, tested against the first."""
    systems = [load_text(output / "output") for output in outputs]
    *_, results = evaluate(systems, load_references(text), **asdict(scoring)).systems.values()
    (folder / "scores").write_text(json.dumps({measure: asdict(result) for measure, result in results.items()}))
