"""Translate standard input, a line for each line.

examples:
  csmt-decode model < text.tr > text.en
  csmt-decode model --n-best 5 --json < text.tr
  csmt-decode -f moses.ini < tokens > tokens  # takes Moses' flags: see docs/moses.md
"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence

from csmt.cli.running import Parser, run_command
from csmt.decoding.profile import Profile
from csmt.decoding.translation import Translation
from csmt.decoding.translator import Translator, listed
from csmt.text.reading import name_of, read_blocks


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("csmt-decode", __doc__)
    parser.add_argument("model", help="a folder written by csmt train or csmt import-moses")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="the output is the same on any (default 1)")
    parser.add_argument("--beam", type=int, metavar="N", help="search effort: lower is faster (default: the model's)")
    parser.add_argument("--n-best", type=int, metavar="N", help="list up to N distinct translations, with features")
    parser.add_argument("--json", action="store_true", help="an object a line, with scores, phrases and word links")
    parser.add_argument("--glossary", metavar="FILE", help="terms and their translations, as CSV, TSV or TMX")
    parser.add_argument("--profile", action="store_true", help="at the end, report time and effort on standard error")
    words = list(sys.argv[1:] if argv is None else argv)
    if "--profile" in words:  # here, so that it serves Moses' command line too
        return run_command(lambda: _profiled(lambda: _dispatch(parser, [w for w in words if w != "--profile"])))
    return run_command(lambda: _dispatch(parser, words))


def _profiled(command: Callable[[], None]) -> None:
    with Profile() as profile:
        command()
    print(profile, file=sys.stderr)


def _dispatch(parser: Parser, words: list[str]) -> None:
    if {"-f", "-config", "--config"} & set(words) and not {"-h", "--help"} & set(words):
        from csmt.cli import moses_decode

        moses_decode.run(words, lambda own, opened: run(parser.parse_args(own), opened))
    else:
        run(parser.parse_args(words))


def run(arguments: argparse.Namespace, translator: Translator | None = None) -> None:
    translator = translator or Translator(arguments.model, beam=arguments.beam, glossary=arguments.glossary)
    n_best = 1 if arguments.n_best is None else arguments.n_best
    n_done = 0
    for first_line, block in read_blocks("-"):
        for texts, batch in translator.decode(block.split("\n"), n_best, arguments.threads, name_of("-"), first_line):
            if arguments.json:
                texts = [_json_line(translations, arguments.n_best) for translations in listed(texts, batch)]
            elif arguments.n_best:
                numbered = enumerate(listed(texts, batch), n_done)
                texts = [_n_best_line(number, each) for number, translations in numbered for each in translations]
            n_done += len(batch.scores)
            sys.stdout.write("".join([text + "\n" for text in texts]))
            sys.stdout.flush()


def _json_line(translations: list[Translation], n_best: int | None) -> str:
    listing = {"n_best": [translation.to_json() for translation in translations]} if n_best else {}
    return json.dumps(translations[0].to_json() | listing, ensure_ascii=False)


def _n_best_line(number: int, translation: Translation) -> str:
    features = " ".join(f"{name}= {value:.6g}" for name, value in translation.features.items())
    return f"{number} ||| {translation.text} ||| {features} ||| {translation.score:.6g}"
