"""The face of system combination."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csmt.combination.aligning import HypothesisAligner
from csmt.combination.consensus import Combination, Consensus
from csmt.combination.fitting import Fitter, Settings, untuned
from csmt.combination.hypotheses import Output, Speller
from csmt.combination.lattice import DEFAULT_WEIGHTS
from csmt.combination.outputs import System, Systems, best_of, checked, read_systems
from csmt.combination.outside import OutsideLm
from csmt.combination.reliability import Reliability
from csmt.errors import CsmtError
from csmt.metrics.evaluation import read_named
from csmt.parallel import map_in_order, thread_count
from csmt.progress import track
from csmt.storage import read_manifest, replacing_folder, reporting_damage, require_replaceable, write_manifest
from csmt.text.language import Language
from csmt.text.reading import FilePath, TextInput, require_parallel, require_sentences
from csmt.tuning.tuner import check_settings

MANIFEST = "combiner.json"
MAX_TOKENS = 500
METHODS = ("network", "mbr")
_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Combiner:
    """Merges what several systems wrote for the same sentences.

    >>> combiner = Combiner.fit({"a": "dev.a", "b": "dev.b", "c": "dev.c"}, references=["dev.en"])
    >>> combiner.combine({"a": "The cat sat.", "b": "A cat sat down.", "c": "The cat sits down."}).text
    'The cat sat down.'
    """

    names: list[str]  # of all the systems that it was fitted to
    score: float | None  # on the tuning set
    _consensus: Consensus

    @classmethod
    def fit(
        cls,
        systems: Systems,
        references: Sequence[TextInput] = (),
        *,
        lang: str = "und",
        lm: FilePath | None = None,
        select: bool = False,
        metric: str = "bleu",
        optimizer: str = "mira",
        rounds: int = 4,
        seed: int = 0,
        threads: int | None = None,
    ) -> "Combiner":
        """A system is a file, or a list with a line or an n-best list of (text, score) for each sentence.

        Without references, systems are weighted by their agreement.
        """
        check_settings(metric, optimizer, rounds, seed)
        settings = Settings(metric, optimizer, rounds, seed, thread_count(threads))
        if select and not references:
            raise CsmtError("selecting systems needs a tuning set")
        speller, found = Speller(Language(lang)), read_systems(systems)
        wanted = read_named(references, "reference") if references else []
        require_parallel([*wanted, found[0].best_lines()])
        for text in wanted:
            require_sentences(text)
        _require_short(found, speller)
        consensus = untuned(found, speller, OutsideLm.read(lm, speller) if lm else None, settings.threads)
        if not wanted:
            return cls(consensus.names, None, consensus)
        tuned, score = Fitter(consensus, found, [text.lines for text in wanted], settings).fit(select)
        return cls(consensus.names, score, tuned)

    @property
    def selected(self) -> list[str]:
        """The systems that vote. The output of the others is used only where all of these abstain."""
        return list(self._consensus.names)

    def combine(self, outputs: Mapping[str, Output] | Sequence[Output], method: str = "network") -> Combination:
        """One sentence. Outputs are given by system name, or in the order of `names`."""
        if not isinstance(outputs, Mapping):
            if isinstance(outputs, str) or len(outputs) != len(self.names):
                raise CsmtError(f"expected a list with an output for each of {', '.join(self.names)}")
            outputs = dict(zip(self.names, outputs, strict=True))
        systems = [System(name, name, [checked(output, name)]) for name, output in outputs.items()]
        return next(self._combine(systems, method, 1))

    def alternatives(self, outputs: Mapping[str, Output], n: int) -> list[tuple[str, float]]:
        """Up to `n` of the best texts in one sentence's networks, with their scores. None if the systems agree."""
        if missing := [name for name in self.selected if name not in outputs]:
            raise CsmtError(f"{', '.join(missing)}: missing (it was fitted to {', '.join(self.names)})")
        return self._consensus.alternatives([outputs[name] for name in self.selected], n)

    def combine_batch(
        self, systems: Systems, method: str = "network", *, threads: int | None = None
    ) -> Iterator[Combination]:
        """Every sentence of the systems, which are given as to `fit`."""
        found = read_systems(systems)
        return iter(track(self._combine(found, method, thread_count(threads)), "combining", len(found[0].outputs)))

    def _combine(self, systems: list[System], method: str, threads: int) -> Iterator[Combination]:
        if method not in METHODS:
            raise CsmtError(f"--method must be {' or '.join(METHODS)}, not {method!r}")
        self._require_names(systems)
        consensus = self._consensus
        by_name = {system.name: system for system in systems}
        voters = [by_name[name] for name in consensus.names]
        reserves = [by_name[name] for name in self.names if name in by_name and name not in consensus.names]
        _require_short(voters, consensus.speller)

        def combine_line(line: int) -> Combination:
            outputs = [system.outputs[line] for system in voters]
            if len(voters) == 1:  # a lone system is not second-guessed by its own n-best list
                outputs = [best_of(outputs[0])]
            combination = consensus.select(outputs) if method == "mbr" else consensus.combine(outputs)
            if combination.text or not reserves:
                return combination
            stand_in = replace(consensus, names=[system.name for system in reserves], trust=np.ones(len(reserves)))
            return stand_in.select([system.outputs[line] for system in reserves])

        return map_in_order(combine_line, range(len(systems[0].outputs)), threads)

    def _require_names(self, systems: list[System]) -> None:
        given = {system.name for system in systems}
        faults = [
            f"{system.origin}: not a system of this combiner" for system in systems if system.name not in self.names
        ]
        faults += [f"{name}: missing" for name in self.selected if name not in given]
        if faults:
            raise CsmtError(f"{'; '.join(faults)} (it was fitted to {', '.join(self.names)})")

    def save(self, folder: FilePath) -> None:
        consensus = self._consensus
        require_replaceable(Path(folder), MANIFEST)
        with replacing_folder(Path(folder)) as draft:
            for name in ("aligner", "reliability", "lm"):
                if part := getattr(consensus, name):
                    part.save(draft / name)
            votes = zip(consensus.names, consensus.trust.tolist(), consensus.style.tolist(), strict=True)
            fields = {
                "format": _FORMAT,
                "language": consensus.speller.language.code,
                "names": self.names,
                "score": self.score,
                "selected": {name: {"trust": trust, "style": style} for name, trust, style in votes},
                "weights": dict(zip(DEFAULT_WEIGHTS, consensus.weights.tolist(), strict=True)),
            }
            write_manifest(draft / MANIFEST, fields)

    @classmethod
    def load(cls, folder: FilePath) -> "Combiner":
        folder = Path(folder)
        fields = read_manifest(folder / MANIFEST, _FORMAT)
        with reporting_damage(folder / MANIFEST):
            selected, parts = fields["selected"], {name.split("/")[0] for name in fields["files"]}
            trust, style = np.array([(vote["trust"], vote["style"]) for vote in selected.values()], float).T
            weights = np.array([fields["weights"][name] for name in DEFAULT_WEIGHTS], float)
            if not np.isfinite([*trust, *style, *weights]).all() or min(*trust, *style) <= 0:
                raise ValueError("weights must be finite, and trust and style positive")
            consensus = Consensus(
                list(selected),
                trust,
                style,
                Speller(Language(fields["language"])),
                HypothesisAligner.load(folder / "aligner"),
                Reliability.load(folder / "reliability", len(selected)) if "reliability" in parts else None,
                OutsideLm.load(folder / "lm") if "lm" in parts else None,
                weights,
            )
            return cls(list(fields["names"]), fields["score"], consensus)


def _require_short(systems: list[System], speller: Speller) -> None:
    """Alignment takes time by the square of the length. A line that all systems agree on needs none."""
    for line, row in enumerate(zip(*(system.outputs for system in systems), strict=True), 1):
        lists = [[output] if isinstance(output, str) else [text for text, _ in output] for output in row]
        for system, texts in zip(systems, lists, strict=True):
            length = max((len(speller.tokenize(text)) for text in texts if len(text) > MAX_TOKENS), default=0)
            if length > MAX_TOKENS and len({text for texts in lists for text in texts if text.strip()}) > 1:
                raise CsmtError(
                    f"{system.origin}:{line}: {length} tokens, but at most {MAX_TOKENS} can be combined; split the line"
                )
