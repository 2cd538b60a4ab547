"""Score translations against references. Several systems give one table, each tested against the first.

examples:
  csmt eval --reference test.en output.en
  csmt eval --reference ref1.en --reference ref2.en baseline.en new.en --measures bleu,chrf
  csmt-decode model < test.tr | csmt eval --reference test.en --mode no_case+no_punc --json
"""

import argparse
import json
import sys
from dataclasses import asdict

from csmt.errors import CsmtError
from csmt.metrics.evaluation import MEASURES, MODES, TESTS, Evaluation, Result, evaluate

_SIGNIFICANCE = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("hypotheses", nargs="*", metavar="HYPOTHESIS", help="a system's output (default: standard input)")
    add("--reference", action="append", required=True, metavar="F", help="repeat it for several references")
    add("--measures", default=",".join(MEASURES), metavar="A,B", help=f"any of {', '.join(MEASURES)} (default: all)")
    add("--mode", choices=MODES, default="standard", help="standard, the default, is case+punc with a caseless TER")
    add("--test", choices=TESTS, default="bootstrap", help="the paired significance test (default: bootstrap)")
    add("--stemmer", default="english", metavar="NAME", help="METEOR's: english (the default), turkish, ... or none")
    add("--json", action="store_true", help="print scores, intervals, p-values and signatures as JSON")


def run(arguments: argparse.Namespace) -> None:
    if not arguments.hypotheses and sys.stdin.isatty():
        raise CsmtError("name a file to score, or pipe one in")
    evaluation = evaluate(
        arguments.hypotheses or ["-"],
        arguments.reference,
        measures=arguments.measures.split(","),
        mode=arguments.mode,
        test=arguments.test,
        stemmer=arguments.stemmer,
    )
    if arguments.json:
        print(json.dumps(asdict(evaluation), indent=1, ensure_ascii=False))
    else:
        print(_report(evaluation))


def _report(evaluation: Evaluation) -> str:
    from tabulate import tabulate

    legend = f"Mode {evaluation.mode}; ± gives the 95% confidence interval."
    systems, signatures = evaluation.systems, evaluation.signatures
    if len(systems) == 1:
        [results] = systems.values()
        rows = [[name, _cell(result), signatures[name]] for name, result in results.items()]
        return f"{tabulate(rows, tablefmt='plain', colalign=['left', 'right'])}\n\n{legend}"
    rows = [[system, *map(_cell, results.values())] for system, results in systems.items()]
    table = tabulate(rows, ["system", *signatures], disable_numparse=True)
    legend += f" * differs from the first system (p < {_SIGNIFICANCE})."
    return f"{table}\n\n{legend}\n{tabulate(signatures.items(), tablefmt='plain')}"


def _cell(result: Result) -> str:
    mark = "*" if result.p_value is not None and result.p_value < _SIGNIFICANCE else ""
    return f"{result.score:.2f} ±{result.interval:.2f}{mark}"
