"""What a user can set on an `Odometer`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rio_ros.core.declarations import setting
from rio_ros.core.validation.settings import InputSettings

if TYPE_CHECKING:
    from rio_ros.core.model import Policy

DEFAULT_MODEL = "auto"
LOOKS_AHEAD = ("paper",)  # adaptation modes that cannot run live


@dataclass(frozen=True)
class Settings(InputSettings):
    adaptation: str = setting(
        "causal",
        "How the model adapts while it runs. causal: when it is unsure, affecting later outputs only. "
        "paper: as published, looking 6.4 s ahead, for recordings only. naive: on every batch. off: never.",
        choices=("causal", "paper", "naive", "off"),
    )
    adaptation_learning_rate: float = setting(
        -1.0, "The learning rate of test-time training. -1: the model's own.", limits=(-1, 1)
    )
    adaptation_steps: int = setting(
        -1, "Gradient steps for each 6.4 s batch. 0 freezes the weights. -1: the model's own.", limits=(-1, 20)
    )
    adaptation_update_above: float = setting(
        -1.0,
        "Train on a batch whose mean ensemble variance is at least this, in (m/s)². -1: the model's own.",
        limits=(-1, 1000),
    )
    adaptation_restore_below: float = setting(
        -1.0,
        "Restore the trained weights when one step's ensemble variance is under this, in (m/s)². -1: the model's own.",
        limits=(-1, 1000),
    )

    def overriding(self, policy: "Policy") -> "Policy":
        """The policy with the values that the user has set in place of its own."""
        given: dict[str, Any] = {
            "learning_rate": self.adaptation_learning_rate,
            "most_steps": self.adaptation_steps,
            "update_above": self.adaptation_update_above,
            "restore_below": self.adaptation_restore_below,
        }
        return replace(policy, **{name: value for name, value in given.items() if value >= 0})
