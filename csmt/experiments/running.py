"""Running an experiment: first its systems, then their combinations, then the scores of all."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

from csmt.errors import CsmtError
from csmt.experiments.design import Design
from csmt.experiments.graph import Entrant, Graph
from csmt.experiments.report import write_report
from csmt.experiments.results import Results
from csmt.experiments.sections import suggestion
from csmt.model.description import MANIFEST
from csmt.pipeline.scheduling import Workers, cause_of, run_stages, unfinished
from csmt.pipeline.stages import Resources, Stage, share
from csmt.progress import say
from csmt.storage import replacing_folder, require_replaceable

STAGES, MODELS, TRANSLATIONS = "stages", "models", "translations"


class Experiment:
    """`only` holds patterns of the names to work on. Whatever an earlier run finished counts too."""

    def __init__(self, design: Design, out: Path, only: Sequence[str] = ()) -> None:
        names = [*design.systems, *design.combinations]
        for pattern in only:
            if not any(fnmatchcase(name, pattern) for name in names):
                raise CsmtError(f"--only: no system is called {pattern!r}{suggestion(pattern, names)}")
        if out.exists() and not (out / STAGES).is_dir() and (not out.is_dir() or any(out.iterdir())):
            raise CsmtError(f"{out}: exists and was not written by this command; choose another name")
        self._wanted = {name for name in names if any(fnmatchcase(name, pattern) for pattern in only or ["*"])}
        self._graph, self._out, self._work = Graph(design), out, out.resolve() / STAGES

    def pending(self) -> list[str]:
        """The work that `run` would do, but for scoring."""
        systems = self._needs(self._chosen(self._graph.systems))
        stages, combinations = unfinished(systems, self._work), self._graph.design.combinations
        if stages:  # which systems a combination takes is not known yet
            later = [f"fitting and combining {name}" for name in combinations if name in self._wanted]
        else:
            stages, later = unfinished(self._needs(self._chosen(self._combinations())), self._work), []
        return [stage.label for stage in stages.values() if stage.label] + later

    def run(self, workers: Workers, resources: Resources) -> dict[str, Any]:
        """Write the models, translations and report, and return the report's data."""
        graph, work = self._graph, self._work
        failures: dict[str, str] = {}

        def finish(entrants: dict[str, Entrant]) -> dict[str, Entrant]:
            chosen = self._chosen(entrants)
            errors = run_stages(self._needs(chosen), work, resources, workers)
            for name, entrant in chosen.items():
                if causes := [errors[stage.name] for stage in entrant.stages if stage.name in errors]:
                    failures[name] = cause_of(causes[0])
            return {name: entrant for name, entrant in chosen.items() if name not in failures}

        with _sole_use(work):
            for stage in graph.texts:
                stage.run(work, resources)
            finished = finish(graph.systems)
            finished |= finish(self._combinations())
            results = Results(graph, work, finished, failures)
            for error in run_stages(results.stages(), work, resources, workers).values():
                raise error
            self._publish(finished)
            report = results.report()
            write_report(self._out, report)
        return report

    def _chosen(self, entrants: dict[str, Entrant]) -> dict[str, Entrant]:
        return {name: each for name, each in entrants.items() if name in self._wanted or each.is_done(self._work)}

    @staticmethod
    def _needs(entrants: dict[str, Entrant]) -> Iterable[Stage]:
        return (stage for entrant in entrants.values() for stage in entrant.stages)

    def _combinations(self) -> dict[str, Entrant]:
        graph, work = self._graph, self._work
        scores = {name: each.dev_score(work) for name, each in graph.systems.items() if each.is_done(work)}
        return {name: found for name in graph.design.combinations if (found := graph.combination(name, scores))}

    def _publish(self, entrants: dict[str, Entrant]) -> None:
        """Files that an earlier report did not list are the user's, and stay."""
        models, translations = self._out / MODELS, self._out / TRANSLATIONS
        translations.mkdir(exist_ok=True)
        for name in _reported_names(self._out) - set(entrants):
            say(f"{name} is out of date or no longer in the file, so it is taken out of {models}")
            self._clear(models / name)
            for part in ("dev", "test"):
                (translations / f"{name}.{part}").unlink(missing_ok=True)
        for name, entrant in entrants.items():
            made, published = self._work / entrant.model.name / MANIFEST, models / name / MANIFEST
            if not published.exists() or published.read_bytes() != made.read_bytes():
                self._clear(published.parent)
                with replacing_folder(published.parent) as draft:
                    share(made.parent, draft)
            for part, stage in {"dev": entrant.dev, "test": entrant.test}.items():
                if not entrant.members or part == "test":
                    shutil.copyfile(self._work / stage.name / "output", translations / f"{name}.{part}")

    def _clear(self, model: Path) -> None:
        """Remove a model that the stages still hold. One that the user has changed or added to is renamed."""
        if not model.exists():
            return
        try:
            require_replaceable(model, MANIFEST)
            manifest = (model / MANIFEST).read_bytes()
            is_ours = any(made.read_bytes() == manifest for made in self._work.glob(f"*/{MANIFEST}"))
        except (CsmtError, OSError):
            is_ours = False
        if is_ours:
            shutil.rmtree(model)
            return
        names = (model.with_name(f"{model.name}.edited-{number}") for number in count(1))
        say(f"{model} was changed, and is kept as {model.rename(next(name for name in names if not name.exists()))}")


def _reported_names(out: Path) -> set[str]:
    try:
        names = set(json.loads((out / "report.json").read_bytes())["systems"])
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    return names & {path.name for path in (out / MODELS).glob("*")}


@contextmanager
def _sole_use(work: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    work.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(work / ".lock").acquire(blocking=False)
    except Timeout:
        raise CsmtError(f"{work.parent}: another run is using this folder") from None
    with held:
        for draft in work.glob(".*.new-*"):  # of a run that was killed
            shutil.rmtree(draft, ignore_errors=True)
        yield
