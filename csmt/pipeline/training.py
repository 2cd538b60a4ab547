"""From raw parallel text to a tuned model folder."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from csmt import progress
from csmt.combination.combiner import Combiner
from csmt.errors import CsmtError
from csmt.model.corrections import CORRECTIONS
from csmt.model.description import MANIFEST
from csmt.model.ensemble import COMBINER, is_ensemble
from csmt.model.model import Model
from csmt.morphology.registry import keeps_words_whole
from csmt.parallel import thread_count
from csmt.pipeline.corpora import load_rows
from csmt.pipeline.ensemble import member_recipes, trained_ensemble
from csmt.pipeline.estimating import shard_count
from csmt.pipeline.plan import Plan
from csmt.pipeline.recipe import Recipe, make_recipe
from csmt.pipeline.scheduling import ClusterLost, cause_of, open_workers, run_stages
from csmt.pipeline.stages import Resources, Stage, load_text, share, stored_texts
from csmt.pipeline.systems import finished_model, set_files, tuning_stage
from csmt.pipeline.tuning import read_development
from csmt.pipeline.update import carry_over
from csmt.storage import replacing_folder, require_replaceable
from csmt.text.cleaning import warn_if_in_training
from csmt.text.corpus import read_corpus
from csmt.text.language import Language
from csmt.text.reading import FilePath, TextInput, read_text, require_sentences, several

Texts = TextInput | Sequence[TextInput] | None

_SAMPLE_LINES, _SAMPLE_LETTERS = 300, 500  # what an untuned ensemble compares its members on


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
    scheduler: str | None = None,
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
    if not isinstance(memory, int | None):
        raise CsmtError(f"memory is a number of bytes, not {memory!r}")
    if (dev_source is None) != (dev_target is None):
        raise CsmtError("--dev-source and --dev-target go together")
    out, recipes = Path(out), {"": recipe}
    if recipe.preset == "ensemble":
        recipes = member_recipes(recipe, settings)
        if (out / CORRECTIONS).exists():
            raise CsmtError(f"{out}: an ensemble cannot keep what csmt update added here; choose another name")
    if alignments:
        _check_alignments(alignments, recipe)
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
            warn_if_in_training(references[0], (line for text in more for line in text.lines))
            dev = stored_texts(work, **set_files(dev_text.lines, references))
        texts = stored_texts(work, source=sources, target=targets, monolingual=(s for text in more for s in text.lines))
        links = Path(alignments) if alignments else None
        plans = {name: Plan(each, texts, bool(more), links) for name, each in recipes.items()}
        sample = stored_texts(work, source=[line for line in sources[:_SAMPLE_LINES] if len(line) < _SAMPLE_LETTERS])
        del sources, targets, more
        model = _model(plans, dev, sample, work, resources)
        if scheduler is not None:
            with open_workers(1, scheduler) as workers:
                for error in run_stages([model], work, replace(resources, threads=threads or 1), workers).values():
                    raise CsmtError(cause_of(error))
        _publish(model.run(work, resources), out)
    return out


def _check_alignments(alignments: FilePath, recipe: Recipe) -> None:
    if not Path(alignments).is_file():
        raise CsmtError(f"{alignments}: no such file (given as --alignments)")
    if recipe.preset == "ensemble":
        raise CsmtError("--alignments links whole tokens, which some members of --preset ensemble split")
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


def _model(plans: dict[str, Plan], dev: Stage | None, sample: Stage, work: Path, resources: Resources) -> Stage:
    first, held_out = next(iter(plans.values())), None
    tokens = first.tokens.run(work, resources)  # here and not on a worker, as it warns of faults in the text
    shard_count(len(load_rows(tokens / "source").values) * len(first.sources), resources)  # before the long stages
    if dev is None and first.recipe.rounds and load_text(first.held_out().run(work, resources) / "source"):
        dev = held_out = first.held_out()
    if len(plans) > 1:
        return trained_ensemble(plans, dev, held_out, sample)
    return finished_model(first, tuning_stage(first, dev, held_out))


def _publish(finished: Path, out: Path) -> None:
    require_replaceable(out, MANIFEST)
    with replacing_folder(out) as draft:
        share(finished, draft)
        if is_ensemble(draft):
            score = Combiner.load(draft / COMBINER).score
            tuned = "" if score is None else f", with a dev score of {score:.2f}"
        else:
            model = Model(draft)
            carry_over(out, model)
            record = model.description.about.get("tuning")
            tuned = f", with a dev {record['metric']} score of {record['score']:.2f}" if record else ""
            del model  # some systems cannot rename a folder whose files are mapped
    progress.say(f"wrote {out}{tuned}")


@contextmanager
def _work_folder(out: Path) -> Iterator[Path]:
    """Beside the model. After an interruption or a full disk it stays, and lets the same command resume."""
    out = out.resolve()
    work = out.with_name(f".{out.name}.csmt-work")
    if is_resumed := work.is_dir():
        progress.say("resuming from the stages that an earlier run finished")
    work.mkdir(parents=True, exist_ok=True)
    try:
        yield work
    except BaseException as error:
        if isinstance(error, CsmtError) and not (is_resumed or isinstance(error, ClusterLost)):
            shutil.rmtree(work, ignore_errors=True)
        else:
            progress.say(f"stopped; run the command again to resume, or delete {work}")
        raise
    shutil.rmtree(work, ignore_errors=True)
