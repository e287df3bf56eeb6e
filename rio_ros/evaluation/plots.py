"""Pictures of tracks over their reference, with the uncertainty that they state."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d

from rio_ros.core.arrays import CHI2_95, Array
from rio_ros.data.atomic import staged
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import Alignment
from rio_ros.evaluation.comparison import RATE, Comparison, compare

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # distinct to colour-blind eyes
REFERENCE_COLOUR = "#444444"
ELLIPSE_COUNT = 6
MAX_POINTS = 5000  # per line: more would not show


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def save_track_plot(path: Path, states: Array, reference: Reference, title: str) -> None:
    """Save a PNG of a STATE array over its reference, aligned at the start, with 95 % position ellipses."""
    pair = compare(states, reference)
    figure = Figure(figsize=(7, 6), constrained_layout=True)
    axes = figure.add_subplot()
    _draw_reference(axes, pair)
    _draw_track(axes, pair, pair.from_start(), colour(0), ellipses=True)
    axes.legend()
    axes.set_title(title.replace("$", r"\$"))  # or matplotlib reads it as mathematics
    with staged(path) as draft:
        figure.savefig(draft, format="png", dpi=120)


def comparison_picture(tracks: Sequence[tuple[Comparison, Alignment]]) -> bytes:
    """A PNG of several tracks of one recording, coloured in order: two maps, then error and adaptation over time."""
    figure = Figure(figsize=(11, 8.5))
    grid = figure.add_gridspec(
        4, 2, height_ratios=(4.2, 1.7, 1.2, 0.3 + 0.15 * len(tracks)), left=0.08, right=0.98, top=0.96, bottom=0.06
    )
    grid.update(hspace=0.58, wspace=0.18)
    scored = figure.add_subplot(grid[0, 0], title="Aligned as scored")
    started = figure.add_subplot(grid[0, 1], title="Aligned at the start, with 95 % ellipses")
    error = figure.add_subplot(grid[1, :], ylabel="m")
    spread = figure.add_subplot(grid[2, :], sharex=error, ylabel="m/s")
    events = figure.add_subplot(grid[3, :], sharex=error, yticks=[], ylim=(len(tracks) - 0.4, -0.6))
    error.set_title("Position error from the start (solid) and the 95 % ellipse's long radius (dashed)", loc="left")
    spread.set_title("Stated velocity standard deviation (solid) and the members' disagreement (dotted)", loc="left")
    events.set_title("Model updates (|), restores (○), rollbacks (×) and unfamiliar motion (shaded)", loc="left")
    events.set_xlabel("time (s)")

    longest = max((pair for pair, _ in tracks), key=lambda pair: len(pair.time))
    _draw_reference(scored, longest)
    _draw_reference(started, longest)
    origin = longest.time[0]
    for row, (pair, alignment) in enumerate(tracks):
        _draw_track(scored, pair, alignment, colour(row), ellipses=False)
        _draw_track(started, pair, pair.from_start(), colour(row), ellipses=True)
        _draw_errors(error, spread, pair, origin, colour(row))
        _draw_events(events, pair, origin, row)
    for axes in (error, spread):
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.25)
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=96)
    return picture.getvalue()


def _thinned(values: Array) -> Array:
    return values[:: 1 + len(values) // MAX_POINTS]


def _ellipse_shapes(pair: Comparison, field: str) -> tuple[Array, Array, Array]:
    """The long and short standard deviations of a covariance field, and the long axis's angle."""
    xx, xy, yy = pair.ellipses(field)
    mean, excess = (xx + yy) / 2, (xx - yy) / 2 + 1j * xy
    long, short = np.sqrt(np.maximum(0, [mean + np.abs(excess), mean - np.abs(excess)]))
    return long, short, np.angle(excess) / 2


def _draw_reference(axes: Axes, pair: Comparison) -> None:
    points = _thinned(np.where(pair.usable, pair.reference, np.nan))
    marker = "." if pair.waypoints else ""
    axes.plot(points.real, points.imag, color=REFERENCE_COLOUR, linewidth=1, marker=marker, label="reference")
    start = pair.reference[pair.usable][0]
    axes.plot(start.real, start.imag, "o", color=REFERENCE_COLOUR, zorder=3, label="start")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=0.25)


def _draw_track(axes: Axes, pair: Comparison, alignment: Alignment, shade: str, *, ellipses: bool) -> None:
    points = alignment(pair.estimate)
    line = _thinned(points)
    axes.plot(line.real, line.imag, color=shade, linewidth=1.4, label="estimate, with 95 % ellipses")
    if not (ellipses and pair.has("position_covariance")):
        return
    rows = np.linspace(0, len(points) - 1, ELLIPSE_COUNT + 1, dtype=int)[1:]
    long, short, angle = (values[rows] for values in _ellipse_shapes(pair, "position_covariance"))
    centres, radius = np.c_[points[rows].real, points[rows].imag], np.sqrt(CHI2_95)
    turned = np.degrees(angle + np.angle(alignment.factor))
    shapes = EllipseCollection(2 * radius * long, 2 * radius * short, turned, units="xy", offsets=centres)
    shapes.set(offset_transform=axes.transData, facecolor=f"{shade}0c", edgecolor=f"{shade}80")
    axes.add_collection(shapes, autolim=False)
    axes.plot(*centres.T, ".", color=shade)
    axes.update_datalim(np.r_[centres - radius * long[:, None], centres + radius * long[:, None]])


def _draw_errors(error: Axes, spread: Axes, pair: Comparison, origin: float, shade: str) -> None:
    def draw(axes: Axes, values: Array, style: str) -> None:
        axes.plot(_thinned(pair.time - origin), _thinned(values), style, color=shade, linewidth=1)

    draw(error, np.where(pair.usable, np.abs(pair.from_start()(pair.estimate) - pair.reference), np.nan), "-")
    if pair.has("position_covariance"):
        draw(error, np.sqrt(CHI2_95) * _ellipse_shapes(pair, "position_covariance")[0], "--")
    second = 1 if pair.waypoints else RATE  # these flicker with each step
    if pair.has("velocity_covariance"):
        draw(spread, uniform_filter1d(_ellipse_shapes(pair, "velocity_covariance")[0], second), "-")
    if pair.has("ensemble_variance"):
        draw(spread, uniform_filter1d(np.sqrt(pair.sampled(pair.states["ensemble_variance"])), second), ":")


def _draw_events(axes: Axes, pair: Comparison, origin: float, row: int) -> None:
    time = pair.states["time"] - origin
    if pair.has("unfamiliar"):
        axes.fill_between(time, row - 0.4, row + 0.4, pair.states["unfamiliar"], color=colour(row), alpha=0.2, lw=0)
    for counter, marker in (("updates", "|"), ("restores", "o"), ("rollbacks", "x")):
        if pair.has(counter):
            when = time[np.diff(pair.states[counter], prepend=0) > 0]
            axes.plot(when, np.full(len(when), row), marker, color=colour(row), fillstyle="none")
