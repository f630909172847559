"""A study's results as tables, and as one page."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from textspot.outputs import html
from textspot.outputs.table import Table
from textspot.studies.results import Results

_MEASURES = {
    "end_to_end": "End-to-end F",
    "detection": "Detection F",
    "in_vocabulary": "End-to-end F on words that the training labels have",
    "out_of_vocabulary": "End-to-end F on other words",
}


def table(results: Results, measure: str = "end_to_end") -> Table:
    def cell(target: Results) -> str:
        if measure not in _MEASURES:
            return f"{target[measure]:.1%}" if measure in target else ""
        figure = target[measure]
        seeds = " ({:.1f} to {:.1f})".format(*np.multiply(figure["range"], 100)) if results["seeds"][1:] else ""
        interval = "[{:.1f}, {:.1f}]".format(*np.multiply(figure["interval"], 100))
        return f"{'* ' * target['seen']}{100 * figure['f']:.1f} {interval}{seeds}"

    rows = [[curriculum["name"], *map(cell, curriculum["targets"].values())] for curriculum in results["curricula"]]
    return Table(["Curriculum", *(target["name"] for target in results["targets"])], rows)


def key_of(results: Results) -> str:
    seeds = len(results["seeds"])
    spread = (
        f"Each figure is the mean of {seeds} seeds, whose range is in round brackets." if seeds > 1 else "One seed."
    )
    return f"{spread} Square brackets hold the 95% interval over images. * marks a target whose kind was trained on."


def heat_map(results: Results) -> Figure:
    curricula, targets = results["curricula"], results["targets"]
    cells = [list(curriculum["targets"].values()) for curriculum in curricula]
    values = np.array([[100 * cell["end_to_end"]["f"] for cell in row] for row in cells])
    figure = Figure(figsize=(4 + 1.3 * len(targets), 1.2 + 0.4 * len(curricula)), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(values, "Blues", aspect="auto", vmin=0), label="End-to-end F")
    axes.set_xticks(range(len(targets)), [target["name"] for target in targets], parse_math=False)
    axes.set_yticks(range(len(curricula)), [curriculum["name"] for curriculum in curricula], parse_math=False)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value > 0.6 * values.max() else "black"
        axes.text(column, row, f"{value:.1f}{'*' * cells[row][column]['seen']}", ha="center", va="center", color=colour)
    return figure


def write_report(path: Path, results: Results) -> None:
    titles = _MEASURES | {"expressible": "The target's characters that the alphabet has"}
    titles |= {"one_minus_ned": "1-NED"} if any(t["protocol"] == "rects" for t in results["targets"]) else {}
    sections = [html.section(title, html.table(table(results, measure))) for measure, title in titles.items()]
    heat_map(results).savefig(png := io.BytesIO(), format="png", dpi=110)
    first = html.section("Curricula and targets", html.paragraph(key_of(results)), html.picture(png.getvalue()))
    html.write_page(path, results["title"], [first, *sections])
