"""Scores as rows: each recording, each source's mean and the mean of all."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from textwrap import wrap
from typing import NamedTuple

from rio_ros.evaluation.metrics import Figures

Scores = dict[str, Figures]  # by method


class Column(NamedTuple):
    heading: str
    unit: str
    decimals: int
    meaning: str


COLUMNS = {
    "path_m": Column("Path length", "m", 1, "The reference's length."),
    "end_m": Column("Final error", "m", 2, "Distance from the reference at the end, when both start together."),
    "vel_m_s": Column("Velocity error", "m/s", 3, "RMS error of each second's velocity, with the yaw fitted per 20 s."),
    "ate_m": Column(
        "Position error", "ATE, m", 2, "RMS position error after alignment: the absolute trajectory error."
    ),
    "rte_m": Column(
        "Error per minute", "RTE, m", 2, "RMS error of the displacement over 60 s: the relative trajectory error."
    ),
    "drift_pct": Column("Distance error", "%", 1, "Error of the distance travelled."),
    "heading_deg_min": Column("Heading drift", "°/min", 1, "How fast the direction of travel leaves the reference's."),
    "height_m_per_100m": Column("Height error", "m/100 m", 2, "Height error at the end, per 100 m travelled."),
    "vel_in_95": Column("Velocity in ellipse", "%", 0, "Share of velocity errors inside their stated 95 % ellipses."),
    "pos_in_95": Column("Position in ellipse", "%", 0, "Share of position errors inside their stated 95 % ellipses."),
    "vel_nll": Column(
        "Velocity log loss", "NLL", 2, "Mean negative log-likelihood of the velocity errors. Lower is better."
    ),
    "unfamiliar_pct": Column(
        "Unfamiliar motion", "%", 0, "Share of the time that the model flagged as unlike its training."
    ),
}
HEADING_WIDTH = 10  # characters, in a terminal


def means(recordings: dict[str, Scores]) -> tuple[dict[str, Scores], Scores]:
    """Each source's mean, and the mean of those, so that no large source outweighs the rest.

    A source is a name up to its first "-". Unless that gives several, and groups some names, there are none.
    """
    groups: dict[str, list[Scores]] = {}
    for name, scores in recordings.items():
        groups.setdefault(name.split("-")[0], []).append(scores)
    sources = {source: _mean(group) for source, group in groups.items()} if 1 < len(groups) < len(recordings) else {}
    return sources, _mean((sources or recordings).values())


def _mean(group: Iterable[Scores]) -> Scores:
    values: dict[str, dict[str, list[float]]] = {}
    for scores in group:
        for label, figures in scores.items():
            for name, value in figures.items():
                values.setdefault(label, {}).setdefault(name, []).append(value)
    return {label: {name: fmean(each) for name, each in figures.items()} for label, figures in values.items()}


def cells(figures: Figures) -> list[str]:
    return [f"{figures[name]:.{column.decimals}f}" if name in figures else "-" for name, column in COLUMNS.items()]


def mean_rows(recordings: dict[str, Scores]) -> list[tuple[str, Scores]]:
    if len(recordings) < 2:
        return []
    sources, overall = means(recordings)
    by_source = [(f"{source} (mean)", scores) for source, scores in sources.items()]
    return [*by_source, ("mean of sources" if sources else "mean", overall)]


def text_table(rows: Sequence[tuple[str, Scores]]) -> str:
    headings = [["", "", "Recording"], ["", "", "Track"]]
    headings += [[*wrap(column.heading, HEADING_WIDTH), f"({column.unit})"] for column in COLUMNS.values()]
    lines = [list(line) for line in zip(*headings, strict=True)]
    lines += [[name, label, *cells(figures)] for name, scores in rows for label, figures in scores.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    form = "  ".join(f"{{:{'<' if index < 2 else '>'}{width}}}" for index, width in enumerate(widths))
    return "\n".join(form.format(*line) for line in lines)
