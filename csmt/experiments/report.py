"""An experiment's results as JSON, Markdown and one self-contained page."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csmt.storage import replacing_file, write_json

Data = dict[str, Any]

_ERROR_RATES = {"TER", "WER", "PER"}
_MARKS = {0.01: "**", 0.05: "*"}
_LEGEND = "* p < 0.05 and ** p < 0.01 by paired bootstrap"
_PLOT_WIDTH, _PLOT_HEIGHT = 150, 56


@dataclass(frozen=True)
class Cell:
    text: str
    heat: float | None = None  # from 0, the worst in its table, to 1


@dataclass(frozen=True)
class Sheet:
    """A table as it is shown."""

    title: str
    note: str
    header: list[str]
    rows: list[list[Cell]]
    n_labels: int = 1  # columns of text, before those of numbers


def write_report(out: Path, report: Data) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    write_json(out / "report.json", report)
    templates = PackageLoader(__package__, ".")
    pages = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    shown = {"sheets": _sheets(report), "costs": _costs(report), "curves": _curves(report)}
    page = pages.get_template("report.html").render(report, summary=_summary(report), **shown)
    for name, text in {"report.html": page, "report.md": markdown(report)}.items():
        with replacing_file(out / name) as draft:
            draft.write_bytes(text.encode())


def markdown(report: Data) -> str:
    from tabulate import tabulate

    parts = [f"# {_literal(report['title'])}", _summary(report)]
    for sheet in [*_sheets(report), _costs(report)]:
        rows = [[_literal(cell.text) for cell in row] for row in sheet.rows]
        table = tabulate(rows, sheet.header, "github", disable_numparse=True)
        parts += [f"## {_literal(sheet.title)}", table, _literal(sheet.note)]
    return "\n\n".join(parts) + "\n"


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|&]|<(?! )", r"\\\g<0>", " ".join(text.split()))


def _summary(report: Data) -> str:
    statuses = [facts["status"] for facts in report["systems"].values()]
    counts = ", ".join(f"{statuses.count(s)} {s}" for s in ("finished", "failed", "not run") if s in statuses)
    sizes = "{train:,} training pairs, {dev:,} dev and {test:,} test sentences".format_map(report["sentences"])
    return f"{sizes}. Systems and combinations: {counts}."


def _sheets(report: Data) -> list[Sheet]:
    systems = report["systems"]
    failures = [[Cell(name), Cell(facts["cause"])] for name, facts in systems.items() if "cause" in facts]
    sheets = [Sheet("Failures", "The next run tries them again.", ["system", "cause"], failures, 2)] if failures else []
    for table in report["tables"]:
        if table["kind"] == "grid":
            sheets += [_heat_map(report, table, measure) for measure in table["measures"]]
        else:
            sheets.append(_listing(report, table))
    return sheets


def _mark(row: Data) -> str:
    return next((mark for level, mark in _MARKS.items() if row.get("p_value", 1) < level), "")


def _note(table: Data, baseline: str | None) -> str:
    compared = f" Against {baseline}: {_LEGEND}, on {table['measures'][0]}." if baseline else ""
    return f"Test scores, in mode {table['mode']}.{compared}"


def _baseline(table: Data) -> str | None:
    return next((row["baseline"] for row in table["rows"] if "baseline" in row), None)


def _heat_map(report: Data, table: Data, measure: str) -> Sheet:
    """The last axis runs across, and the others down."""
    *down, across = report["axes"]
    scores = [row["scores"][measure] for row in table["rows"] if "scores" in row]
    best, worst = sorted([min(scores, default=0), max(scores, default=0)], reverse=measure not in _ERROR_RATES)
    lines: dict[str, list[Cell]] = {}
    for row in table["rows"]:
        facts = report["systems"][row["name"]]
        label = ".".join(facts["place"][axis] for axis in down) or measure
        cell = Cell(facts["status"])
        if "scores" in row:
            score, mark = row["scores"][measure], _mark(row) * (measure == table["measures"][0])
            cell = Cell(f"{score:.2f}{mark}", (score - worst) / (best - worst) if best != worst else 0.5)
        lines.setdefault(label, [Cell(label)]).append(cell)
    note = _note(table, _baseline(table) if measure == table["measures"][0] else None)
    return Sheet(f"Grid: {measure}", note, [", ".join(down), *report["axes"][across]], list(lines.values()))


def _listing(report: Data, table: Data) -> Sheet:
    are_combined, measures = table["kind"] == "combinations", table["measures"]
    labels = ["system", "best member", "members"] if are_combined else ["system"]
    gained = measures if are_combined else measures[:1]
    header = [*labels, "dev", *measures, *(f"Δ {measure}" for measure in gained)]
    rows = []
    for row in table["rows"]:
        facts, texts = report["systems"][row["name"]], [row["name"]]
        if "scores" in row:
            texts += [row["baseline"], _membership(facts)] if are_combined else []
            texts += [f"{score:.2f}" for score in [facts["dev"], *row["scores"].values()]]
            texts += [f"{row['gains'][m]:+.2f}{_mark(row) * (m == measures[0])}" for m in gained if "gains" in row]
        else:
            texts.append(facts["status"])
        rows.append(list(map(Cell, texts + [""] * (len(header) - len(texts)))))
    note = _note(table, "the member that is best on dev" if are_combined else _baseline(table))
    return Sheet(table["title"], note, header, rows, len(labels))


def _membership(facts: Data) -> str:
    n_members, selected = len(facts["members"]), facts["selected"]
    text = f"{len(selected)} of {n_members}: {', '.join(selected)}" if len(selected) < n_members else str(n_members)
    return text + f" ({len(facts['missing'])} unfinished)" * bool(facts["missing"])


def _costs(report: Data) -> Sheet:
    rows = [
        [name, f"{facts['training_seconds']:.1f}", f"{facts['test_seconds']:.1f}", f"{facts['bytes'] / 1e6:.1f}"]
        for name, facts in report["systems"].items()
        if facts["status"] == "finished"
    ]
    note = "CPU time, with a shared stage counted in full for each system. On a cluster it is only a rough guide."
    header = ["system", "training and tuning (s)", "translating test (s)", "size (MB)"]
    return Sheet("Time and size", note, header, [list(map(Cell, row)) for row in rows])


def _curves(report: Data) -> list[Data]:
    """Each system's dev score round by round, all on one scale."""
    histories = {name: facts["tuning"] for name, facts in report["systems"].items() if facts.get("tuning")}
    scores = [score for history in histories.values() for score in history]
    low, high, longest = min(scores, default=0), max(scores, default=0), max(map(len, histories.values()), default=0)
    step, scale = _PLOT_WIDTH / max(longest - 1, 1), _PLOT_HEIGHT / (high - low or 1)
    return [
        {"name": name, "scores": history}
        | {"points": [(round(at * step, 1), round((high - score) * scale, 1)) for at, score in enumerate(history)]}
        for name, history in histories.items()
    ]
