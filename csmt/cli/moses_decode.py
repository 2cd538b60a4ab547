"""`csmt-decode -f moses.ini`: Moses' command line. docs/moses.md lists the flags."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from csmt import __version__
from csmt.decoding.derivations import Derivations
from csmt.decoding.moses_lattices import BARRED_FEATURE, MARKUP_FEATURE, MosesLatticeBuilder
from csmt.decoding.moses_output import Printer, links_text, weight_lines
from csmt.decoding.translator import MAX_N_BEST, Translator
from csmt.errors import CsmtError
from csmt.model.description import MAX_BEAM, Description
from csmt.moses.cache import open_compiled
from csmt.moses.configuration import Configuration
from csmt.moses.inputs import XML_MODES
from csmt.moses.settings import Line, Settings, read_flags
from csmt.parallel import MAX_THREADS, thread_count
from csmt.progress import reporting
from csmt.text.reading import name_of, read_blocks

_OWN_FLAGS = ("json", "n-best")  # these ask for csmt's output in place of Moses'


def run(argv: Sequence[str], run_as_csmt: Callable[[list[str], Translator], None]) -> None:
    flags = read_flags(argv)
    inis = flags.pop("config").lines
    if len(inis) != 1:
        raise CsmtError("-f takes one file: the moses.ini")
    own = [[f"--{name}", *(line.text for line in flags.pop(name).lines)] for name in _OWN_FLAGS if name in flags]
    settings = Settings(inis[0].text, flags)
    configuration = Configuration(settings)
    form, threads = _read_input_form(settings, configuration), _read_threads(settings)
    beam = settings.integer("beam", 0, 1, MAX_BEAM)
    shows_weights, is_verbose = settings.switch("show-weights"), _is_verbose(settings)
    job = None if own else _read_job(settings, configuration)
    settings.finish()
    with reporting(is_verbose):
        description = configuration.describe()
        if shows_weights:
            return _write(sys.stdout, weight_lines(configuration.features))
        translator = _open(configuration, replace(description, beam=beam or description.beam), form)
    if job:
        job.run(translator, threads)
    else:
        run_as_csmt([inis[0].text, "--threads", str(threads), *(word for flag in own for word in flag)], translator)


def _read_input_form(settings: Settings, configuration: Configuration) -> str:
    if configuration.files.has_gaps:  # 3 is trees, which Moses' training writes for plain text too
        settings.choice("inputtype", ["0", "3"])
        return settings.choice("xml-input", XML_MODES[:1])
    if settings.choice("inputtype", ["0", "2"]) == "0":
        return settings.choice("xml-input", XML_MODES)
    if not configuration.input_feature:
        raise CsmtError(f"{settings.name}: lattices need the feature InputFeature num-input-features=N, with weights")
    settings.choice("xml-input", XML_MODES[:1])
    return "plf"


def _read_threads(settings: Settings) -> int:
    line = settings.value("threads") or Line("", "1")
    return thread_count(None) if line.text == "all" else line.integer(line.text, 1, MAX_THREADS)


def _is_verbose(settings: Settings) -> bool:
    settings.take("text-type")  # a label that Moses' experiment scripts pass
    line = settings.value("verbose")
    return not line or line.text != "0"


def _open(configuration: Configuration, description: Description, form: str) -> Translator:
    inputs = configuration.input_feature.parts if configuration.input_feature else ()
    if form == "pass-through" and not inputs:
        return Translator(open_compiled(configuration.files, description, __version__))
    marked = [description.weights[name] for name in configuration.files.tables[0].features]
    weights = description.weights | {MARKUP_FEATURE: sum(marked) / len(marked), BARRED_FEATURE: 1.0}
    model = open_compiled(configuration.files, replace(description, weights=weights), __version__)
    return Translator(model, lattices=MosesLatticeBuilder(model, form, inputs, configuration.n_input_scores))


@dataclass(frozen=True)
class Job:
    printer: Printer
    input_file: str
    n_best_file: str | None
    links_file: str | None
    first_number: int

    def run(self, translator: Translator, threads: int) -> None:
        printer, number = self.printer, self.first_number
        size = max(printer.n_best, printer.mbr_size, 1)
        with ExitStack() as stack:
            n_best, links = (self._create(path, stack) for path in (self.n_best_file, self.links_file))
            for first_line, block in read_blocks(self.input_file):
                lines, name = block.split("\n"), name_of(self.input_file)
                for texts, batch in translator.decode(lines, size, threads, name, first_line, bool(n_best)):
                    assert isinstance(batch, Derivations)  # lines of Moses tokens are never cut into sentences
                    chosen = printer.choices(texts, batch)
                    if n_best:
                        _write(n_best, printer.n_best_lines(texts, batch, number))
                    if links:
                        _write(links, (links_text(batch, at) for at in chosen))
                    if n_best is not sys.stdout:
                        _write(sys.stdout, (printer.best_line(texts[at], batch, at) for at in chosen))
                    number += len(chosen)

    def _create(self, path: str | None, stack: ExitStack) -> TextIO | None:
        if path is None or path in ("-", "/dev/stdout"):
            return sys.stdout if path else None
        if Path(path).resolve() == Path(self.input_file).resolve():
            raise CsmtError(f"{path}: this is the input, and would be overwritten")
        return stack.enter_context(open(path, "w", encoding="utf-8", newline="\n"))


def _read_job(settings: Settings, configuration: Configuration) -> Job:
    n_best_file, n_best = None, 0
    if "n-best-list" in settings:
        words = settings.take("n-best-list")
        if len(words) < 2 or [line.text for line in words[2:]] not in ([], ["distinct"]):
            raise CsmtError("-n-best-list takes a file, a size and, if you like, the word distinct")
        n_best_file, n_best = words[0].text, words[1].integer(words[1].text, 1, MAX_N_BEST)
    mbr_size, scale = settings.integer("mbr-size", 200, 1, MAX_N_BEST), settings.value("mbr-scale") or Line("", "1")
    has_spans = not configuration.files.has_gaps
    printer = Printer(
        configuration.features,
        marked_features=next((table.features for table in configuration.files.tables), ()),
        n_best=n_best,
        mbr_size=mbr_size * settings.switch("minimum-bayes-risk"),
        mbr_scale=scale.number(scale.text),
        shows_score=settings.switch("output-hypo-score"),
        shows_spans=has_spans and settings.switch("report-segmentation"),
        shows_links=settings.switch("print-alignment-info"),
        lists_spans=has_spans and settings.switch("include-segmentation-in-n-best"),
        lists_links=settings.switch("print-alignment-info-in-n-best"),
    )
    input_file, links_file = (_file(settings, name) for name in ("input-file", "alignment-output-file"))
    return Job(printer, input_file or "-", n_best_file, links_file, settings.integer("start-translation-id", 0, 0))


def _file(settings: Settings, name: str) -> str | None:
    line = settings.value(name)
    if line and not line.text:
        raise line.error("expected the name of a file")
    return line.text if line else None


def _write(stream: TextIO, lines: Iterable[str]) -> None:
    stream.write("".join([line + "\n" for line in lines]))
    stream.flush()
