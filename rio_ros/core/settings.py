"""What a user can set on an `Odometer`."""

from dataclasses import dataclass

from rio_ros.core.declarations import setting
from rio_ros.core.validation.settings import InputSettings

DEFAULT_MODEL = "pedestrian"
LOOKS_AHEAD = ("paper",)  # adaptation modes that cannot run live


@dataclass(frozen=True)
class Settings(InputSettings):
    adaptation: str = setting(
        "causal",
        "How the model adapts while it runs. causal: when it is unsure, affecting later outputs only. "
        "paper: as published, looking 6.4 s ahead, for recordings only. naive: on every batch. off: never.",
        choices=("causal", "paper", "naive", "off"),
    )
