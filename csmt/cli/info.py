"""Describe a model, after checking that its files are whole.

example:
  csmt info model
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from csmt.model.ensemble import MEMBERS, is_ensemble, read_ensemble
from csmt.model.model import Model
from csmt.text.vocabulary import N_RESERVED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model")


def run(arguments: argparse.Namespace) -> None:
    folder = Path(arguments.model)
    for label, value in _members(folder) if is_ensemble(folder) else _facts(Model(folder)):
        print(f"{label:28}{value}".rstrip())


def _members(folder: Path) -> Iterator[tuple[str, object]]:
    names = read_ensemble(folder).members
    yield "ensemble of", ", ".join(names)
    for name in names:
        yield from [("", ""), ("member", name), *_facts(Model(folder / MEMBERS / name))]


def _facts(model: Model) -> Iterator[tuple[str, object]]:
    description, text, about = model.description, model.description.text, model.description.about
    yield "languages", f"{text.source_lang} to {text.target_lang}" if text.normalize else "unknown (Moses tokens)"
    yield "decoder", description.decoder
    yield "segmenter", f"{'+'.join(text.segmenters)} (target: {text.target_segmenter})"
    yield "units, casing", f"{text.unit}, {text.casing}"
    if "pairs" in about:
        yield "training pairs", f"{about['pairs']:,}"
    yield "source, target words", f"{len(model.source_words) - N_RESERVED:,}, {len(model.target_words) - N_RESERVED:,}"
    yield "translation options", f"{len(model.table.options):,}"
    yield "language models", ", ".join(f"{lm.name} (order {lm.order})" for lm in model.language_models)
    limit = "none" if description.distortion_limit is None else description.distortion_limit
    yield "reordering", f"{description.reordering}, distortion limit {limit}"
    yield "beam", description.beam
    tuning = about.get("tuning")
    yield "tuning", "{metric} {score:.2f} on {sentences:,} sentences".format_map(tuning) if tuning else "none by csmt"
    yield "size", ""
    for part in sorted(filter(lambda path: path.is_dir(), model.folder.iterdir())):
        yield (
            f"  {part.name}",
            f"{sum(file.stat().st_size for file in part.rglob('*') if file.is_file()) / 1e6:,.2f} MB",
        )
    yield "weights", ""
    for name, weight in description.weights.items():
        yield f"  {name}", f"{weight: .4f}"
