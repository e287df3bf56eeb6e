"""How a check refuses without losing its place in the stream."""

from dataclasses import dataclass

from rio_ros.core.samples import Samples


@dataclass(frozen=True)
class Refusal:
    causes: list[str]  # sentences, each with its remedy
    samples: Samples | None = None  # the refused samples, if later checks may find more wrong with them
