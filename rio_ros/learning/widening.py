"""A wider `recurrent` network that starts from what an `equivariant` one has learned.

Channels are copied, and the copies share their original's outgoing weights, as in Net2Net (Chen et al. 2016).
"""

import torch
from torch import Tensor

from rio_ros.core.backbones import equivariant, recurrent
from rio_ros.core.backbones.base import Backbone, Linear
from rio_ros.core.errors import RioError

NEW_LAYER_GAIN = 0.1  # so that the long memory starts with little say


@torch.no_grad()
def widened(old: Backbone, width: int) -> Backbone:
    if type(old) is not equivariant.Network or width < old.width:
        raise RioError("Only an `equivariant` model can be widened, and none narrowed. Leave out --width or --from.")
    new = recurrent.Network(old.members, width)
    vectors, scalars = torch.arange(width) % old.width, torch.arange(new.scalars) % old.scalars
    hidden = torch.arange(2 * width) % (2 * old.width)
    for name in ("embed_vectors", "rig_vectors", "rig_drag", "embed_scalars", "rig_scalars"):
        _copy(getattr(old, name), getattr(new, name), None, scalars if name.endswith("scalars") else vectors)
    vector_taps = torch.cat([vectors + tap * old.width for tap in range(3)])
    scalar_taps = torch.cat([*(scalars + tap * old.scalars for tap in range(3)), vectors + 3 * old.scalars])
    for source, target in zip(old.blocks, new.blocks, strict=True):
        assert isinstance(source, equivariant.Block) and isinstance(target, equivariant.Block)
        _copy(source.convolve_vectors, target.convolve_vectors, vector_taps, vector_taps)
        _copy(source.convolve_scalars, target.convolve_scalars, scalar_taps, hidden)
        _copy(source.mix, target.mix, hidden, torch.cat((scalars, vectors + old.scalars)))

    outputs = (torch.arange(new.scalar_outputs) - 1).clamp(min=0)  # the first, the speed, is new
    _copy(old.head, new.head, scalars, torch.cat((outputs, vectors + old.scalar_outputs)))
    for weights in new.head.parameters():
        weights[..., 0] = 0
        weights[..., new.scalar_outputs :] /= vectors.bincount()[vectors]
    for name, weights in new.averages.named_parameters():
        if ".read_" in name:
            weights.mul_(NEW_LAYER_GAIN)
    return new


def _copy(source: Linear, target: Linear, inputs: Tensor | None, outputs: Tensor) -> None:
    """`inputs` and `outputs` give the original of each of the target's. Uneven shares let the copies grow apart."""
    weight = source.weight[:, :, outputs]
    if inputs is not None:
        shares = torch.rand_like(target.weight) + 0.2
        weight = weight[:, inputs] * shares / torch.zeros_like(weight).index_add(1, inputs, shares)[:, inputs]
    target.weight.copy_(weight)
    if source.bias is not None and target.bias is not None:
        target.bias.copy_(source.bias[:, :, outputs])
