"""The `csmt` command. Each subcommand is a module with `add_arguments` and `run`, imported only when called."""

import sys
from collections.abc import Sequence
from importlib import import_module

from csmt import __version__
from csmt.cli.running import Parser, run_command

COMMANDS = {
    "demo": "train on a bundled phrasebook and translate, in seconds",
    "train": "train and tune a model on parallel text",
    "tune": "tune a model's weights on other sentences",
    "update": "add corrected pairs to a model, without retraining",
    "info": "describe a model",
    "explain": "show why a line is translated as it is",
    "serve": "serve models over HTTP, with LibreTranslate's API",
    "import-moses": "turn a Moses model into a csmt model",
    "export-moses": "write a phrase-based model in Moses' formats",
    "align": "align the words of tokenised parallel text",
    "lm": "estimate a language model, or measure perplexity",
    "segment": "split words into morphemes",
    "combine": "merge the outputs of several systems",
    "experiment": "train, combine and compare a grid of systems",
    "eval": "score translations against references",
}


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))


def _dispatch(argv: list[str]) -> None:
    listing = "\n".join(f"  {name:14}{summary}" for name, summary in COMMANDS.items())
    parser = Parser("csmt", f"Statistical machine translation. To translate, use csmt-decode.\n\ncommands:\n{listing}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below; each takes --help")
    parser.add_argument("--version", action="version", version=f"csmt {__version__}")
    name = parser.parse_args(argv[:1] or ["--help"]).command
    command = import_module(f"csmt.cli.{name.replace('-', '_')}")
    parser = Parser(f"csmt {name}", command.__doc__)
    command.add_arguments(parser)
    command.run(parser.parse_args(argv[1:]))
