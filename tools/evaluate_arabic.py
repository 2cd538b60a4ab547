"""Score the Arabic segmenters on the ATB clitic boundaries of WikiNews, and time them.

python tools/evaluate_arabic.py --text train.ar --running dev.ar --wikinews WikiNews.pos.ref

The last fifth of WikiNews is the test. Each segmenter is trained on the text alone, and then again with the first
four fifths as its treebank. With --develop the last fifth is dropped first, so that nothing is tuned on it.
"""

import argparse
import tempfile
import time
from pathlib import Path

from csmt.morphology.arabic.analysis import CONJUNCTIONS, PREPOSITIONS, PRONOUNS
from csmt.morphology.arabic.treebank import GoldWord, atb_cuts, read_treebank
from csmt.morphology.registry import segmenter_class
from csmt.morphology.segmenter import Segmenter, Segments
from csmt.text.language import Language
from csmt.text.marks import MORPHEME
from csmt.text.reading import read_text
from csmt.text.tokenizer import Tokenizer

ARABIC = Language("ar")
SEGMENTERS = ("fst", "clitics", "svm", "crf", "morphtagger", "mada-atb")


def is_right(gold: GoldWord, segments: Segments) -> bool:
    """Splitting the article or the future marker as well, as D3 does, is no error: ATB does not score those cuts."""
    n_proclitics = sum(segment[:-1] in CONJUNCTIONS + PREPOSITIONS for segment in segments if segment[-1] == MORPHEME)
    pronoun = segments[-1][1:] if segments[-1][0] == MORPHEME and segments[-1][1:] in PRONOUNS else ""
    return atb_cuts(gold.word, n_proclitics, pronoun) == gold.cuts


def accuracy(segmenter: Segmenter, sentences: list[list[GoldWord]]) -> float:
    """The percentage of words with every boundary right. Punctuation and numbers are not counted."""
    verdicts = [
        is_right(gold, segments)
        for sentence in sentences
        for gold, segments in zip(sentence, segmenter.segment([gold.word for gold in sentence]), strict=True)
        if gold.word.isalpha()
    ]
    return 100 * sum(verdicts) / len(verdicts)


def read_tokens(path: Path) -> list[list[str]]:
    tokenizer = Tokenizer(ARABIC)
    return [tokenizer.tokenize(ARABIC.normalize_source(line)) for line in read_text(path).lines]


def measure(name: str, text: list[list[str]], running: list[list[str]], treebank: Path, test: Path) -> str:
    """A row of the table. Speed is in CPU time, from a model that has just been loaded."""
    gold = read_treebank(test)
    segmenter = segmenter_class(name)(ARABIC)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        segmenter.fit(text)
        fitting = time.process_time() - start
        segmenter.save(Path(folder))
        start = time.process_time()
        loaded = segmenter_class(name).load(Path(folder), ARABIC)
        loading = time.process_time() - start
        for words in running:
            loaded.segment(words)
        speed = sum(map(len, running)) / (time.process_time() - start - loading)
        plain = accuracy(loaded, gold)
    segmenter.fit(text, treebank)
    return (
        f"| `{name}` | {plain:.1f} | {accuracy(segmenter, gold):.1f} | {fitting:.1f} | {loading:.2f} | {speed:,.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, required=True, help="raw Arabic to train on")
    parser.add_argument("--running", type=Path, required=True, help="other raw Arabic, to time")
    parser.add_argument("--wikinews", type=Path, required=True)
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--segmenters", nargs="+", choices=SEGMENTERS, default=list(SEGMENTERS))
    arguments = parser.parse_args()
    text, running = read_tokens(arguments.text), read_tokens(arguments.running)
    lines = read_text(arguments.wikinews).lines
    if arguments.develop:
        lines = lines[: len(lines) * 4 // 5]
    cut = len(lines) * 4 // 5
    print("| Segmenter | Text alone | With treebank | Fit (s) | Load (s) | Words a second |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        treebank, test = Path(folder, "treebank"), Path(folder, "test")
        treebank.write_text("\n".join(lines[:cut]), encoding="utf-8")
        test.write_text("\n".join(lines[cut:]), encoding="utf-8")
        for name in arguments.segmenters:
            print(measure(name, text, running, treebank, test), flush=True)


if __name__ == "__main__":
    main()
