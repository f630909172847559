"""An evaluation's summary as tables, the same for the terminal and the report. Figures are percentages."""

from collections.abc import Mapping
from typing import Any

from textspot.outputs.table import Table
from textspot.scoring.matching import RULES

Summary = Mapping[str, Any]  # from `Evaluation.to_dict`
_MATCHINGS = {"detection": "detection", "end_to_end": "end to end"}
_MEASURES = _MATCHINGS | {"words": "words", "one_minus_ned": "1-NED"}
_FIGURES = {"precision": "precision", "recall": "recall", "f": "F"}


def heading(summary: Summary) -> str:
    parts = [summary["protocol"] + " (unofficial)" * summary["unofficial"], f"{summary['images']} images"]
    if summary["min_score"] is not None:
        parts.append(f"scores from {summary['min_score']}")
    if summary["lexicon"]:
        distance = summary["lexicon"]["delete_at"]
        parts.append(f"a lexicon that {f'deletes at distance {distance}' if distance else 'never deletes'}")
    return ", ".join(parts)


def tables(summary: Summary) -> list[Table]:
    """Those that have rows."""
    breakdowns = [_breakdown(name, groups) for name, groups in summary.get("breakdowns", {}).items()]
    every = [_figures(summary), _edit_costs(summary), _set_aside(summary), _thresholds(summary), *breakdowns]
    return [table for table in [*every, _comparison(summary)] if table.rows]


def _cell(value: float, interval: list[float], sign: str = "") -> str:
    low, high = interval
    return f"{100 * value:{sign}.1f} [{100 * low:{sign}.1f}, {100 * high:{sign}.1f}]"


def _figure(row: Summary, figure: str) -> str:
    return _cell(row[figure], row["intervals"][figure])


def _figures(summary: Summary) -> Table:
    tallies = {title: summary[name] for name, title in _MEASURES.items() if "f" in summary.get(name, {})}
    rows = [[title, *(_figure(row, figure) for figure in _FIGURES)] for title, row in tallies.items()]
    return Table(["% [95% interval]", *_FIGURES.values()], rows)


def _edit_costs(summary: Summary) -> Table:
    costs = summary.get("one_minus_ned")
    return Table(["unofficial", "% [95% interval]"], [["1-NED", _figure(costs, "value")]] if costs else [])


def _set_aside(summary: Summary) -> Table:
    rows = []
    for side in ("labels", "predictions"):
        for rule, meaning in RULES.items():
            counts = [summary["set_aside"][name][side].get(rule, 0) for name in _MATCHINGS]
            if any(counts):
                rows.append([f"{side}: {meaning}", *map(str, counts)])
    return Table(["set aside", *_MATCHINGS.values()], rows)


def _thresholds(summary: Summary) -> Table:
    rows = [
        [_MATCHINGS[name], f"{best['min_score']:.3f}", *(f"{100 * best[figure]:.1f}" for figure in _FIGURES)]
        for name, best in summary["best_threshold"].items()
    ]
    return Table(["best threshold on these labels", "score", *_FIGURES.values()], rows)


def _breakdown(name: str, groups: Summary) -> Table:
    rows = []
    for group, tallies in groups.items():
        cells = [cell for row in tallies.values() for cell in (str(row["labelled"]), _figure(row, "f"))]
        if any(row["labelled"] or row["predicted"] for row in tallies.values()):
            rows.append([group, *cells, _figure(tallies["end_to_end"], "recall")])
    return Table([f"by {name}", "labels", "detection F", "labels", "end to end F", "end to end recall"], rows)


def _comparison(summary: Summary) -> Table:
    rows = [
        [f"{_MEASURES[name]} {_FIGURES.get(figure, '')}", _cell(d["difference"], d["interval"], "+"), f"{d['p']:.3f}"]
        for name, figures in summary.get("comparison", {}).items()
        for figure, d in figures.items()
    ]
    return Table(["these less the other predictions", "points [95% interval]", "p"], rows)
