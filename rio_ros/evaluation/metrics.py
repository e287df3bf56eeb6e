"""The figures of one track against its reference. docs/evaluation.md defines each of them."""

import numpy as np

from rio_ros.core.arrays import CHI2_95, Array
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import Alignment, align_whole, best_turn
from rio_ros.evaluation.comparison import RATE, Comparison, compare

Figures = dict[str, float]

RTE_SPAN_S = 60
YAW_BLOCK_S = 20  # short enough that heading drift stays out of the velocity error
MIN_PATH_M = 0.1  # figures per distance mean nothing below this
MIN_HEADING_SPEED = 0.1  # m/s RMS, under which a block has no direction of travel


def score(states: Array, reference: Reference, span: tuple[float, float] | None = None) -> Figures:
    """Score a STATE array as it is. Both must be on one clock; `span` is the recording's first and last time."""
    return figures_of(compare(states, reference, span))


def figures_of(pair: Comparison, alignment: Alignment | None = None) -> Figures:
    """Every figure that the data allows. `alignment`, by default one yaw and one shift, affects ATE and RTE."""
    alignment = alignment or align_whole(pair.estimate[pair.usable], pair.reference[pair.usable])
    error = alignment(pair.estimate) - pair.reference
    end_error = (pair.from_start()(pair.estimate) - pair.reference)[pair.usable][-1]
    figures = {"ate_m": _rms(error[pair.usable]), "end_m": abs(end_error)} | _distance_figures(pair)
    if pair.has("unfamiliar"):
        figures["unfamiliar_pct"] = 100 * pair.states["unfamiliar"].mean()
    if not pair.waypoints:
        figures |= _relative_error(pair, error) | _velocity_figures(pair) | _position_coverage(pair)
    return {name: float(value) for name, value in figures.items()}


def _rms(errors: Array) -> float:
    return float(np.linalg.norm(errors) / np.sqrt(len(errors)))


def _change(values: Array, lag: int) -> Array:
    return np.asarray(values[lag:] - values[:-lag])


def _unbroken(pair: Comparison, lag: int) -> Array:
    """Which spans of `lag` points hold no masked point."""
    return np.asarray(_change(np.r_[0, np.cumsum(~pair.usable)], lag + 1) == 0)


def _distance_figures(pair: Comparison) -> Figures:
    lag = 1 if pair.waypoints else RATE  # steps of a second, so that sway and jitter add no length
    whole = _unbroken(pair, lag)
    ours, theirs = (np.abs(_change(track, lag)[whole]).sum() / lag for track in (pair.estimate, pair.reference))
    if theirs < MIN_PATH_M:
        return {"path_m": theirs}
    height_error = (pair.sampled(pair.states["position"][:, 2]) - pair.reference_height)[pair.usable]
    return {
        "path_m": theirs,
        "drift_pct": 100 * abs(ours - theirs) / theirs,
        "height_m_per_100m": 100 * abs(height_error[-1] - height_error[0]) / theirs,
    }


def _relative_error(pair: Comparison, error: Array) -> Figures:
    kept = np.flatnonzero(pair.usable)
    lag = min(RTE_SPAN_S * RATE, kept[-1] - kept[0])
    both_ends = pair.usable[lag:] & pair.usable[:-lag]
    return {"rte_m": _rms(_change(error, lag)[both_ends]) * RTE_SPAN_S * RATE / lag} if both_ends.any() else {}


def _velocity_figures(pair: Comparison) -> Figures:
    """From each second's displacement, with the reference turned to the estimate's heading block by block."""
    whole = _unbroken(pair, RATE)
    if not whole.any():
        return {}
    time, ours, theirs = (
        pair.time[RATE:][whole],
        _change(pair.estimate, RATE)[whole],
        _change(pair.reference, RATE)[whole],
    )
    blocks = np.array_split(np.arange(len(time)), max(1, len(time) // (YAW_BLOCK_S * RATE)))
    turns = np.array([best_turn(theirs[block], ours[block]) for block in blocks])
    truth = theirs * np.repeat(turns, [len(block) for block in blocks])
    figures = {"vel_m_s": _rms(ours - truth)}

    speeds = np.array([min(_rms(theirs[block]), _rms(ours[block])) for block in blocks])
    moving = speeds > MIN_HEADING_SPEED
    if moving.sum() >= 2:
        minutes = np.array([time[block].mean() - time[0] for block in blocks])[moving] / 60
        yaw = np.degrees(np.unwrap(np.angle(turns[moving])))
        figures["heading_deg_min"] = abs(np.polyfit(minutes, yaw, 1, w=speeds[moving])[0])

    if pair.has("velocity", "velocity_covariance"):
        stated = _mean_of_each_second(pair.sampled(planar(pair.states["velocity"])))[whole]
        ellipses = _mean_of_each_second(pair.ellipses("velocity_covariance"))[:, whole]
        if fit := _fit_to_ellipses(stated - truth, ellipses):
            figures["vel_in_95"], figures["vel_nll"], _ = fit
    return figures


def _position_coverage(pair: Comparison) -> Figures:
    if not pair.has("position_covariance"):
        return {}
    alignment = pair.from_start()
    error = (alignment(pair.estimate) - pair.reference) / alignment.factor  # in the covariance's frame
    fit = _fit_to_ellipses(error[pair.usable], pair.ellipses("position_covariance")[:, pair.usable])
    return {"pos_in_95": fit[0], "pos_nees": fit[2]} if fit else {}


def _mean_of_each_second(values: Array) -> Array:
    return np.asarray(np.lib.stride_tricks.sliding_window_view(values[..., 1:], RATE, axis=-1).mean(axis=-1))


def _fit_to_ellipses(error: Array, ellipses: Array) -> tuple[float, float, float] | None:
    """Per cent inside the 95 % ellipses, mean negative log-likelihood and median NEES. None for false covariances."""
    xx, xy, yy = ellipses
    determinant = xx * yy - xy**2
    if not ((xx > 0) & (determinant > 0)).all():
        return None
    # Whiten: x by itself, then y given x.
    squared = error.real**2 / xx + (error.imag - error.real * xy / xx) ** 2 * xx / determinant
    log_loss = np.mean(squared / 2 + np.log(2 * np.pi * np.sqrt(determinant)))
    return 100 * np.mean(squared < CHI2_95), log_loss, np.median(squared)
