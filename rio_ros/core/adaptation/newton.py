"""Test-time training by Newton's second law: the velocity must change as the integrated acceleration does.

The weights that adapt are the output layer's gains, one for each term of the level velocity. The velocity is linear
in them, so the loss is quadratic, and an update needs no pass through the network.

That law alone favours low speeds, because a smaller output has less noise. So it is first used to estimate the
network's lasting error in the device's frame, where a turn reveals it. The gains then fit both the law and the
velocities corrected by that error. Planar vectors are complex numbers.
"""

import copy

import numpy as np
import torch

from rio_ros.core import tokens as rows
from rio_ros.core.adaptation.trainer import BATCH_STEPS, Update
from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.backbones import equivariant
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Policy
from rio_ros.core.preprocessing.hacf import Filter
from rio_ros.core.rotations import planar

POOLED_STEPS = 8  # are averaged into one row of the least-squares problem
ROW_S = POOLED_STEPS * STEP_S
STRIDE_FILTER = [0.125, 0.375, 0.375, 0.125]  # takes the stride's own surge and sway out of the rows
HIGH_PASS_S = (1.0, 2.0)  # two stages, which remove the integral's unknown start and its drift
SIGMA_SMOOTHING_S = 0.5
HANDLING_TILT = 0.2  # rad; a row counts half when the tilt changes by this much, as while the device is put away
HANDLING_S = 1.0
FALSE_SLOWING = 0.15  # a device turns more than its wearer, so a fit that slows by up to this share is not believed
SETTLING_ROWS = 5  # at the start of a stream, while the network has too little context
MEMORY_S = 120.0
ERROR_PRIOR = 0.003  # (m/s)² s of evidence, in effect, that the network has no lasting error
NOISE_PRIOR_S = 0.6  # more such evidence: this much of the residual's mean square
NEWTON_WEIGHT = 1.5  # of the law, beside the corrected velocities
RIDGE = 0.1  # on the gains' changes, as a share of the terms' mean energy
HALF_TRUSTED = 2.3  # at this multiple of the model's update threshold, half of the fitted change is applied
TRUST_REGION_SIGMAS = 5.0  # how far the velocities may move from the frozen ones, as an RMS over a batch
STEP_SHARE = 0.7  # of that, which an update may use: the rest is room for the next batch
WORSE_FACTOR = 1.5  # gains that break the law this much more than the frozen network does are rolled back
WORSE_MARGIN = 0.03  # m/s

# The columns of a row, after the terms.
TERMS, AXES, RESIDUAL = slice(0, -4), slice(-4, -1), -1


class NewtonTrainer:
    def __init__(self, trained: equivariant.Network, usual_variance: float) -> None:
        """`usual_variance` is the ensemble variance on familiar motion, in (m/s)²."""
        self._trained, self._usual_variance, self.loss = trained, usual_variance, 0.0
        self._count = trained.gains.numel()
        self.restore()
        self.restart()

    @property
    def network(self) -> equivariant.Network:
        network = copy.deepcopy(self._trained)
        network.gains = network.gains * torch.from_numpy(1 + self._changes).float().view_as(network.gains)
        return network

    def restore(self) -> None:
        self._changes = np.zeros(self._count)  # each gain, less one
        # Fading sums of the products of the columns, as they are and high-passed.
        self._plain, self._passed = np.zeros((2, self._count + 4, self._count + 4))
        self._seconds = 0.0  # that those sums cover
        self._variance: float | None = None  # the ensemble's, over the last few batches

    def restart(self) -> None:
        columns = self._count + 4 + 3  # the tilt passes through the filters too
        self._observed: list[tuple[Array, Array]] = []
        self._integral = 0j
        self._first_row: Array | None = None
        self._stride = Filter(STRIDE_FILTER, [1.0], np.zeros((len(STRIDE_FILTER) - 1, columns + 1), complex))
        keep = np.exp(-ROW_S / np.array(HIGH_PASS_S))
        self._high_pass = Filter([1.0, -2, 1], np.poly(keep).tolist(), np.zeros((2, columns), complex))
        self._sigma, self._handling = _moving_average(SIGMA_SMOOTHING_S), _moving_average(HANDLING_S)

    def observe(self, tokens: Array, frozen: Prediction, terms: Array) -> None:
        self._observed.append((tokens, terms))

    def predict(self, tokens: Array, frozen: Prediction, terms: Array) -> Array:
        velocity = frozen.velocity.copy()
        velocity[:, :2] += terms @ self._changes
        return velocity

    def conclude(self, frozen: Prediction, policy: Policy, *, train: bool, bounded: bool) -> Update:
        plain, passed = self._rows(frozen)
        fading = np.exp(-BATCH_STEPS * STEP_S / MEMORY_S)
        self._plain, self._passed = fading * self._plain + _products(plain), fading * self._passed + _products(passed)
        self._seconds = fading * self._seconds + len(plain) * ROW_S
        variance = float(frozen.ensemble_variance.mean())
        self._variance = variance if self._variance is None else (self._variance + variance) / 2
        yield

        trust_region = TRUST_REGION_SIGMAS * np.sqrt(frozen.variance[:, 0].mean()) if bounded else np.inf
        if not np.isfinite(self._passed).all() or (bounded and self._fails(plain, passed, trust_region)):
            self.restore()
            return None
        if not train:
            return False
        # The acceleration has errors of its own, so it counts only as far as the members disagree.
        trust = self._variance**2 / (self._variance**2 + (HALF_TRUSTED * self._usual_variance) ** 2 + 1e-18)
        target = trust * self._solved()
        # Each damped Gauss-Newton step on a quadratic loss covers the same share of the remaining way.
        changes = target + (1 - policy.learning_rate) ** policy.most_steps * (self._changes - target)
        changes *= min(1.0, STEP_SHARE * trust_region / (_rms(plain[:, TERMS] @ changes) + 1e-9))
        self.loss = _rms(passed[:, RESIDUAL] - passed[:, TERMS] @ changes) ** 2
        changed, self._changes = not np.array_equal(changes, self._changes), changes
        return changed

    def _fails(self, plain: Array, passed: Array, trust_region: float) -> bool:
        """Tests the gains on a batch that they have not been fitted to: the device may be carried differently now."""
        frozen, adapted = _rms(passed[:, RESIDUAL]), _rms(passed[:, RESIDUAL] - passed[:, TERMS] @ self._changes)
        return adapted > WORSE_FACTOR * frozen + WORSE_MARGIN or _rms(plain[:, TERMS] @ self._changes) > trust_region

    def _rows(self, frozen: Prediction) -> tuple[Array, Array]:
        """The batch as rows of terms + 4 columns, as they are and high-passed."""
        tokens, terms = map(np.concatenate, zip(*self._observed, strict=True))
        self._observed = []
        change = planar(tokens[:, rows.ACCEL].mean(axis=1, dtype=float)) * STEP_S
        integral = self._integral + change.cumsum()
        self._integral = integral[-1]
        residual = integral - change / 2 - planar(frozen.velocity)
        axes = tokens[:, rows.BODY_AXES]
        columns = [terms[:, 0] + 1j * terms[:, 1], planar(axes), residual, axes[..., 2], frozen.variance[:, 0]]
        smooth = self._stride(np.column_stack(columns).reshape(BATCH_STEPS // POOLED_STEPS, POOLED_STEPS, -1).mean(1))
        plain, sigma = smooth[:, :-1], self._sigma(np.sqrt(smooth[:, -1].real))
        plain[:, :-3][:, AXES] *= sigma[:, None]  # the error is as large as the doubt
        if self._first_row is None:  # a jump from zero would look like a turn
            self._first_row, plain = plain[SETTLING_ROWS], plain[SETTLING_ROWS:]
        passed = self._high_pass(plain - self._first_row)
        handling = self._handling(np.square(passed[:, -3:].real / HANDLING_TILT).sum(axis=1) ** 2)
        return plain[:, :-3], passed[:, :-3] / np.sqrt(1 + handling)[:, None]

    def _solved(self) -> Array:
        """The changes of the gains that minimise the loss."""
        plain, passed = self._plain, self._passed
        prior = ERROR_PRIOR + NOISE_PRIOR_S * passed[RESIDUAL, RESIDUAL] / self._seconds
        error = np.linalg.solve(passed[AXES, AXES] + prior * np.eye(3), passed[AXES, RESIDUAL])
        hessian = plain[TERMS, TERMS] + NEWTON_WEIGHT * passed[TERMS, TERMS]
        hessian += (RIDGE * hessian.trace() / self._count + 1e-9) * np.eye(self._count)
        changes: Array = np.linalg.solve(hessian, plain[TERMS, AXES] @ error + NEWTON_WEIGHT * passed[TERMS, RESIDUAL])
        # The frozen velocity is the sum of the terms, so adding one number to all the gains scales it.
        along = plain[TERMS, TERMS].sum(axis=0)
        slowing = -(along @ changes) / (along.sum() + 1e-9)
        return changes + min(max(slowing, 0.0), FALSE_SLOWING)


def _moving_average(memory_s: float) -> Filter:
    keep = np.exp(-ROW_S / memory_s)
    return Filter([1 - keep], [1, -keep], np.zeros(1))


def _products(columns: Array) -> Array:
    """The dot product of each pair of columns, integrated over time."""
    flat = np.concatenate([columns.real, columns.imag])
    products: Array = ROW_S * (flat.T @ flat)
    return products


def _rms(vectors: Array) -> float:
    return float(np.sqrt(np.square(np.abs(vectors)).mean()))
