"""Align the words of tokenised parallel text. Prints a line per pair, like `0-0 1-2`: source-target, from 0.

examples:
  csmt align --source train.tr --target train.en > train.links
  csmt align --pairs train.tr-en --save aligner --dictionary words.tsv > train.links
  echo 'büyük ev ||| big house' | csmt align --load aligner --pairs - --probabilities
  csmt align --source test.en --target test.fr --load aligner --gold test.gold --gold-base 1
  csmt align --forward forward.links --reverse reverse.links --symmetrization grow-diag-final-and
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from csmt.alignment.aligner import MANIFEST, Aligner
from csmt.alignment.bitext import MAX_LENGTH, Bitext
from csmt.alignment.decoding import DEFAULT_SYMMETRIZATION, SYMMETRIZATIONS
from csmt.alignment.evaluation import Gold, read_gold, score_links
from csmt.alignment.links import format_links, parse_links
from csmt.alignment.symmetrization import DEFAULT_HEURISTIC, symmetrize
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.parallel import thread_count
from csmt.progress import say
from csmt.storage import replacing_file, require_replaceable
from csmt.text.reading import Text, name_of, read_blocks, read_text, require_parallel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", metavar="F", help="a sentence a line, with spaces between tokens")
    add("--target", metavar="F", help="the translations of --source")
    add("--pairs", metavar="F", help="lines of `source ||| target` instead of two files; - is standard input")
    add(
        "--symmetrization",
        choices=SYMMETRIZATIONS,
        metavar="NAME",
        help=f"{', '.join(SYMMETRIZATIONS)} (default: {DEFAULT_SYMMETRIZATION}; {DEFAULT_HEURISTIC} with --forward)",
    )
    add("--probabilities", action="store_true", help="print each link's probability, like 0-0:0.998")
    add("--save", type=Path, metavar="DIR", help="keep the aligner")
    add("--load", type=Path, metavar="DIR", help="use a kept aligner instead of training one")
    add("--dictionary", type=Path, metavar="F", help="write source, target, p(t|s), p(s|t) and count, tab-separated")
    add("--gold", metavar="F", help="report AER against links for the first pairs: 0-1 is sure, 0p1 or 0?1 possible")
    add("--gold-base", type=int, choices=(0, 1), default=0, help="the first position in --gold (default: 0)")
    add("--forward", metavar="F", help="symmetrise links made elsewhere: those with at most one per target word")
    add("--reverse", metavar="F", help="and those with at most one per source word, also written source-target")
    add("--threads", type=int, metavar="N", help="default: all cores")


def run(arguments: argparse.Namespace) -> None:
    _check(arguments)
    if arguments.forward:
        _symmetrize_files(arguments)
    elif arguments.load and not (arguments.source or arguments.gold):
        _stream(arguments)
    else:
        _align_corpus(arguments)


def _check(arguments: argparse.Namespace) -> None:
    """Fail before any training."""
    given = {name for name, value in vars(arguments).items() if value}
    for first, second in (("source", "target"), ("forward", "reverse")):
        if (first in given) != (second in given):
            raise CsmtError(f"--{first} and --{second} must be given together")
    clashes = [("pairs", "source"), *(("forward", name) for name in ("load", "save", "dictionary", "probabilities"))]
    for first, second in clashes:
        if {first, second} <= given:
            raise CsmtError(f"--{first} cannot be used with --{second}")
    if not given & {"source", "pairs", "forward"} and ("gold" in given or not {"load", "dictionary"} <= given):
        raise CsmtError("name the text to align, with --source and --target or with --pairs")
    thread_count(arguments.threads)
    if arguments.save:
        require_replaceable(arguments.save, MANIFEST)
    if (path := arguments.dictionary) and (not path.parent.is_dir() or (path.exists() and not path.is_file())):
        raise CsmtError(f"{path}: --dictionary needs the name of a file in a folder that exists")
    inputs = (getattr(arguments, name) for name in ("source", "target", "pairs", "gold"))
    if path and any(given and Path(given).resolve() == path.resolve() for given in inputs):
        raise CsmtError(f"{path}: this is an input, and --dictionary would overwrite it")


def _read_bitext(arguments: argparse.Namespace) -> Bitext:
    if arguments.pairs:
        return Bitext.split(read_text(arguments.pairs))
    return Bitext.read(arguments.source, arguments.target)


def _align_corpus(arguments: argparse.Namespace) -> None:
    bitext = _read_bitext(arguments)
    gold = read_gold(arguments.gold, bitext.lengths, arguments.gold_base) if arguments.gold else None
    aligner = Aligner.load(arguments.load) if arguments.load else Aligner.fit(bitext, arguments.threads)
    _export(aligner, arguments)
    _print_aligned(aligner, bitext, arguments, gold)


def _stream(arguments: argparse.Namespace) -> None:
    """Answer lines as they arrive."""
    aligner = Aligner.load(arguments.load)
    _export(aligner, arguments)
    for number, block in read_blocks(arguments.pairs) if arguments.pairs else ():
        _print_aligned(aligner, Bitext.split(Text(name_of(arguments.pairs), block.split("\n")), number), arguments)


def _symmetrize_files(arguments: argparse.Namespace) -> None:
    texts = [read_text(arguments.forward), read_text(arguments.reverse)]
    require_parallel(texts)
    has_text = arguments.source or arguments.pairs
    lengths = _read_bitext(arguments).lengths if has_text else [np.full(len(texts[0].lines), MAX_LENGTH)] * 2
    gold = read_gold(arguments.gold, lengths, arguments.gold_base) if arguments.gold else None
    forward, reverse = (parse_links(text, lengths) for text in texts)
    _print_links(symmetrize(forward, reverse, arguments.symmetrization or DEFAULT_HEURISTIC), None, gold)


def _export(aligner: Aligner, arguments: argparse.Namespace) -> None:
    if arguments.save:
        aligner.save(arguments.save)
    if arguments.dictionary:
        with replacing_file(arguments.dictionary) as draft, open(draft, "w", encoding="utf-8", newline="\n") as file:
            file.writelines("{}\t{}\t{:.4g}\t{:.4g}\t{:.2f}\n".format(*entry) for entry in aligner.dictionary())


def _print_aligned(aligner: Aligner, bitext: Bitext, arguments: argparse.Namespace, gold: Gold | None = None) -> None:
    links, probabilities = aligner.decode(bitext, arguments.symmetrization or DEFAULT_SYMMETRIZATION, arguments.threads)
    _print_links(links, probabilities if arguments.probabilities else None, gold)


def _print_links(links: Ragged, probabilities: Array | None, gold: Gold | None) -> None:
    sys.stdout.writelines(line + "\n" for line in format_links(links, probabilities))
    sys.stdout.flush()
    if gold:
        aer, precision, recall = score_links(links, gold)
        say(f"AER {aer:.2f}, precision {precision:.2f}, recall {recall:.2f} on {len(gold.sure)} pairs")
