"""Merge the outputs of several systems into one, word by word. A file named *.nbest is read as n-best lists.

examples:
  csmt combine a.en b.en c.en > combined.en
  csmt combine test/* --tune dev --tune-reference dev.en --save combiner > combined.en
  csmt combine new/* --load combiner --json
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from csmt.combination.combiner import MANIFEST, METHODS, Combiner
from csmt.combination.outputs import read_systems
from csmt.errors import CsmtError
from csmt.progress import say
from csmt.storage import require_replaceable
from csmt.tuning.tuner import METRICS, OPTIMIZERS

_FITTING = ("lang", "lm", "select", "metric", "optimizer", "rounds", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="one system's output; an empty line abstains")
    add(
        "--tune", type=Path, metavar="DIR", help="the same systems' output for a tuning set, in files of the same names"
    )
    add("--tune-reference", action="append", default=[], metavar="F", help="repeat it for several references")
    add("--save", type=Path, metavar="DIR", help="keep the combiner")
    add("--load", metavar="DIR", help="use a saved combiner")
    add("--method", choices=METHODS, default="network", help="network (the default), or mbr to pick whole sentences")
    add("--json", action="store_true", help="print an object a line, with the systems that voted for each word")
    add("--threads", type=int, metavar="N", help="default: all cores")
    add = parser.add_argument_group("fitting").add_argument
    add("--lang", metavar="CODE", help="the language of the files, for its rules of case and tokenising")
    add("--lm", metavar="F", help="raw text for an outside language model, or a lowercase .arpa file")
    add("--select", action="store_true", default=None, help="drop the systems that do not help on the tuning set")
    add("--metric", choices=METRICS, help="what to tune for (default: bleu)")
    add("--optimizer", choices=OPTIMIZERS, help="default: mira")
    add("--rounds", type=int, metavar="N", help="of tuning (default: 4)")
    add("--seed", type=int, metavar="N", help="default: 0")


def run(arguments: argparse.Namespace) -> None:
    settings = {name: value for name in _FITTING if (value := getattr(arguments, name)) is not None}
    if bool(arguments.tune) != bool(arguments.tune_reference):
        raise CsmtError("--tune and --tune-reference go together")
    if arguments.load and (settings or arguments.tune):
        raise CsmtError(f"--{next(iter(settings), 'tune')} cannot change a combiner from --load")
    if arguments.save:
        require_replaceable(arguments.save, MANIFEST)
    systems = read_systems(arguments.files)
    if arguments.load:
        combiner = Combiner.load(arguments.load)
    else:
        examples = _tuning_files(arguments.tune, arguments.files) if arguments.tune else systems
        combiner = Combiner.fit(examples, arguments.tune_reference, threads=arguments.threads, **settings)
        if combiner.selected != combiner.names:
            say(f"systems kept: {', '.join(combiner.selected)}")
    if arguments.save:
        combiner.save(arguments.save)
    for combination in combiner.combine_batch(systems, arguments.method, threads=arguments.threads):
        print(json.dumps(asdict(combination), ensure_ascii=False) if arguments.json else combination.text)


def _tuning_files(folder: Path, files: list[str]) -> list[Path]:
    names = [Path(file).name for file in files]
    if not folder.is_dir():
        raise CsmtError(f"{folder}: not a folder; --tune takes one that holds {', '.join(names)}")
    if twins := [file for file, name in zip(files, names, strict=True) if names.count(name) > 1]:
        raise CsmtError(f"{', '.join(twins)}: --tune matches files by name, so their names must differ")
    others = ", ".join(sorted(path.name for path in folder.glob("[!.]*") if path.name not in names))
    if missing := [file for file, name in zip(files, names, strict=True) if not (folder / name).exists()]:
        hint = f" (it also holds {others})" if others else ""
        raise CsmtError(f"{', '.join(missing)}: no file of the same name in {folder}{hint}")
    if others:
        say(f"warning: not among the systems to combine, so ignored in {folder}: {others}")
    return [folder / name for name in names]
