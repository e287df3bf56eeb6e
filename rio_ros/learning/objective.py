"""What training minimises. Tensors are (members, steps, clips, ...)."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from rio_ros.core.adaptation.losses import equivariance_loss, running_mean, turned
from rio_ros.core.arrays import CHI2_95, STEP_RATE
from rio_ros.core.backbones.base import LOG_SIGMA, OOD, VELOCITY, Backbone, Memory
from rio_ros.learning.batches import Batch

# Steps over which the mean velocity is compared, and the error in m/s beyond which it counts linearly.
SPANS = {4: 0.2, 20: 0.2, 60: 0.1, 200: 0.03}
DISTANCE_SPAN, DISTANCE_SOFTNESS, DISTANCE_WEIGHT = 100, 0.05, 1.5
SIGMA_WEIGHT = 0.04  # the side tasks must not pull the shared layers away from the velocity
OOD_WEIGHT = 0.15
SMALLEST_ERROR = 0.01  # m/s
FREEDOM = 5.0  # degrees, of the Student's t law that errors are taken to follow
T_95 = FREEDOM * (0.05 ** (-2 / FREEDOM) - 1)  # what CHI2_95 is for a Gaussian


def objective(network: Backbone, batch: Batch, *, joint: bool) -> Tensor:
    """The supervised losses, plus the paper's equivariance loss when `joint`."""
    tokens, velocity, labelled, directed, familiar, yaw = batch
    last = tokens.shape[1] - (network.clip_steps - network.scored_steps)
    outputs = network(tokens, Memory(), last).float()
    predicted = outputs[..., VELOCITY]
    labelled = running_mean(labelled.float(), network.label_steps)[:, -last:] > 0.999
    label = running_mean(velocity, network.label_steps)[:, -last:] * labelled[..., None]
    label = turned(label, _best_yaw(label, predicted.detach()) * ~directed)
    error = (predicted - label) * labelled[..., None]

    own_error = error * familiar[..., None]
    if network.label_steps > 1:
        loss = own_error.square().sum(-1).mean()  # a window's mean velocity, as in the paper
    else:
        loss = DISTANCE_WEIGHT * _distance_loss(predicted, label, labelled & familiar)
        for span, softness in SPANS.items():
            loss = loss + _soft(running_mean(own_error, min(span, last)).square().sum(-1), softness)
    loss = loss + SIGMA_WEIGHT * _sigma_loss(outputs[..., LOG_SIGMA], error.detach(), labelled)
    ood = outputs[..., OOD]
    strange = (~familiar).expand_as(ood).float()
    known = (labelled.any(1, keepdim=True) | ~familiar).float()  # motion without labels has not been learned
    loss = loss + OOD_WEIGHT * binary_cross_entropy_with_logits(ood, strange, known)
    # The equivariance loss is constant for a network that is equivariant by construction.
    if joint and not network.equivariant:
        of_turned = network(turned(tokens, yaw[..., None]), Memory(), last).float()[..., VELOCITY]
        loss = loss + equivariance_loss(predicted, of_turned, yaw)
    return loss


def _soft(squares: Tensor, softness: float) -> Tensor:
    """Large errors count linearly, as many of them are the reference's."""
    return (squares + softness**2).sqrt().mean() - softness


def _best_yaw(label: Tensor, predicted: Tensor) -> Tensor:
    """(members, 1, clips) what turns each clip's labels onto its predictions."""
    (x, y, _), (u, v, _) = label.unbind(-1), predicted.unbind(-1)
    return torch.atan2((x * v - y * u).sum(1, True), (x * u + y * v).sum(1, True))


def _distance_loss(predicted: Tensor, label: Tensor, labelled: Tensor) -> Tensor:
    """Without it, a network that doubts the direction says a lower speed."""
    ours, theirs = (
        (running_mean(each[..., :2], STEP_RATE).square().sum(-1) + SMALLEST_ERROR**2).sqrt()
        for each in (predicted, label)
    )
    error = (ours - theirs) * (running_mean(labelled.float(), STEP_RATE) > 0.999)
    return _soft(running_mean(error, min(DISTANCE_SPAN, error.shape[1])).square(), DISTANCE_SOFTNESS)


def _sigma_loss(log_sigma: Tensor, error: Tensor, labelled: Tensor) -> Tensor:
    """The negative log-likelihood of each second's mean error, under a law that outliers cannot hijack.

    Sigma is that of the Gaussian with the same 95 % ellipse.
    """
    span = min(STEP_RATE, error.shape[1])
    squares, log_sigma = running_mean(error, span).square() + SMALLEST_ERROR**2, running_mean(log_sigma, span)
    scales = (-2 * log_sigma).exp() * (T_95 / CHI2_95 / FREEDOM)
    level = 2 * log_sigma[..., 0] + (FREEDOM + 2) / 2 * (squares[..., :2].sum(-1) * scales[..., 0]).log1p()
    vertical = log_sigma[..., 1] + (FREEDOM + 1) / 2 * (squares[..., 2] * scales[..., 1]).log1p()
    return ((level + vertical / 2) * (running_mean(labelled.float(), span) > 0.999)).mean()
