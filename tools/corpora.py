"""The benchmark corpora, as plain files."""

from dataclasses import dataclass
from pathlib import Path

from csmt.text.reading import read_text


@dataclass(frozen=True)
class Corpus:
    """A folder with train, dev and test files for two languages."""

    name: str
    folder: Path
    source: str
    target: str

    def file(self, part: str, language: str) -> Path:
        return self.folder / f"{part}.{language}"


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def data_lines(data: Path, source: str, target: str, part: str, language: str) -> list[str]:
    folders = [data / f"{source}-{target}", data / f"{target}-{source}"]
    return read_text(next(file for folder in folders for file in folder.glob(f"{part}.{language}*"))).lines


def unpack(name: str, data: Path, work: Path) -> Corpus:
    """Copy out a corpus named like `ar-en`, or like `tr-en-20k` for its first 20,000 training pairs."""
    source, target, *size = name.split("-")
    corpus = Corpus(name, work.resolve() / name, source, target)
    corpus.folder.mkdir(parents=True, exist_ok=True)
    n_pairs = int(size[0].removesuffix("k")) * 1000 if size else None
    for part in ("train", "dev", "test"):
        for language in (source, target):
            if not corpus.file(part, language).exists():
                write_lines(corpus.file(part, language), data_lines(data, source, target, part, language)[:n_pairs])
    return corpus
