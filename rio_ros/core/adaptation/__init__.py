"""Test-time training: what the model learns while it runs, with no labels."""

from rio_ros.core.adaptation.adapter import TALLY, Adapter
from rio_ros.core.adaptation.lookahead import Lookahead
from rio_ros.core.adaptation.trainer import BATCH_STEPS

__all__ = ["BATCH_STEPS", "TALLY", "Adapter", "Lookahead"]
