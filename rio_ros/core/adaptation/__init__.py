"""Test-time training: what the model learns while it runs, with no labels."""

from rio_ros.core.adaptation.adapter import BATCH_STEPS, TALLY, Adapter
from rio_ros.core.adaptation.lookahead import Lookahead

__all__ = ["BATCH_STEPS", "TALLY", "Adapter", "Lookahead"]
