"""RoNIN's published ResNet checkpoint as an ensemble of one, for comparison."""

import math
import pickle
from pathlib import Path

import torch
from torch import Tensor

from rio_ros.core.backbones import ronin
from rio_ros.core.backbones.base import LOG_SIGMA, OOD, OUTPUTS
from rio_ros.core.errors import RioError
from rio_ros.core.model import Model

SUFFIXES = (".pt", ".pth")
BATCH_NORM_EPSILON = 1e-5
ASSUMED_SIGMA = 0.25  # m/s; the checkpoint predicts none


def load_ronin(path: Path) -> Model:
    network = ronin.Network(members=1)
    try:
        network.load_state_dict(_renamed(torch.load(path, map_location="cpu", weights_only=True)["model_state_dict"]))
    except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise RioError(
            f"{path} is not a RoNIN ResNet-18 checkpoint of plain weights with a 200-sample window. "
            "Give that, or a .safetensors model from `rio train`."
        ) from error
    return Model(network.requires_grad_(False).eval(), name=path.stem)


def _renamed(theirs: dict[str, Tensor]) -> dict[str, Tensor]:
    convolutions = {
        "stem": ("input_block.0", "input_block.1"),
        "transition": ("output_block.transition.0", "output_block.transition.1"),
    }
    for index in range(8):
        block = f"residual_groups.{index // 2}.{index % 2}"
        convolutions[f"blocks.{index}.first"] = (f"{block}.conv1", f"{block}.bn1")
        convolutions[f"blocks.{index}.second"] = (f"{block}.conv2", f"{block}.bn2")
        if index in (2, 4, 6):
            convolutions[f"blocks.{index}.shortcut"] = (f"{block}.downsample.0", f"{block}.downsample.1")

    ours = {}
    for name, (convolution, norm) in convolutions.items():
        ours[f"{name}.weight"] = theirs[f"{convolution}.weight"]
        ours[f"{name}.scale"] = theirs[f"{norm}.weight"] / (theirs[f"{norm}.running_var"] + BATCH_NORM_EPSILON).sqrt()
        ours[f"{name}.shift"] = theirs[f"{norm}.bias"] - theirs[f"{norm}.running_mean"] * ours[f"{name}.scale"]
    for name, layer in (("dense.0", 0), ("dense.1", 3), ("head", 6)):
        ours[f"{name}.weight"] = theirs[f"output_block.fc.{layer}.weight"].T
        ours[f"{name}.bias"] = theirs[f"output_block.fc.{layer}.bias"][None]
    for name in ("head.weight", "head.bias"):  # it predicts x and y only
        ours[name] = torch.nn.functional.pad(ours[name], (0, OUTPUTS - 2))
    ours["head.bias"][0, LOG_SIGMA], ours["head.bias"][0, OOD] = math.log(ASSUMED_SIGMA), -10
    return {name: weight[None] for name, weight in ours.items()}
