"""The wheels' speed. Only the filter can tell whether they slip, or whether a constant reading is true."""

import math

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Notice
from rio_ros.core.side_sensors.schedule import FROZEN, SOUND
from rio_ros.core.side_sensors.sensor import OWN_TROUBLE, Sensor

SLIP = OWN_TROUBLE
NOTABLE_SCALE = 0.01


class Wheels(Sensor):
    name = "wheels"
    sizes = (0.0, 120.0)  # m/s
    least_scatter, wild_scatter, frozen_s = 0.01, 1.5, math.inf
    events = {  # noqa: RUF012
        SLIP: Notice("slip", "The wheels slip: the IMU does not bear their speed out, and carries on alone.", True)
    }

    def _fill(self, due: Array, steps: Steps, rows: Array) -> None:
        rows["wheel_speed"], rows["wheel_age_s"] = due["value"][:, 0], due["age_s"]
        rows["wheel_span_s"], rows["wheel_scatter"] = due["span_s"], due["scatter"]
        rows["wheel_unchanged_s"] = due["unchanged_s"]

    def _troubles(self, due: Array, states: Array) -> Array:
        verdicts = np.array([SOUND, SLIP, FROZEN])[states["wheel_verdict"]]
        return np.where(due["trouble"] == SOUND, verdicts, due["trouble"])

    def review(self, states: Array) -> None:
        super().review(states)
        if abs(error := states["wheel_scale"][-1] - 1) > NOTABLE_SCALE:
            amount = f"{abs(100 * error):.0f} % {'high' if error > 0 else 'low'}"
            message = f"The wheels seem to read {amount}, which is allowed for."
            self._report.say("wheels_scale", message, count=0)
        else:
            self._report.retract("wheels_scale")
