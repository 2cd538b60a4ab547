"""Feed damaged files to csmt's parsers. Each case must work or end in a one-line CsmtError, in bounded time and memory.

A case depends only on the seed, its kind and its number, and runs in a forked process. Use the build with sanitizers.

examples:
  python tools/fuzz.py --cases 200
  python tools/fuzz.py plf arpa --seed 7 --keep failures
"""

import argparse
import gzip
import io
import json
import os
import re
import shutil
import signal
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from random import Random
from typing import Any

import csmt
from csmt.cli import moses_decode
from csmt.cli.demo import read_columns
from csmt.model.description import MANIFEST
from csmt.moses.exporting import export_moses
from csmt.text.language import Language
from csmt.text.trees import Letters, read_trees

MAX_CPU_SECONDS, MAX_MEGABYTES = 20, 1500
WORKED, REFUSED = 0, 3  # exit statuses; the sanitizers take 1

NUMBERS = [0, 1, -1, 2, 33, 255, 1000, 65536, 2**31 - 1, 2**31, 2**32, 2**63, 10**30, 0.5, 1e-50, 1e38, 1e308, -1e308]
PIECES = [*map(str, NUMBERS), "nan", "inf", "-inf", "9" * 5000, "|||", "<s>", "</s>", "<unk>", "[X]", "0-99"]
PIECES += "()[]'\"\\,=-<>٣² \t\n\r\0\u2028\udcfd"
SETTINGS = "phrase hiero syntax poms none word char moses recase classes bilingual kenlm analyzer fst tr ar"

TEXTS = {
    "plf": "((('su',0.5,1),('kahve',0.5,2),),(('istiyorum',1,1),('çay',0.1,1),),(('.',1.0,1),),)\n",
    "xml": 'su <n translation="a b||c" prob="0.5||0.2">kahve</n> <m translation="d" span="2-2"/> istiyorum .\n',
    "brackets": "(ROOT (S (NP-SBJ (PRP I))\n  (VP (VBP want) (NP (-NONE- *) (NN water)))))\n",
    "conllu": "# a comment\n1\tI\t_\tPRON\t_\t_\t2\t_\t_\t_\n2-3\twantwater\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\twant\t_\tVERB\t_\t_\t0\t_\t_\t_\n3\twater\t_\tNOUN\t_\t_\t2\t_\t_\t_\n",
}
LINES = read_columns("phrasebook.tsv")["tr"][:3]


def mutate(data: bytes, random: Random) -> bytes:
    parts = re.findall(r"[\w.]+|.", data.decode(errors="surrogateescape"), re.DOTALL) or [""]
    for _ in range(random.choice([1, 1, 1, 2, 5])):
        at = int(len(parts) * random.random() ** 2)  # headers come first
        some = slice(at, at + random.choice([1, 1, 3, 20]))
        match random.randrange(8):
            case 0:
                parts[some] = [""]
            case 1:
                parts[some] *= random.choice([2, 40, 3000])
            case 2:
                parts[at:] = [""]
            case 3:
                parts[at] = random.choice(parts)
            case 4:
                parts[at] += random.choice(PIECES)
            case 5:
                parts[at] = random.choice(PIECES)
            case _:
                numbers = [place for place in range(at, len(parts)) if parts[place][:1].isdigit()]
                parts[numbers[0] if numbers else at] = random.choice(PIECES[: len(NUMBERS) + 4])
    return "".join(parts).encode(errors="surrogateescape")


def mutate_json(data: bytes, random: Random) -> bytes:
    """Change or drop one value, so that the case gets past the JSON parser."""
    root = holder = json.loads(data)
    while True:
        key: Any = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9):
            break
        holder = holder[key]
    likes: dict[type, list[Any]] = {str: SETTINGS.split(), bool: [True, False], int: NUMBERS, float: NUMBERS}
    like = likes.get(type(holder[key]), [])
    holder[key] = random.choice(random.choice([like, like, []]) or [None, [], {}, "", "..", float("nan"), *NUMBERS])
    if random.random() < 0.1:
        del holder[key]
    return json.dumps(root).encode()


def prepare(folder: Path) -> None:
    book = read_columns("phrasebook.tsv")
    corpus: dict[str, Any] = {"source": book["tr"][:20], "target": book["en"][:20], "source_lang": "tr"}
    corpus |= {"target_lang": "en", "rounds": 0, "threads": 1, "verbose": False}
    csmt.train(**corpus, out=folder / "model", classes=5)
    csmt.train(**corpus, out=folder / "hiero", classes=5, decoder="hiero")
    csmt.train(**corpus, out=folder / "plain", preset="moses")
    export_moses(folder / "plain", folder / "moses")
    for packed in folder.glob("moses/*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    ini = folder / "moses/moses.ini"
    ini.write_bytes(ini.read_bytes().replace(b".gz", b""))
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "tokens").write_text("\n".join(LINES).lower().replace(".", " ."), encoding="utf-8")


def decode_as_moses(text: str = "tokens", *flags: str) -> None:
    with redirect_stdout(io.StringIO()):
        words = ["-f", "moses/moses.ini", "-i", text, "-v", "0", "-n-best-list", "-", "5", *flags]
        moses_decode.run(words, lambda *_: None)


def decode_lattices() -> None:
    ini = Path("moses/moses.ini").read_text(encoding="utf-8")
    ini = ini.replace("[feature]", "[feature]\nInputFeature num-input-features=1")
    Path("lattices.ini").write_text(ini.replace("[weight]", "[weight]\nInputFeature0= 1"), encoding="utf-8")
    decode_as_moses("plf", "-inputtype", "2", "-f", "lattices.ini")


def score_with_arpa() -> None:
    csmt.LanguageModel.load(next(Path("moses").glob("*.arpa"))).perplexity(["I want water .", "hello hello zzz"])


def translate(model: str) -> None:
    for translations in csmt.Translator(model).n_best_batch([*LINES, "Zorbatlardan geldik", ""], 3):
        translations[-1].to_json()


def parse_trees(name: str) -> None:
    list(read_trees(name, ["I want water"], Letters(Language("en"))))


# The files to choose from, how to damage one, and what then reads it.
KINDS: dict[str, tuple[str, Callable[[bytes, Random], bytes], Callable[[], None]]] = {
    "arpa": ("moses/*.arpa", mutate, score_with_arpa),
    "tables": ("moses/*table", mutate, decode_as_moses),
    "ini": ("moses/moses.ini", mutate, decode_as_moses),
    "plf": ("plf", mutate, decode_lattices),
    "xml": ("xml", mutate, lambda: decode_as_moses("xml", "-xml-input", "inclusive")),
    "brackets": ("brackets", mutate, lambda: parse_trees("brackets")),
    "conllu": ("conllu", mutate, lambda: parse_trees("conllu")),
    "model": ("model/**/*.*", mutate, lambda: translate("model")),
    "manifest": (f"model/{MANIFEST}", mutate_json, lambda: translate("model")),
    "hiero": (f"hiero/{MANIFEST}", mutate_json, lambda: translate("hiero")),
}


def attempt(read: Callable[[], None]) -> str:
    if not (child := os.fork()):
        status = 1
        try:
            signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
            signal.alarm(30 * MAX_CPU_SECONDS)
            read()
            status = WORKED
        except csmt.CsmtError as error:
            status = 1 if "\n" in str(error) else REFUSED
        except Exception:
            traceback.print_exc(limit=-3)
        finally:
            os._exit(status)
    _, status, usage = os.wait4(child, 0)
    if usage.ru_maxrss > MAX_MEGABYTES << (20 if sys.platform == "darwin" else 10):
        return "failed (memory)"
    status = os.waitstatus_to_exitcode(status)
    return {WORKED: "worked", REFUSED: "refused", -signal.SIGPROF: "failed (time)"}.get(status, f"failed ({status})")


def fuzz(kind: str, n_cases: int, seed: int, keep: Path | None) -> Counter[str]:
    pattern, damage, read = KINDS[kind]
    read()  # the whole file must work; this also loads what the cases need
    paths, outcomes = sorted(Path().glob(pattern)), Counter[str]()
    for number in range(n_cases):
        random = Random(f"{seed} {kind} {number}")
        whole = (path := random.choice(paths)).read_bytes()
        path.write_bytes(damage(whole, random))
        outcome = attempt(read)
        outcomes[outcome.split()[0]] += 1
        if outcome.startswith("failed"):
            print(f"{kind} case {number}, in {path}: {outcome}", flush=True)
            if keep:
                keep.mkdir(exist_ok=True)
                shutil.copy(path, keep / f"{kind}-{number}-{path.name}")
        path.write_bytes(whole)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"any of {', '.join(KINDS)} (default: all)")
    parser.add_argument("--cases", type=int, default=50, help="of each kind (default 50)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=lambda name: Path(name).resolve(), metavar="FOLDER", help="for files that fail")
    arguments = parser.parse_args()
    if set(arguments.kinds) - set(KINDS):
        parser.error(f"a kind is one of {', '.join(KINDS)}")
    n_failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CSMT_CACHE"] = os.path.join(scratch, "cache")
        os.chdir(scratch)
        prepare(Path())
        for kind in arguments.kinds or KINDS:
            outcomes = fuzz(kind, arguments.cases, arguments.seed, arguments.keep)
            print(f"{kind}: {', '.join(f'{n} {name}' for name, n in sorted(outcomes.items()))}", flush=True)
            n_failed += outcomes["failed"]
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
