"""One step of the `equivariant` or `recurrent` backbone, compiled. In torch, calls cost far more than arithmetic.

It reads the network's own weights and advances the same `Memory`, so single steps and longer passes can alternate.
Scalars are (members, channels) and level vectors (members, 2, channels).
"""

import math
from collections.abc import Callable

import numpy as np
import torch

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY, SAMPLES_PER_STEP, Array
from rio_ros.core.backbones import equivariant, recurrent
from rio_ros.core.backbones.base import OUTPUTS, Memory
from rio_ros.core.backbones.equivariant import POOLED, RIG_GAIN, TERM_SCALE
from rio_ros.core.backbones.recurrent import PRIOR_WEIGHT, SHORTEST_DIRECTION
from rio_ros.core.compiled import compiled

FIRST_ACCEL, FIRST_AXIS = rows.ACCEL.start, rows.BODY_AXES.start


class EquivariantStep:
    def __init__(self, network: equivariant.Network, memory: Memory) -> None:
        """`memory` must have seen a pass, which makes its buffers."""
        self._scalars = np.empty((network.members, network.scalars), np.float32)
        self._vectors = np.empty((network.members, 2, network.width), np.float32)
        self._embedding = network.pooling.numpy(), *_weights(network.embed_vectors, network.embed_scalars)
        self._rig = _weights(network.rig_vectors, network.rig_scalars, network.rig_drag) if network.rigid else None
        self._thrust_axis = np.array(network.thrust_axis, np.float32)
        self._token = np.empty((rows.ROWS, 3), np.float32)
        self._layers: list[tuple[Callable[..., None], list[Array]]] = []
        for number, block in enumerate(network.blocks):
            pasts = [memory.kept((block, name)).numpy()[..., 0] for name in ("scalars", "vectors")]
            self._layers.append((_block, [*_weights(block), *pasts]))
            if isinstance(network, recurrent.Network) and str(number) in network.averages:
                averages = network.averages[str(number)]
                rates, sums = averages.get_buffer("rates").numpy().ravel(), memory.kept(averages).numpy()[..., 0, 0]
                self._layers.append((_averages, [self._token, rates, sums, *_weights(averages)]))
        weight, bias = _weights(network.head)
        self._head = weight, bias, network.gains.numpy(), isinstance(network, recurrent.Network)

    def __call__(self, token: Array) -> tuple[Array, Array]:
        """A token (ROWS, 3) to the outputs (members, 1, OUTPUTS) and the terms (members, terms, 2, 1)."""
        scalars, vectors, self._token[:] = self._scalars, self._vectors, token
        _embed(scalars, vectors, self._token, *self._embedding)
        if self._rig:
            _embed_rig(scalars, vectors, self._token, self._thrust_axis, *self._rig)
        for layer, arguments in self._layers:
            layer(scalars, vectors, *arguments)
        return _read_out(scalars, vectors, *self._head)


def _weights(*layers: torch.nn.Module) -> list[Array]:
    return [parameter.detach().numpy() for layer in layers for parameter in layer.parameters()]


@compiled
def _add_product(result: Array, values: Array, weight: Array) -> None:
    for i in range(len(values)):
        value = values[i]
        for j in range(len(result)):
            result[j] += value * weight[i, j]


@compiled
def _linear(values: Array, weight: Array, bias: Array) -> Array:
    result: Array = bias[0].copy()
    _add_product(result, values, weight)
    return result


@compiled
def _add_turning(vectors: Array, inputs: Array, weight: Array) -> None:
    """A linear layer on the level parts of `inputs` (count, 3) and on their quarter turns."""
    for i in range(len(inputs)):
        x, y = inputs[i, 0], inputs[i, 1]
        for j in range(weight.shape[1]):
            along, across = weight[i, j], weight[len(inputs) + i, j]
            vectors[0, j] += along * x - across * y
            vectors[1, j] += along * y + across * x


@compiled
def _embed(
    scalars: Array, vectors: Array, token: Array, pooling: Array, to_vectors: Array, to_scalars: Array, bias: Array
) -> None:
    pooled = np.zeros((POOLED, 3), np.float32)
    for i in range(POOLED):
        for row in range(len(token)):
            for axis in range(3):
                pooled[i, axis] += pooling[3 * i, 3 * row] * token[row, axis]
    vectors[:] = 0
    for member in range(len(scalars)):
        _add_turning(vectors[member], pooled, to_vectors[member])
        for j in range(scalars.shape[1]):
            scalars[member, j] = bias[member, 0, j]
        _add_product(scalars[member], pooled[:, 2].copy(), to_scalars[member])


@compiled
def _embed_rig(
    scalars: Array, vectors: Array, token: Array, thrust_axis: Array, to_vectors: Array, to_scalars: Array, drag: Array
) -> None:
    axes, features = np.empty((3, 3), np.float32), np.empty(5, np.float32)
    thrust, force, roughness = np.zeros(3), np.zeros(3), np.zeros(2)
    force[2] = GRAVITY
    for axis in range(3):
        for i in range(3):
            axes[i, axis] = RIG_GAIN * token[FIRST_AXIS + i, axis]
            thrust[axis] += thrust_axis[i] * token[FIRST_AXIS + i, axis]
        for i in range(SAMPLES_PER_STEP):
            force[axis] += token[FIRST_ACCEL + i, axis] / SAMPLES_PER_STEP
        for i in range(1, SAMPLES_PER_STEP):
            roughness[0] += 100 * (token[i, axis] - token[i - 1, axis]) ** 2
            roughness[1] += (token[FIRST_ACCEL + i, axis] - token[FIRST_ACCEL + i - 1, axis]) ** 2
    along = force[0] * thrust[0] + force[1] * thrust[1] + force[2] * thrust[2]
    gain = 2 * RIG_GAIN if thrust_axis.any() else 0.0
    across = np.empty((1, 3), np.float32)
    for i in range(3):
        across[0, i] = gain * (force[i] - along * thrust[i])
        features[i] = axes[i, 2]
    for i in range(2):
        features[3 + i] = 0.5 * math.log(roughness[i] + 1e-3)
    for member in range(len(scalars)):
        _add_turning(vectors[member], axes, to_vectors[member])
        _add_turning(vectors[member], across, drag[member])
        _add_product(scalars[member], features, to_scalars[member])


@compiled
def _normalising(values: Array, centred: bool, floor: float) -> tuple[float, float]:
    """The offset and the scale."""
    mean, square = values.sum() / values.size if centred else 0.0, 0.0
    for value in values.flat:
        square += (value - mean) ** 2
    return mean, 1 / math.sqrt(square / values.size + floor)


@compiled
def _taps(taps: Array, present: Array, offset: float, scale: float, past: Array) -> None:
    """Fills `taps` as `Memory.taps` does, from the normalised `present`, and moves `past` (channels, steps) on."""
    channels, steps = past.shape
    for i in range(channels):
        line, now = past[i], (present[i] - offset) * scale
        taps[i], taps[channels + i], taps[2 * channels + i] = line[0], line[steps // 2], now
        for step in range(steps - 1):
            line[step] = line[step + 1]
        line[steps - 1] = now


@compiled
def _block(
    scalars: Array,
    vectors: Array,
    convolve_vectors: Array,
    convolve_scalars: Array,
    convolve_bias: Array,
    mix: Array,
    mix_bias: Array,
    past_scalars: Array,
    past_vectors: Array,
) -> None:
    count, width = scalars.shape[1], vectors.shape[2]
    taps, inputs = np.empty(3 * width, np.float32), np.empty(3 * count + width, np.float32)
    for member in range(len(scalars)):
        mixed = np.zeros((2, 3 * width), np.float32)  # left, right and offer
        offset, scale = _normalising(vectors[member], False, 0.1)
        for axis in range(2):
            _taps(taps, vectors[member, axis], offset, scale, past_vectors[member, :, axis])
            _add_product(mixed[axis], taps, convolve_vectors[member])
        offset, scale = _normalising(scalars[member], True, 1e-5)
        _taps(inputs, scalars[member], offset, scale, past_scalars[member])
        for j in range(width):
            inputs[3 * count + j] = mixed[0, j] * mixed[0, width + j] + mixed[1, j] * mixed[1, width + j]
        hidden = _linear(inputs, convolve_scalars[member], convolve_bias[member])
        for j in range(len(hidden)):
            hidden[j] *= (1 + math.erf(hidden[j] / math.sqrt(2))) / 2
        change = _linear(hidden, mix[member], mix_bias[member])
        for j in range(count):
            scalars[member, j] += change[j]
        for j in range(width):
            gate = math.tanh(change[count + j])
            for axis in range(2):
                vectors[member, axis, j] += gate * mixed[axis, 2 * width + j]


@compiled
def _averages(
    scalars: Array,
    vectors: Array,
    token: Array,
    rates: Array,
    sums: Array,
    write_vectors: Array,
    write_scalars: Array,
    write_bias: Array,
    read_vectors: Array,
    read_scalars: Array,
    read_bias: Array,
) -> None:
    count, axes = len(rates), token[FIRST_AXIS:]
    for member in range(len(scalars)):
        vector, recalled = np.zeros((2, count), np.float32), np.zeros((2, count), np.float32)
        written, summary = np.zeros(2 * count, np.float32), np.empty(2 * count, np.float32)
        for axis in range(2):
            _add_product(vector[axis], vectors[member, axis], write_vectors[member])
        _add_product(written, scalars[member], write_scalars[member])
        vector_scale = _normalising(vectors[member], False, 0.1)[1]
        scalar_scale = _normalising(scalars[member], False, 1e-5)[1]
        for i in range(count):
            x, y, kept = vector_scale * vector[0, i], vector_scale * vector[1, i], sums[member, i]
            logit = scalar_scale * written[count + i] + write_bias[member, 0, count + i]
            weight, fading = rates[i] / (1 + math.exp(-logit)), math.exp(-rates[i])
            kept[3] = fading * kept[3] + weight * (scalar_scale * written[i] + write_bias[member, 0, i])
            kept[4] = fading * kept[4] + weight
            for j in range(3):
                kept[j] = fading * kept[j] + weight * (x * axes[j, 0] + y * axes[j, 1])
                for axis in range(2):
                    recalled[axis, i] += kept[j] / (kept[4] + PRIOR_WEIGHT) * axes[j, axis]
            summary[i], summary[count + i] = kept[3] / (kept[4] + PRIOR_WEIGHT), recalled[0, i] * x + recalled[1, i] * y
        change = _linear(summary, read_scalars[member], read_bias[member])
        for j in range(len(change)):
            scalars[member, j] += change[j]
        for axis in range(2):
            _add_product(vectors[member, axis], recalled[axis], read_vectors[member])


@compiled
def _read_out(
    scalars: Array, vectors: Array, weight: Array, bias: Array, gains: Array, has_speed: bool
) -> tuple[Array, Array]:
    members, _, width = vectors.shape
    outputs, terms = np.zeros((members, 1, OUTPUTS), np.float32), np.empty((members, width, 2, 1), np.float32)
    for member in range(members):
        read = _linear(scalars[member], weight[member], bias[member])
        gates, scale = read[-width:], TERM_SCALE
        for j in range(2, OUTPUTS):
            outputs[member, 0, j] = read[j - 2 + has_speed]
        if has_speed:
            x = y = 0.0
            for j in range(width):
                x += scale * gates[j] * vectors[member, 0, j]
                y += scale * gates[j] * vectors[member, 1, j]
            scale *= np.logaddexp(0, read[0]) / math.sqrt((x * x + y * y + SHORTEST_DIRECTION**2) / 2)
        for j in range(width):
            for axis in range(2):
                terms[member, j, axis, 0] = scale * gains[member, j] * gates[j] * vectors[member, axis, j]
                outputs[member, 0, axis] += terms[member, j, axis, 0]
    return outputs, terms
