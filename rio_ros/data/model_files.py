"""A model is one safetensors file: weights, and a JSON description in its metadata. Nothing in it is code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from rio_ros.core import backbones
from rio_ros.core.backbones.base import Backbone
from rio_ros.core.errors import RioError
from rio_ros.core.model import Calibration, Model, Policy
from rio_ros.data.atomic import staged
from rio_ros.data.locations import shipped

FORMAT_VERSION = 1
SUFFIX = ".safetensors"
METADATA_KEY = "rio_ros"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("models").glob(f"*{SUFFIX}"))}


def load_model(name_or_path: str | Path) -> Model:
    path = shipped_models().get(str(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise RioError(f"There is no model {path}. Give a model file or one of: {', '.join(shipped_models())}.")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()[METADATA_KEY])
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 - not a dict
        if description["format"] > FORMAT_VERSION:
            raise RioError(f"{path} is in model format {description['format']}, from a newer rio_ros. Upgrade to use it.")
        return Model(
            network=_network(description, weights),
            policy=Policy(**description["policy"]),
            calibration=Calibration(**description["calibration"]),
            name=path.stem,
            history=description["history"],
        )
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise RioError(f"{path} is damaged, or is not a rio_ros model. Copy it again or train it anew.") from error


def save_model(model: Model, path: Path) -> None:
    description = {
        "format": FORMAT_VERSION,
        "backbone": type(model.network).__module__.rpartition(".")[2],
        "members": model.network.members,
        "options": model.network.options,
        "policy": asdict(model.policy),
        "calibration": asdict(model.calibration),
        "history": model.history,
    }
    weights = {key: weight.cpu().contiguous() for key, weight in model.network.state_dict().items()}
    with staged(path) as draft:
        draft.write_bytes(save(weights, {METADATA_KEY: json.dumps(description)}))


def _network(description: dict[str, Any], weights: dict[str, torch.Tensor]) -> Backbone:
    network = backbones.named(description["backbone"])(description["members"], **description["options"])
    network.load_state_dict(weights)
    return network.requires_grad_(False).eval()
