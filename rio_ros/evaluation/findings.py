"""A few plain sentences on one track: how far off it was, beside a trivial answer, and the likeliest cause."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.evaluation.comparison import Comparison
from rio_ros.evaluation.metrics import MIN_PATH_M, Figures

CLOSE_SHARE = 0.01  # of the path; a smaller error needs no cause
UNFAMILIAR_PCT = 30
STEADY_ERROR = 0.03  # a smaller error of the distance does not count as a wrong scale
OVERCONFIDENT_PCT = 60


def describe(label: str, pair: Comparison, figures: Figures, held: Figures | None) -> str:
    """`held` scores the last speed held through an outage. Without it, the baseline is standing still."""
    end, path = figures["end_m"], figures["path_m"]
    if path < MIN_PATH_M:
        return f"{label} ended {end:.1f} m from the reference, which did not move."
    reference = pair.reference[pair.usable]
    error = _rms(pair.from_start()(pair.estimate[pair.usable]) - reference)
    text = f"{label} ended {end:.1f} m from the reference after {path:.0f} m ({100 * end / path:.1f} %)"
    if held:
        text += (
            f" and {np.ptp(pair.time):.0f} s with no teacher. Holding the last speed ends {held['end_m']:.1f} m off."
        )
    else:
        still = _rms(reference - reference[0])
        text += f". On the way it was {error:.1f} m off (RMS), where standing still would be {still:.1f} m off."
    if error > CLOSE_SHARE * path:
        text += f" The likeliest cause is {_cause(pair, figures)}."
    if figures.get("pos_in_95", 100) < OVERCONFIDENT_PCT:
        text += f" It was too confident: only {figures['pos_in_95']:.0f} % of the errors lay in its 95 % ellipses."
    return text


def _cause(pair: Comparison, figures: Figures) -> str:
    """Whichever does more harm alone: the lengths of the track's steps, or their directions."""
    if figures.get("unfamiliar_pct", 0) > UNFAMILIAR_PCT:
        return f"motion that the model does not know, flagged {figures['unfamiliar_pct']:.0f} % of the time"
    _, ours, theirs = pair.steps()
    if not len(ours) or not theirs.any():
        return "a reference with too many gaps"
    speed_harm = _rms(np.cumsum(np.abs(ours) * np.exp(1j * np.angle(theirs)) - theirs))
    heading_harm = _rms(np.cumsum(np.abs(theirs) * np.exp(1j * np.angle(ours)) - theirs))
    excess = np.abs(ours).sum() / np.abs(theirs).sum() - 1
    if heading_harm > speed_harm and excess > -0.5:  # a track that hardly moves has no direction to blame
        angle = np.average(np.abs(np.angle(ours * theirs.conj(), deg=True)), weights=np.abs(theirs))
        return f"the heading: the direction of travel was {angle:.0f}° off on average"
    if abs(excess) > STEADY_ERROR:
        return f"the speed: the distance came out {100 * abs(excess):.0f} % too {'long' if excess > 0 else 'short'}"
    return "the speed, which was too high in some parts and too low in others"


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(np.abs(errors) ** 2)))
