"""Estimate an interpolated modified Kneser-Ney language model from tokenised text, or measure perplexity.

examples:
  csmt lm --order 4 train.en > lm.arpa
  csmt lm --order 5 --prune 0,0,1 news.en.gz web.en.xz > lm.arpa
  csmt lm train.en --perplexity test.en
  csmt lm --model lm.arpa --perplexity test.en
"""

import argparse
import dataclasses
import json
import re
import sys

from csmt.errors import CsmtError
from csmt.lm.kneser_ney import check_pruning
from csmt.lm.language_model import LanguageModel
from csmt.lm.ngrams import DEFAULT_ORDER, MAX_ORDER, check_order
from csmt.text.reading import read_text, require_sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="one sentence a line; may be compressed (default: standard input)")
    add("--order", type=int, metavar="N", help=f"the longest n-gram, from 1 to {MAX_ORDER} (default: {DEFAULT_ORDER})")
    add(
        "--prune",
        nargs="+",
        default=[],
        metavar="COUNT",
        help="for each length, drop n-grams seen at most this often; the last count serves longer ones too",
    )
    add("--model", metavar="FILE", help="use this ARPA or KenLM binary file instead of estimating a model")
    add("--perplexity", metavar="TEXT", help="print the perplexity of this text instead of the model")
    add("--json", action="store_true", help="print the perplexity as JSON")
    add("--threads", type=int, metavar="N", help="default: every core")


def run(arguments: argparse.Namespace) -> None:
    if arguments.model is not None and (arguments.texts or arguments.prune or arguments.order is not None):
        raise CsmtError("--model takes no training text, --order or --prune; name the text to score with --perplexity")
    if arguments.perplexity is None:
        if arguments.model is not None or arguments.json:
            raise CsmtError("--model and --json need --perplexity TEXT")
        _estimate(arguments).write_arpa(sys.stdout.buffer, arguments.threads)
        return
    text = read_text(arguments.perplexity)  # first, so that a fault in it costs no wait
    require_sentences(text)
    model = _estimate(arguments) if arguments.model is None else LanguageModel.load(arguments.model)
    result = model.perplexity(text.lines)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(result)))
    else:
        print(f"perplexity: {result.perplexity:.4f}")
        print(f"perplexity without unknown words: {result.perplexity_of_known:.4f}")
        print(f"tokens: {result.n_tokens}\nunknown words: {result.n_unknown}")


def _estimate(arguments: argparse.Namespace) -> LanguageModel:
    order = DEFAULT_ORDER if arguments.order is None else arguments.order
    check_order(order, "--order")
    # `--prune 0 0 1 train.en` is how lmplz's users write it, and argparse hands --prune the file too.
    values, prune = list(arguments.prune), list[int]()
    while values and re.fullmatch(r"-?\d{1,9}([, ]+\d{1,9})*", values[0]):
        prune += map(int, values.pop(0).replace(",", " ").split())
    if values and not prune:
        raise CsmtError(f"--prune takes counts such as 0,0,1, not {values[0]!r}")
    check_pruning(prune, order, "--prune")
    texts = [*arguments.texts, *values]
    if not texts and sys.stdin.isatty():
        raise CsmtError("name a text to estimate the model from (see csmt lm --help)")
    return LanguageModel.estimate(*texts or ["-"], order=order, prune=prune, threads=arguments.threads)
