"""What an experiment found, as the plain data of report.json."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from csmt.combination.combiner import Combiner
from csmt.experiments.design import Scoring
from csmt.experiments.graph import Entrant, Graph
from csmt.model.description import MANIFEST
from csmt.pipeline.stages import Stage, load_text
from csmt.pipeline.systems import load_references

_N_DIFFERENCES = 12
_MIN_WORDS = 10  # shorter sentences differ wholly by chance


@dataclass(frozen=True)
class Comparison:
    title: str
    kind: str  # "grid", "systems", "table" or "combinations"
    scoring: Scoring
    baselines: dict[str, str | None]  # of each row


class Results:
    def __init__(self, graph: Graph, work: Path, finished: dict[str, Entrant], failures: dict[str, str]) -> None:
        self._graph, self._work, self._finished, self._failures = graph, work, finished, failures
        self._comparisons = list(self._compare())

    def _compare(self) -> Iterator[Comparison]:
        design = self._graph.design

        def against_first(names: list[str]) -> dict[str, str | None]:
            first = next((name for name in names if name in self._finished), None)
            return {name: None if name == first else first for name in names}

        if grid := [name for name, system in design.systems.items() if system.place]:
            yield Comparison("Grid", "grid", design.scoring, against_first(grid))
        for table in design.tables:
            yield Comparison(table.title, "table", table.scoring, against_first(table.systems))
        shown = {*grid, *(name for table in design.tables for name in table.systems)}
        if others := [name for name in design.systems if name not in shown]:
            yield Comparison("Systems", "systems", design.scoring, against_first(others))
        by_title: dict[str, dict[str, str | None]] = {}
        for name, wanted in design.combinations.items():
            best = self._finished[name].members[0] if name in self._finished else None
            by_title.setdefault(wanted.title, {})[name] = best
        yield from (Comparison(title, "combinations", design.scoring, rows) for title, rows in by_title.items())

    def stages(self) -> Iterator[Stage]:
        """Those that `report` reads."""
        for comparison in self._comparisons:
            for name, baseline in comparison.baselines.items():
                if name in self._finished:
                    yield from self._row_stages(name, baseline, comparison.scoring)

    def _row_stages(self, name: str, baseline: str | None, scoring: Scoring) -> list[Stage]:
        graph, entrant = self._graph, self._finished[name]
        stages = [graph.test_score(entrant, scoring)]
        if baseline:
            other = self._finished[baseline]
            stages += [graph.test_score(other, scoring), graph.paired_test(entrant, other, scoring)]
        return stages

    def report(self) -> dict[str, Any]:
        design = self._graph.design
        return {
            "title": design.title,
            "sentences": self._graph.sizes,
            "dev_metric": self._graph.metric,
            "axes": design.axes,
            "systems": {name: self._describe(name) for name in [*design.systems, *design.combinations]},
            "tables": [
                {"title": each.title, "kind": each.kind, **asdict(each.scoring)}
                | {"rows": [self._row(name, baseline, each.scoring) for name, baseline in each.baselines.items()]}
                for each in self._comparisons
            ],
            "differences": self._differences(),
        }

    def _row(self, name: str, baseline: str | None, scoring: Scoring) -> dict[str, Any]:
        if name not in self._finished:
            return {"name": name}
        own, *others = (self._read(stage, "scores") for stage in self._row_stages(name, baseline, scoring))
        row: dict[str, Any] = {"name": name}
        row |= {"scores": {measure: result["score"] for measure, result in own.items()}}
        if others:
            gains = {measure: own[measure]["score"] - result["score"] for measure, result in others[0].items()}
            row |= {"baseline": baseline, "gains": gains, "p_value": others[1][scoring.measures[0]]["p_value"]}
        return row

    def _describe(self, name: str) -> dict[str, Any]:
        design, work = self._graph.design, self._work
        facts: dict[str, Any] = {"place": design.systems[name].place} if name in design.systems else {}
        if name in self._failures:
            return facts | {"status": "failed", "cause": self._failures[name]}
        if name not in self._finished:
            return facts | {"status": "not run"}
        entrant = self._finished[name]
        training = entrant.model.lineage()
        testing = [stage for key, stage in entrant.test.lineage().items() if key not in training]
        facts |= {
            "status": "finished",
            "dev": entrant.dev_score(work),
            "training_seconds": sum(stage.cpu_seconds(work) for stage in training.values()),
            "test_seconds": sum(stage.cpu_seconds(work) for stage in testing),
            "bytes": sum(file.stat().st_size for file in (work / entrant.model.name).rglob("*") if file.is_file()),
        }
        if not entrant.members:
            return facts | {"tuning": self._read(entrant.model, MANIFEST)["about"].get("tuning", {}).get("history", [])}
        missing = [member for member in design.combinations[name].systems if member not in self._finished]
        selected = Combiner.load(work / entrant.dev.name / "combiner").selected
        return facts | {"members": entrant.members, "selected": selected, "missing": missing}

    def _differences(self) -> list[dict[str, Any]]:
        """The test sentences whose translations are the most word edits apart, for their length."""
        outputs = {name: load_text(self._work / each.test.name / "output") for name, each in self._finished.items()}
        rows = list(zip(*outputs.values(), strict=True))
        spreads = np.array(list(map(_spread, rows)))
        test = self._work / self._graph.test.name
        source, references = load_text(test / "source"), load_references(test)
        found = []
        for line in np.argsort(-spreads, kind="stable")[: min(_N_DIFFERENCES, np.count_nonzero(spreads))].tolist():
            authors: dict[str, list[str]] = {}
            for name, text in zip(outputs, rows[line], strict=True):
                authors.setdefault(text, []).append(name)
            ranked = sorted(authors, key=lambda text: -len(authors[text]))
            found.append(
                {"line": line + 1, "source": source[line], "references": [lines[line] for lines in references]}
                | {"translations": [{"text": text, "systems": authors[text]} for text in ranked]}
            )
        return found

    def _read(self, stage: Stage, name: str) -> Any:
        return json.loads((self._work / stage.name / name).read_bytes())


def _spread(texts: tuple[str, ...]) -> float:
    sample = [text.split() for text in texts[:: len(texts) // 12 + 1]]
    return sum(Levenshtein.distance(a, b) / max(len(a), len(b), _MIN_WORDS) for a, b in combinations(sample, 2))
