"""What each kind of model tells the filter."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rio_ros.core.arrays import Array
from rio_ros.core.estimation import platforms
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.vehicle import VehicleModel, predict_speeds
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.settings import Settings

if TYPE_CHECKING:
    from rio_ros.core.model import Model

UNDECIDED_SIGMA = 0.3  # m/s
FADING_SHARE = 0.7  # of the vehicle network's sigma
LASTING_SHARE = 0.3  # of a taught rig's sigma


@dataclass(frozen=True)
class FootModel:
    """A foot needs no network."""

    name: str = "foot"
    history: dict[str, Any] = field(default_factory=dict)


type AnyModel = Model | VehicleModel | FootModel | AutoModel


class Predictor:
    """By itself it says that the IMU goes nowhere, which is the best guess until a platform shows."""

    platform, name = platforms.CARRIED, ""

    def __init__(self, model: AnyModel, settings: Settings, report: Report) -> None:
        self.model, self._report = model, report
        self.switch(settings.adaptation)

    def predict(self, steps: Steps, features: Array, rows: Array) -> tuple[Any, dict[str, Array]]:
        """Fills its fields of `rows`. Returns the raw prediction, for a teacher, and its columns of the states."""
        rows["standing"] += steps.at_rest
        rows["velocity_variance"] = UNDECIDED_SIGMA**2
        return None, {}

    def switch(self, mode: str) -> None:
        if mode == "off" or not self.name:
            self._report.retract("adaptation")
        else:
            reason = f"the filter calibrates itself on a {self.name}, and no network adapts without a teacher."
            self._report.say(
                "adaptation", f"Adaptation `{mode}` changes nothing on the model {self.model.name}: {reason}"
            )

    def start_from(self, model: AnyModel) -> None:
        """A taught model takes the trained one's place."""
        self.model = model

    def restart(self, *, new_track: bool) -> None:
        """A new stream of steps begins."""

    @property
    def adapted_model(self) -> AnyModel:
        return self.model


class FootPredictor(Predictor):
    platform, name = platforms.FOOT, "foot"


class VehiclePredictor(Predictor):
    platform, name = platforms.VEHICLE, "vehicle"
    model: VehicleModel

    def predict(self, steps: Steps, features: Array, rows: Array) -> tuple[Any, dict[str, Array]]:
        speeds, rig = predict_speeds(self.model, features), self.model.refinement
        rows["standing"], rows["speed"] = speeds.standing, speeds.speed
        rows["speed_sigma"] = speeds.sigma * (1 if rig else FADING_SHARE)
        rows["speed_scale_sigma"] = LASTING_SHARE * rig.sigma if rig else self.model.scale_sigma
        return speeds, {"ensemble_variance": speeds.ensemble_variance}


def predictor_for(model: AnyModel, settings: Settings, report: Report) -> Predictor:
    if isinstance(model, AutoModel):
        return Predictor(model, settings, report)
    if isinstance(model, FootModel):
        return FootPredictor(model, settings, report)
    if isinstance(model, VehicleModel):
        return VehiclePredictor(model, settings, report)
    from rio_ros.core.inference.velocity_predictor import VelocityPredictor  # the only one that needs torch

    return VelocityPredictor(model, settings, report)
