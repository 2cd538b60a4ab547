"""From raw parallel text to a tuned model folder."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from csmt import __version__, progress
from csmt.errors import CsmtError
from csmt.model.description import MANIFEST
from csmt.model.model import Model
from csmt.morphology.registry import keeps_words_whole
from csmt.parallel import thread_count
from csmt.pipeline.plan import Plan
from csmt.pipeline.recipe import Recipe, make_recipe
from csmt.pipeline.stages import Resources, Stage, load_text, share, stored_texts
from csmt.pipeline.tuning import adopt, read_development, tuned_weights
from csmt.pipeline.update import carry_over
from csmt.storage import load_arrays, replacing_folder, require_replaceable
from csmt.text.cleaning import warn_if_in_training
from csmt.text.corpus import read_corpus
from csmt.text.language import Language
from csmt.text.reading import FilePath, TextInput, read_text, require_sentences, several

Texts = TextInput | Sequence[TextInput] | None


def train(
    *,
    source: Texts = None,
    target: Texts = None,
    source_lang: str,
    target_lang: str,
    out: FilePath,
    pairs: FilePath | Sequence[FilePath] = (),
    monolingual: Texts = None,
    dev_source: TextInput | None = None,
    dev_target: Texts = None,
    alignments: FilePath | None = None,
    longest_references: int | None = None,
    threads: int | None = None,
    memory: int | None = None,
    verbose: bool | None = None,
    **settings: Any,
) -> Path:
    """Train and tune a model, write it to the folder `out`, and return that.

    A text is a path or a list of lines; give several as a list of those, with paths as `Path`s. Several targets for
    one source are its references. `pairs` names TSV, CSV or TMX files. `memory` is in bytes. `settings` are the other
    options of `csmt train`, such as `segmenter="morfessor"`. A run that was killed resumes when called again.
    """
    recipe = make_recipe(source_lang, target_lang, **settings | ({"tokenized": True} if alignments else {}))
    resources = Resources(thread_count(threads), memory)
    if (dev_source is None) != (dev_target is None):
        raise CsmtError("--dev-source and --dev-target go together")
    if alignments:
        _check_alignments(alignments, recipe)
    out = Path(out)
    require_replaceable(out, MANIFEST)
    with progress.reporting(verbose), _work_folder(out) as work:
        sources, targets = _read_pairs(source, target, pairs, longest_references, recipe)
        more = [read_text(each, "<monolingual>") for each in several(monolingual)]
        for text in more:
            require_sentences(text)
        dev = None
        if dev_source is not None and dev_target is not None:
            dev_text, references = read_development(dev_source, dev_target)
            warn_if_in_training(dev_text.lines, sources)
            numbered = {f"reference-{number}": lines for number, lines in enumerate(references)}
            dev = stored_texts(work, source=dev_text.lines, **numbered)
        texts = stored_texts(work, source=sources, target=targets, monolingual=(s for text in more for s in text.lines))
        plan = Plan(recipe, texts, bool(more), Path(alignments) if alignments else None)
        del sources, targets, more
        _publish(plan, _tuning(plan, dev, work, resources), work, resources, out)
    return out


def _check_alignments(alignments: FilePath, recipe: Recipe) -> None:
    if not Path(alignments).is_file():
        raise CsmtError(f"{alignments}: no such file (given as --alignments)")
    if len(recipe.segmenters) > 1 or not all(map(keeps_words_whole, [*recipe.segmenters, recipe.target_segmenter])):
        raise CsmtError("--alignments links whole tokens, so it takes no segmenter")


def _read_pairs(
    source: Texts, target: Texts, pairs: FilePath | Sequence[FilePath], n_longest: int | None, recipe: Recipe
) -> tuple[list[str], list[str]]:
    sources, targets = several(source), several(target)
    files = [pairs] if isinstance(pairs, str | os.PathLike) else pairs
    languages = Language(recipe.source_lang), Language(recipe.target_lang)
    if n_longest is not None and (n_longest < 1 or len(sources) != 1):
        raise CsmtError("--longest-references must be 1 or more, and needs one --source with its references")
    if len(sources) == 1 and len(targets) > 1:
        text, references = read_development(sources[0], targets)
        kept = [
            sorted(filter(str.strip, row), key=len, reverse=True)[:n_longest] for row in zip(*references, strict=True)
        ]
        sources = [[line for line, row in zip(text.lines, kept, strict=True) for _ in row or [""]]]
        targets = [[line for row in kept for line in row or [""]]]
    return read_corpus(sources, targets, files, *languages)


def _tuning(plan: Plan, dev: Stage | None, work: Path, resources: Resources) -> Stage | None:
    recipe, held_out = plan.recipe, None
    if not recipe.rounds:
        return None
    if dev is None:
        dev = held_out = plan.held_out()
        if not load_text(dev.run(work, resources) / "source"):
            return None
    settings = {name: getattr(recipe, name) for name in ("metric", "optimizer", "rounds", "seed")}
    return Stage("tuning", tuned_weights, model=plan.model(held_out), dev=dev, settings=settings)


def _publish(plan: Plan, tuning: Stage | None, work: Path, resources: Resources, out: Path) -> None:
    record = json.loads((tuning.run(work, resources) / "tuning.json").read_bytes()) if tuning else None
    untuned = plan.model().run(work, resources)
    settings = {name: value.name if isinstance(value, Path) else value for name, value in asdict(plan.recipe).items()}
    n_pairs = len(load_arrays(plan.tokens.run(work, resources))["pairs"])
    require_replaceable(out, MANIFEST)
    with replacing_folder(out) as draft:
        share(untuned, draft)
        model = Model(draft)
        model.redescribe(replace(model.description, about={"csmt": __version__, "pairs": n_pairs, "recipe": settings}))
        if record:
            adopt(model, record)
        carry_over(out, model)
        del model  # some systems cannot rename a folder whose files are mapped
    progress.say(f"wrote {out}" + (f", with a dev {record['metric']} score of {record['score']:.2f}" if record else ""))


@contextmanager
def _work_folder(out: Path) -> Iterator[Path]:
    """Beside the model. It outlives only an interruption, after which it lets the same command resume."""
    out = out.resolve()
    work = out.with_name(f".{out.name}.csmt-work")
    if work.is_dir():
        progress.say("resuming from the stages that an earlier run finished")
    work.mkdir(parents=True, exist_ok=True)
    try:
        yield work
    except (KeyboardInterrupt, MemoryError):
        progress.say(f"stopped; run the same command to resume, or delete {work}")
        raise
    except Exception:
        shutil.rmtree(work, ignore_errors=True)
        raise
    shutil.rmtree(work, ignore_errors=True)
