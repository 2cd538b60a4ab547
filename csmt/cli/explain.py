"""Show why a line is translated as it is: its segments, phrases or tree, alternatives, and each feature's share.

examples:
  csmt explain model "Otel nerede?"
  csmt explain model --alternatives 10 < hard-lines.tr
"""

import argparse
from collections.abc import Iterator

from csmt.decoding.explanation import N_ALTERNATIVES, explain
from csmt.decoding.translator import MAX_N_BEST, Translator
from csmt.errors import CsmtError
from csmt.text.reading import name_of, numbered_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model")
    add("text", nargs="?", help="in quotes (default: each line of standard input)")
    add("--alternatives", type=int, default=N_ALTERNATIVES, metavar="N", help="list up to N (default %(default)s)")
    add("--beam", type=int, metavar="N", help="search effort (default: the model's)")


def run(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.alternatives < MAX_N_BEST:
        raise CsmtError(f"--alternatives must be from 0 to {MAX_N_BEST - 1}, not {arguments.alternatives}")
    translator = Translator(arguments.model, beam=arguments.beam)
    for place, line in _lines(arguments.text):
        try:
            print(explain(translator, line, arguments.alternatives), end="\n\n", flush=True)
        except CsmtError as error:
            raise CsmtError(str(error).replace("<lines>:1", place, 1)) from None


def _lines(text: str | None) -> Iterator[tuple[str, str]]:
    if text is not None and any("\ud800" <= letter <= "\udfff" for letter in text):
        raise CsmtError("<text>: not UTF-8 text")
    name, lines = (name_of("-"), numbered_lines("-")) if text is None else ("<text>", enumerate(text.split("\n"), 1))
    return ((f"{name}:{number}", line.strip()) for number, line in lines if line.strip())
