"""What every command does around its work: UTF-8 output, one-line errors and quiet interruption."""

import argparse
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from csmt.errors import CsmtError
from csmt.progress import reporting


class Parser(argparse.ArgumentParser):
    """The first paragraph of `manual` describes the command, and the rest gives examples."""

    def __init__(self, prog: str, manual: str | None) -> None:
        description, _, examples = (manual or "").partition("\n\n")
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, epilog=examples, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def run_command(command: Callable[[], None]) -> int:
    """Run a command and return its exit status."""
    for stream, errors in ((sys.stdout, "strict"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    try:
        with reporting():
            command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        _drop_output()
        return 141
    except CsmtError as error:
        return _fail(str(error))
    except OSError as error:
        _drop_output()
        return _fail(f"{error.filename or 'cannot write'}: {error.strerror or error}")
    except MemoryError:
        return _fail("out of memory")
    return 0


def _fail(message: str) -> int:
    print(message, file=sys.stderr)
    return 1


def _drop_output() -> None:
    """Keep the interpreter's last flush from failing again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
