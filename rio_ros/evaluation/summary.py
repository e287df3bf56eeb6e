"""Scores as rows: each recording, each source's mean and the mean of all."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from rio_ros.evaluation.metrics import Figures

Scores = dict[str, Figures]  # by contender


class Column(NamedTuple):
    heading: str
    decimals: int
    meaning: str


COLUMNS = {
    "path_m": Column("path m", 1, "The reference's length."),
    "vel_m_s": Column("vel m/s", 3, "RMS error of each second's mean velocity, with the yaw fitted per 20 s."),
    "ate_m": Column("ATE m", 2, "RMS position error."),
    "rte_m": Column("RTE m", 2, "RMS error of the displacement over 60 s, scaled up for shorter recordings."),
    "drift_pct": Column("drift %", 1, "Error of the distance travelled (D-drift)."),
    "heading_deg_min": Column("yaw °/min", 1, "How fast the direction of travel turns away from the reference's."),
    "height_m_per_100m": Column("z m/100m", 2, "Height error at the end, per 100 m travelled."),
    "vel_in_95": Column("vel in 95", 0, "Per cent of velocity errors inside their 95 % ellipses."),
    "pos_in_95": Column("pos in 95", 0, "Per cent of position errors inside their 95 % ellipses."),
    "vel_nll": Column("vel NLL", 2, "Mean negative log-likelihood of the velocity errors. Lower is better."),
    "unfamiliar_pct": Column("unfam. %", 0, "Share of the time in which the model flagged the motion as unfamiliar."),
}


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
    lines = [["recording", "track", *(column.heading for column in COLUMNS.values())]]
    lines += [[name, label, *cells(figures)] for name, scores in rows for label, figures in scores.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    form = "  ".join(f"{{:{'<' if index < 2 else '>'}{width}}}" for index, width in enumerate(widths))
    return "\n".join(form.format(*line) for line in lines)
