"""Test-time training."""
import numpy as np
from rio_ros.core.ensemble import Ensemble


BATCH_STEPS = 128


class Adapter:
    def __init__(self, model, mode):
        self.model, self.mode, self.network = model, mode, model.network
        self.restart()

    def restart(self):
        self._frozen = Ensemble(self.model.network)

    def push(self, steps):
        frozen = self._frozen.push(steps.tokens)
        return frozen[..., :3].mean(axis=0, dtype=np.float64), frozen
