import pytest
import torch

from rio_ros.core import backbones
from rio_ros.core import tokens as rows
from rio_ros.core.backbones.base import Memory
from rio_ros.core.errors import RioError
from rio_ros.learning import widening


def test_a_widened_network_keeps_its_direction_and_other_outputs(monkeypatch):
    monkeypatch.setattr(widening, "NEW_LAYER_GAIN", 0)
    torch.manual_seed(0)
    old, tokens = backbones.named("equivariant")(2, 8), torch.randn(2, 30, 1, rows.ROWS, 3)
    before, after = (network(tokens, Memory(), 30) for network in (old, widening.widened(old, 24)))
    torch.testing.assert_close(after[..., 2:], before[..., 2:], atol=1e-4, rtol=1e-4)
    assert torch.cosine_similarity(after[..., :2], before[..., :2], dim=-1).min() > 0.999


@pytest.mark.parametrize(("name", "width"), [("equivariant", 4), ("recurrent", 24), ("streaming", 24)])
def test_other_changes_of_width_are_refused(name, width):
    with pytest.raises(RioError, match="--width"):
        widening.widened(backbones.named(name)(1, 8), width)
