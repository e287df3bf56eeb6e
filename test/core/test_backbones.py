"""What every backbone promises. A new file in core/backbones is tested here with no change."""

import numpy as np
import pytest
import torch
from scipy.signal import lfilter

from rio_ros.core import backbones
from rio_ros.core import tokens as rows
from rio_ros.core.adaptation.losses import turned
from rio_ros.core.backbones.base import OUTPUTS, VELOCITY, Memory
from rio_ros.core.inference.ensemble import Ensemble


def small(name):
    torch.manual_seed(0)
    return backbones.named(name)(2, 12).requires_grad_(False).eval()


def tokens(steps):
    return torch.randn(2, steps, 1, rows.ROWS, 3, generator=torch.Generator().manual_seed(1))


def run(network, values, memory=None):
    return network(values, memory or Memory(), values.shape[1])


@pytest.mark.parametrize("name", backbones.names())
class TestEveryBackbone:
    def test_a_stream_equals_one_pass(self, name):
        network, values, memory = small(name), tokens(30), Memory()
        streamed = torch.cat([run(network, part, memory) for part in values.split([1, 1, 11, 17], 1)], 1)
        assert streamed.shape == (2, 30, 1, OUTPUTS)
        torch.testing.assert_close(streamed, run(network, values), atol=1e-4, rtol=1e-4)

    def test_replayed_steps_equal_one_pass(self, name):
        network, values = small(name), tokens(12)[0, :, 0].numpy()
        network.rigid, network.thrust_axis = True, (0.6, 0.0, 0.8)
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        live = Ensemble(network)
        steps = [live.each_member(part) for part in np.split(values, [1, 2, 3, 4, 9, 10, 11])]
        assert np.concatenate(steps, 1) == pytest.approx(Ensemble(network).each_member(values), abs=1e-4, rel=1e-4)

    def test_the_stated_context_is_enough(self, name):
        network = small(name)
        values, faded = tokens(network.context + 10), 1e-2 if name == "recurrent" else 1e-4
        torch.testing.assert_close(
            run(network, values[:, 9:])[:, -1], run(network, values)[:, -1], atol=faded, rtol=1e-4
        )

    def test_members_are_independent(self, name):
        network, values = small(name), tokens(5)
        before = run(network, values)
        for parameter in network.parameters():
            parameter[1] += 0.1
        after = run(network, values)
        torch.testing.assert_close(after[0], before[0])
        assert not torch.allclose(after[1], before[1])


@pytest.mark.parametrize("rigid", [False, True])
@pytest.mark.parametrize("name", ["equivariant", "recurrent"])
def test_an_equivariant_backbone_turns_with_its_input(name, rigid):
    network, values, yaw = small(name), tokens(40), torch.tensor(1.1)
    network.rigid, network.thrust_axis = rigid, (0.6, 0.0, 0.8)
    network.rig_drag.weight.normal_(0, 0.01)
    network.rig_vectors.weight.normal_()
    network.rig_scalars.weight.normal_()
    plain, of_turned = run(network, values), run(network, turned(values, yaw))
    torch.testing.assert_close(of_turned[..., VELOCITY], turned(plain[..., VELOCITY], yaw), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(of_turned[..., 3:], plain[..., 3:], atol=1e-4, rtol=1e-4)


def test_the_long_memory_is_blind_to_the_mounting():
    network, values = small("recurrent"), tokens(40)
    remounted = values.clone()
    remounted[..., rows.BODY_AXES, :] = torch.linalg.qr(torch.randn(3, 3)).Q @ values[..., rows.BODY_AXES, :]
    torch.testing.assert_close(run(network, remounted), run(network, values), atol=1e-4, rtol=1e-4)


def test_a_fading_sum_stays_exact_over_minutes():
    values = torch.randn(6000, 1, generator=torch.Generator().manual_seed(0))
    expected = lfilter([1], [1, -np.exp(-0.04)], values.numpy(), axis=0)
    assert Memory().fading_sum("key", values, torch.tensor(0.04)).numpy() == pytest.approx(expected, abs=1e-3)


def test_resnet18_has_the_size_of_ronins():
    network = backbones.named("resnet18")(1)
    beyond_x_and_y = (OUTPUTS - 2) * 513
    assert sum(parameter.numel() for parameter in network.parameters()) - beyond_x_and_y == 4_634_882
