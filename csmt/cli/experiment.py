"""Train, tune, combine and score the systems of an experiment file. Running it again does only what is missing.

examples:
  csmt experiment tools/experiments/rwth.toml --data corpora --out rwth
  csmt experiment grid.toml --out grid --set rounds=3 --only '*.hiero' --dry-run
  csmt experiment grid.toml --out /shared/grid --scheduler tcp://head:8786
"""

import argparse
import tomllib
from pathlib import Path
from typing import Any

from csmt.errors import CsmtError
from csmt.experiments.design import read_design
from csmt.experiments.report import markdown
from csmt.experiments.running import Experiment
from csmt.parallel import thread_count
from csmt.pipeline.scheduling import open_workers
from csmt.pipeline.stages import Resources
from csmt.progress import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.toml", help="see docs/experiments.md")
    add("--out", type=Path, required=True, metavar="DIR", help="for the report, models, translations and stages")
    add("--data", type=Path, metavar="DIR", help="the folder that the file's paths start from")
    add("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="change one of its [settings]")
    add("--only", action="append", default=[], metavar="PATTERN", help="work on the systems of such names alone")
    add("--dry-run", action="store_true", help="list the work that is left, and do none")
    add("--threads", type=int, metavar="N", help="how many stages run at once (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run them on a Dask cluster, whose workers share --out and the data")


def run(arguments: argparse.Namespace) -> None:
    n_processes = thread_count(arguments.threads)
    design = read_design(arguments.file, arguments.data, dict(arguments.set))
    experiment = Experiment(design, arguments.out, arguments.only)
    if arguments.dry_run:
        for label in (labels := experiment.pending()):
            print(label)
        return say(f"{len(labels)} steps to run")
    with open_workers(n_processes, arguments.scheduler) as workers:
        report = experiment.run(workers, Resources())
    print(markdown(report), end="", flush=True)
    say(f"wrote {arguments.out / 'report.html'}")
    if failed := [name for name, facts in report["systems"].items() if facts["status"] == "failed"]:
        others = f" ({len(failed) - 1} more failed too; see the report)" * (len(failed) > 1)
        raise CsmtError(f"{failed[0]} failed: {report['systems'][failed[0]]['cause']}{others}")


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except ValueError:  # a string needs no quotes
        return key, value
