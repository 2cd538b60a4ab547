"""Turn a Moses model into a csmt model, which takes and gives Moses' tokens and scores them as Moses does.

examples:
  csmt import-moses work/mert/moses.ini --out model
  csmt import-moses moses.ini --out model --source-lang fr --target-lang en --truecase-model truecase-model.fr
"""

import argparse

from csmt.moses.importing import import_moses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ini", metavar="MOSES_INI", help="names text or gzipped tables, and ARPA or KenLM binary files")
    add("--out", required=True, metavar="MODEL", help="the folder to write")
    add("--source-lang", metavar="CODE", help="with --target-lang: take and give raw text, tokenised as Moses does")
    add("--target-lang", metavar="CODE")
    add("--truecase-model", metavar="FILE", help="of the source language, from train-truecaser.perl")
    add("--threads", type=int, metavar="N", help="default: every core")


def run(arguments: argparse.Namespace) -> None:
    import_moses(**vars(arguments))
