"""What training minimises. Tensors are (members, steps, clips, ...)."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from rio_ros.core.adaptation.losses import equivariance_loss, running_mean, turned
from rio_ros.core.arrays import STEP_RATE
from rio_ros.core.backbones.base import LOG_SIGMA, OOD, VELOCITY, Backbone, Memory
from rio_ros.learning.batches import Batch

SPANS = (4, 20, 60)  # steps over which the mean velocity is compared
SOFT_ERROR = 0.2  # m/s; larger errors count linearly, as many of them are the reference's
SIGMA_WEIGHT = 0.03  # the side tasks must not pull the shared layers away from the velocity
OOD_WEIGHT = 0.15
SMALLEST_ERROR = 0.01  # m/s


def objective(network: Backbone, batch: Batch, *, joint: bool) -> Tensor:
    """The supervised losses, plus the paper's equivariance loss when `joint`."""
    tokens, velocity, labelled, familiar, yaw = batch
    last = network.scored_steps
    outputs = network(tokens, Memory(), last).float()
    predicted = outputs[..., VELOCITY]
    labelled = running_mean(labelled.float(), network.label_steps)[:, -last:] > 0.999
    error = (predicted - running_mean(velocity, network.label_steps)[:, -last:]) * labelled[..., None]

    own_error = error * familiar[..., None]
    if network.label_steps > 1:
        loss = own_error.square().sum(-1).mean()  # a window's mean velocity, as in the paper
    else:
        squares = [running_mean(own_error, span).square().sum(-1) for span in SPANS]
        loss = torch.stack([(square + SOFT_ERROR**2).sqrt().mean() - SOFT_ERROR for square in squares]).sum()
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


def _sigma_loss(log_sigma: Tensor, error: Tensor, labelled: Tensor) -> Tensor:
    """The negative log-likelihood of each second's mean error under a Laplace law, which outliers cannot hijack."""
    span = min(STEP_RATE, error.shape[1])
    error, log_sigma = running_mean(error, span), running_mean(log_sigma, span)
    size = torch.stack((error[..., :2].square().mean(-1).sqrt(), error[..., 2].abs()), -1) + SMALLEST_ERROR
    likelihood = size * (-log_sigma).exp() + log_sigma
    weighted = 2 * likelihood[..., 0] + likelihood[..., 1]
    return (weighted * (running_mean(labelled.float(), span) > 0.999)).mean()
