"""Pictures of tracks over their reference, with the uncertainty that they state."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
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
MOVING_SHARE = 0.25  # of the reference's usual speed; slower travel has no clear direction
PANELS = {
    "Position error (solid) and the 95 % ellipse's long radius (dashed)": "m",
    "Speed": "m/s",
    "Heading: the direction of travel": "degrees",
    "Height": "m",
    "Velocity's stated standard deviation (solid) and the ensemble's spread (dotted)": "m/s",
    "Model updates (|), restores (○), rollbacks (×) and unfamiliar motion (shaded)": "",
}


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
    axes.set_title(_literal(title))
    with staged(path) as draft:
        figure.savefig(draft, format="png", dpi=120)


def comparison_picture(tracks: Mapping[str, tuple[Comparison, Alignment]], failure_s: float = 0.0) -> bytes:
    """A PNG of labelled tracks of one recording, coloured in order: two maps, then panels over time.

    `failure_s` is how far into the recording the teacher failed and the tracks start.
    """
    heights = (4.6, 1.5, 1.5, 1.5, 1.3, 1.1, 0.3 + 0.15 * len(tracks))
    figure = Figure(figsize=(11, 14))
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights, left=0.08, right=0.98, top=0.94, bottom=0.04)
    grid.update(hspace=0.62, wspace=0.18)
    start = "failure" if failure_s else "start"
    started = figure.add_subplot(grid[0, 0], title=f"Aligned at the {start}, with 95 % ellipses")
    scored = figure.add_subplot(grid[0, 1], title="Aligned as for the position error (ATE)")
    panels: list[Axes] = []
    for row, (title, unit) in enumerate(PANELS.items(), 1):
        panels.append(figure.add_subplot(grid[row, :], ylabel=unit, sharex=panels[0] if panels else None))
        panels[-1].set_title(title, loc="left", fontsize=11)
        panels[-1].grid(alpha=0.25)
    error, speed, heading, height, spread, events = panels
    events.set(yticks=[], ylim=(len(tracks) - 0.4, -0.6), xlabel=f"time since the {start} (s)")

    longest = max((pair for pair, _ in tracks.values()), key=lambda pair: len(pair.time))
    _draw_reference(scored, longest)
    _draw_reference(started, longest)
    origin = longest.time[0]
    for row, (pair, alignment) in enumerate(tracks.values()):
        _draw_track(scored, pair, alignment, colour(row), ellipses=False)
        _draw_track(started, pair, pair.from_start(), colour(row), ellipses=True)
        _draw_errors(error, spread, pair, origin, colour(row))
        _draw_motion((speed, heading, height), pair, origin, colour(row), with_reference=pair is longest)
        _draw_events(events, pair, origin, row)
    for axes in (error, speed, spread):
        axes.set_ylim(bottom=0)
    error.set_xlim(0, longest.time[-1] - origin)
    lines = [Line2D([], [], color=shade) for shade in (REFERENCE_COLOUR, *map(colour, range(len(tracks))))]
    figure.legend(lines, ["reference", *map(_literal, tracks)], loc="upper center", ncols=5, frameon=False)
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=96)
    return picture.getvalue()


def _literal(text: str) -> str:
    """Matplotlib reads dollar signs as mathematics, and fails on the bytes of a name that is not UTF-8."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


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


def _draw_motion(panels: Sequence[Axes], pair: Comparison, origin: float, shade: str, *, with_reference: bool) -> None:
    """Speed, heading and height. A track's heading is drawn within half a turn of the reference's."""
    time, ours, theirs = pair.steps()
    if not len(time):
        return
    seconds = np.interp(time, pair.time[:-1] + np.diff(pair.time) / 2, np.diff(pair.time)) if pair.waypoints else 1.0
    moving = np.abs(theirs) > MOVING_SHARE * np.sqrt(np.mean(np.abs(theirs) ** 2))
    direction = np.full(len(time), np.nan)
    direction[moving] = np.unwrap(np.angle(theirs[moving]))
    curves = [(shade, ours, pair.sampled(pair.states["position"][:, 2]))]
    curves += [(REFERENCE_COLOUR, theirs, pair.reference_height)] * with_reference
    for line, steps, height in reversed(curves):
        heading = np.degrees(direction + np.angle(steps * theirs.conj()))
        climbed = np.where(pair.usable, height - height[pair.usable][0], np.nan)
        series = (time, np.abs(steps) / seconds), (time, heading), (pair.time, climbed)
        for axes, (at, values) in zip(panels, series, strict=True):
            axes.plot(_thinned(at - origin), _thinned(values), color=line, linewidth=1)


def _draw_events(axes: Axes, pair: Comparison, origin: float, row: int) -> None:
    time = pair.states["time"] - origin
    if pair.has("unfamiliar"):
        axes.fill_between(time, row - 0.4, row + 0.4, pair.states["unfamiliar"], color=colour(row), alpha=0.2, lw=0)
    for counter, marker in (("updates", "|"), ("restores", "o"), ("rollbacks", "x")):
        if pair.has(counter):
            when = time[np.diff(pair.states[counter], prepend=pair.states[counter][0]) > 0]
            axes.plot(when, np.full(len(when), row), marker, color=colour(row), fillstyle="none")
