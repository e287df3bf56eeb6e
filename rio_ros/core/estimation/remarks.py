"""What the filter has found that the user should hear of."""

import math

from rio_ros.core.arrays import DEGREE
from rio_ros.core.estimation.measurements.stance import LONGEST_SWING_S
from rio_ros.core.estimation.state import GYRO_BIAS, Record
from rio_ros.core.report import Report

NOTABLE_BIAS = 0.5 * DEGREE  # rad/s
SETTLED_STEPS = 200
LIE_STILL = "A few seconds lying still at the start measure it best."
WIDE = "The covariance is wide for as long as that lasts."


def remark(f: Record, report: Report) -> None:
    """Says each thing once."""
    if f.steps < SETTLED_STEPS and not f.bias_measured_s:
        return
    bias, doubt = math.hypot(*f.nominal[GYRO_BIAS : GYRO_BIAS + 3].tolist()), float(f.bias_doubt)
    for kind, found, warning, message in (
        (
            "gyro_bias",
            bias > NOTABLE_BIAS,
            False,
            f"The gyro has a bias of {bias / DEGREE:.1f}°/s, which is being removed. {LIE_STILL}",
        ),
        (
            "gyro_bias_doubt",
            doubt > 2 * NOTABLE_BIAS,
            False,
            f"The walk keeps curving, as under a gyro bias, so the heading's covariance is wide. {LIE_STILL}",
        ),
        ("skid", f.slipping_s > 0, True, f"The vehicle slides sideways, or the IMU has turned on it. {WIDE}"),
        (
            "no_stance",
            f.swing_s > LONGEST_SWING_S,
            True,
            f"The IMU has not stood on the ground for seconds, as a foot would. {WIDE}",
        ),
    ):
        if found and kind not in report.notices:
            report.say(kind, message, warning=warning)
