"""The Kalman update, one number at a time. The measurement's Jacobian is in `f.jacobian`."""

import math

from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import STATES, Record, inject


@kernel
def clear_jacobian(f: Record) -> None:
    for index in range(STATES):
        f.jacobian[index] = 0.0


@kernel
def predicted_variance(f: Record) -> float:
    """H P Hᵀ. It leaves P Hᵀ in `f.gain`."""
    gain, jacobian, covariance = f.gain, f.jacobian, f.covariance
    variance = 0.0
    for index in range(STATES):
        gain[index] = 0.0
    for row in range(STATES):
        weight = jacobian[row]
        if weight != 0:
            for index in range(STATES):
                gain[index] += weight * covariance[row, index]
    for index in range(STATES):
        variance += jacobian[index] * gain[index]
    return max(variance, 0.0)


@kernel
def correct(f: Record, shift: float, narrowing: float) -> None:
    """Moves the mean by `shift` times `f.gain`, and takes `narrowing` times its outer product from the covariance."""
    gain, covariance = f.gain, f.covariance
    for row in range(STATES):
        f.correction[row] = shift * gain[row]
        weight = narrowing * gain[row]
        if weight != 0:
            for column in range(STATES):
                covariance[row, column] -= weight * gain[column]
    inject(f)


@kernel
def update(f: Record, innovation: float, noise: float, huber: float) -> float:
    """Returns the normalised innovation squared (NIS). Beyond `huber` sigmas, an innovation has a bounded effect."""
    variance = predicted_variance(f) + noise
    sigmas = abs(innovation) / math.sqrt(variance)
    weight = min(1.0, huber / (sigmas + 1e-9))
    f.log_likelihood -= 0.5 * (math.log(variance) + weight * (2 - weight) * sigmas * sigmas)
    correct(f, weight * innovation / variance, weight / variance)
    return sigmas * sigmas
