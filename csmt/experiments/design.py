"""What an experiment file asks for, checked before any work starts. docs/experiments.md describes the format."""

import math
import re
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

from csmt.combination.hypotheses import MAX_SYSTEMS
from csmt.errors import CsmtError
from csmt.experiments.sections import Section, suggestion
from csmt.metrics.evaluation import MEASURES, MODES
from csmt.pipeline.recipe import LEARNED_POLICY, SETTING_TYPES, SETTINGS, Recipe, make_recipe

MAX_GRID = 1000
MAX_VOTES = 30  # of one system, for a sentence
SETS = ("train", "dev", "test")

_KEYS = ["title", "data", "source_lang", "target_lang", "measures", "mode", *SETS]
_KEYS += ["settings", "grid", "systems", "table", "combination"]
_NAME = re.compile(r"\w[\w.+-]{0,149}")  # it names files too


@dataclass(frozen=True)
class Files:
    source: Path
    targets: list[Path]
    lines: int | None  # use only the first so many


@dataclass(frozen=True)
class System:
    recipe: Recipe
    place: dict[str, str]  # its value on each axis of the grid; empty for a system outside it


@dataclass(frozen=True)
class Scoring:
    measures: list[str]
    mode: str


@dataclass(frozen=True)
class Table:
    title: str
    systems: list[str]  # the first is the baseline
    scoring: Scoring


@dataclass(frozen=True)
class Combination:
    title: str  # of the table that shows it
    systems: list[str]
    best_of_each: str | None  # an axis
    best: int | None
    select: bool
    n_best: int


@dataclass(frozen=True)
class Design:
    title: str
    sets: dict[str, Files]
    scoring: Scoring
    axes: dict[str, list[str]]
    systems: dict[str, System]
    combinations: dict[str, Combination]
    tables: list[Table]


def read_design(path: Path, data: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Design:
    """`data` replaces the file's data folder, and `overrides` some of its `[settings]`."""
    top = Section.read(path)
    top.allow(_KEYS)
    data = data or path.parent / top.get("data", str, ".")
    sets = {name: _files(top.section(name), data) for name in SETS}
    scoring = _scoring(top, Scoring(["BLEU", "TER"], "standard"))
    languages = top.get("source_lang", str), top.get("target_lang", str)
    common = _settings(top.section("settings", {}), data) | dict(overrides or {})
    systems: dict[str, System] = {}
    combinations: dict[str, Combination] = {}

    def new_name(section: Section, name: str) -> str:
        if not _NAME.fullmatch(name):
            section.fail(f"{name!r} cannot name a file; use up to 150 letters, digits and . + - _")
        if name.casefold() in map(str.casefold, [*systems, *combinations]):
            section.fail(f"two systems are called {name!r}")
        return name

    def add(section: Section, name: str, settings: dict[str, Any], place: dict[str, str]) -> None:
        try:
            recipe = make_recipe(*languages, **common | settings)
        except CsmtError as error:
            section.fail(f"{name}: {error}")
        if recipe.preset == "ensemble":
            section.fail(f"{name}: in an experiment, an ensemble is written as a [[combination]]")
        systems[new_name(section, name)] = System(recipe, place)

    grid, named = top.section("grid", {}), top.section("systems", {})
    axes = {axis: _axis(grid, axis, data) for axis in grid.items}
    if math.prod(map(len, axes.values())) > MAX_GRID:
        grid.fail(f"a grid has at most {MAX_GRID} systems")
    for values in product(*axes.values()) if axes else ():
        place = dict(zip(axes, values, strict=True))
        add(grid, ".".join(values), {k: v for axis in axes for k, v in axes[axis][place[axis]].items()}, place)
    for name in named.items:
        add(named.section(name), name, _settings(named.section(name), data), {})
    if not systems:
        top.fail("there is no system; add a [grid] or a [systems.NAME]")
    values_of = {axis: list(values) for axis, values in axes.items()}
    for section in top.sections("combination"):
        for name, combination in _combinations(section, values_of, list(systems)):
            combinations[new_name(section, name)] = combination
    tables = []
    for section in top.sections("table"):
        section.allow(("title", "systems", "measures", "mode"))
        members = _matching(section, section.strings("systems"), [*systems, *combinations])
        tables.append(Table(section.get("title", str), members, _scoring(section, scoring)))
    return Design(top.get("title", str, path.stem), sets, scoring, values_of, systems, combinations, tables)


def _files(section: Section, data: Path) -> Files:
    section.allow(("source", "target", "lines"))
    paths = {key: [data / name for name in section.strings(key)] for key in ("source", "target")}
    for key, files in paths.items():
        if missing := [file for file in files if not file.exists()]:
            section.fail(f"{missing[0]}: no such file (--data gives the folder)", key)
    return Files(data / section.get("source", str), paths["target"], section.number("lines"))


def _scoring(section: Section, default: Scoring) -> Scoring:
    spelling = {name.lower(): name for name in MEASURES}
    names = [spelling.get(name.lower(), name) for name in section.strings("measures", default.measures)]
    measures = [section.choice("measures", name, MEASURES) for name in dict.fromkeys(names)]
    return Scoring(measures, section.choice("mode", section.get("mode", str, default.mode), MODES))


def _settings(section: Section, data: Path) -> dict[str, Any]:
    section.allow(SETTINGS)
    files = [key for key in section.items if Path in typing.get_args(SETTING_TYPES[key])]
    return section.items | {key: data / section.get(key, str) for key in files if section.items[key] != LEARNED_POLICY}


def _axis(grid: Section, axis: str, data: Path) -> dict[str, dict[str, Any]]:
    """The settings of each named value. A value is one for the setting `axis`, or a table of a name and settings."""
    values = {}
    for value in grid.get(axis, list):
        if isinstance(value, dict):
            name, settings = grid.inner(axis, value).get("name", str), {k: value[k] for k in value if k != "name"}
        else:
            name, settings = value if isinstance(value, str) else f"{axis}-{value}".lower(), {axis: value}
        if name in values:
            grid.fail(f"{axis!r} has {name!r} twice", axis)
        values[name] = _settings(grid.inner(axis, settings), data)
    return values or grid.fail(f"{axis!r} has no values", axis)


def _combinations(
    section: Section, axes: dict[str, list[str]], systems: list[str]
) -> Iterator[tuple[str, Combination]]:
    """A name that holds `{axis}` makes one for each of the axis' values."""
    section.allow(("name", "title", "systems", "best_of_each", "best", "select", "n_best"))
    name, patterns = section.get("name", str), section.strings("systems", ["*"])
    if (group := section.get("best_of_each", str, None)) is not None:
        section.choice("best_of_each", group, axes)
    varied = [section.choice("name", axis, axes) for axis in dict.fromkeys(re.findall(r"\{(.*?)\}", name))]
    best, n_best = section.number("best", most=MAX_SYSTEMS), section.number("n_best", 1, MAX_VOTES)
    for values in product(*map(axes.__getitem__, varied)):
        texts = [name, *patterns]
        for axis, value in zip(varied, values, strict=True):
            texts = [text.replace(f"{{{axis}}}", value) for text in texts]
        members = _matching(section, texts[1:], systems)
        if len(members) < 2 or best == 1 or (best or len(axes[group] if group else members)) > MAX_SYSTEMS:
            section.fail(f"{texts[0]}: a combination takes from 2 to {MAX_SYSTEMS} systems", "systems")
        title, selects = section.get("title", str, "Combinations"), section.get("select", bool, False)
        yield texts[0], Combination(title, members, group, best, selects, n_best)


def _matching(section: Section, patterns: list[str], names: list[str]) -> list[str]:
    found = []
    for pattern in patterns:
        matches = [name for name in names if fnmatchcase(name, pattern)]
        found += matches or section.fail(f"no system is called {pattern!r}{suggestion(pattern, names)}", "systems")
    return list(dict.fromkeys(found))
