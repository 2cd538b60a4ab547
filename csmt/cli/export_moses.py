"""Write a phrase-based model as Moses' text tables, ARPA files and moses.ini, naming any feature that Moses lacks.

examples:
  csmt export-moses model --out moses-model
"""

import argparse

from csmt.moses.exporting import export_moses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder written by csmt train or csmt import-moses")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write")


def run(arguments: argparse.Namespace) -> None:
    export_moses(arguments.model, arguments.out)
