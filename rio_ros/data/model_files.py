"""A model is one safetensors file: weights, and a JSON description in its metadata. Nothing in it is code."""

import hashlib
import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from rio_ros.core import backbones
from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.inference import platform, vehicle
from rio_ros.core.inference.perceptron import Perceptron
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import AnyModel, FootModel
from rio_ros.core.inference.vehicle import Refinement, VehicleModel
from rio_ros.core.preprocessing.vibration import FEATURES
from rio_ros.data.atomic import staged
from rio_ros.data.locations import shipped

if TYPE_CHECKING:
    from rio_ros.core.model import Model

FORMAT_VERSION = 2  # format 1 has no "kind", as it held velocity networks only
SUFFIX = ".safetensors"
METADATA_KEY = "rio_ros"

type Description = dict[str, Any]
type Weights = dict[str, Array]


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("models").glob(f"*{SUFFIX}"))}


def load_model(name_or_path: str | Path) -> AnyModel:
    """A shipped model's name, a model file, or RoNIN's ResNet checkpoint."""
    path = shipped_models().get(str(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise RioError(f"There is no model {path}. Give a model file or one of: {', '.join(shipped_models())}.")
    try:
        with safe_open(path, "np") as file:
            description = json.loads(file.metadata()[METADATA_KEY])
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 - not a dict
        if description["format"] > FORMAT_VERSION:
            raise RioError(f"{path} has model format {description['format']}, from a newer rio_ros. Upgrade rio_ros.")
        if description.pop("checksum") != _checksum(description, weights):
            raise ValueError("changed since it was saved")
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise ValueError("not finite")
        return _built(path.stem, description, weights)
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        from rio_ros.data import ronin_checkpoint

        if path.suffix in ronin_checkpoint.SUFFIXES:
            return ronin_checkpoint.load_ronin(path)
        raise RioError(f"{path} is damaged, or is not a rio_ros model. Copy it again or train it anew.") from error


def save_model(model: AnyModel, path: Path) -> None:
    check_destination(path)
    description, weights = _described(model)
    description |= {"format": FORMAT_VERSION, "history": model.history}
    weights = {key: np.ascontiguousarray(weight) for key, weight in weights.items()}
    description["checksum"] = _checksum(description, weights)
    with staged(path) as draft:
        draft.write_bytes(save(weights, {METADATA_KEY: json.dumps(description)}))


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a path that a model must not be saved to."""
    if path.resolve() in [file.resolve() for file in shipped_models().values()]:
        raise RioError(f"{path} is a shipped model, and those never change. Save under another path.")
    if path.is_dir():
        raise RioError(f"{path} is a folder. Name a file, such as {path / ('my_rig' + SUFFIX)}.")
    if path.exists() and path.stat().st_size and path.suffix != SUFFIX:
        try:
            load_model(path)
        except RioError:
            raise RioError(f"{path} exists and is not a model, so it is left alone. Save under another path.") from None


def _described(model: AnyModel) -> tuple[Description, Weights]:
    if isinstance(model, FootModel):
        return {"kind": "foot"}, {}
    if isinstance(model, AutoModel):
        return {"kind": "auto"}, _layers(model.classifier)
    if isinstance(model, VehicleModel):
        rig = (
            {f"rig.{key}": np.atleast_1d(value) for key, value in model.refinement._asdict().items()}
            if model.refinement
            else {}
        )
        return {"kind": "vehicle", "scale_sigma": model.scale_sigma}, _layers(model.perceptron) | rig
    network = model.network
    description = {
        "kind": "velocity",
        "backbone": backbones.name_of(network),
        "members": network.members,
        "width": network.width,
        "rigid": network.rigid,
        "thrust_axis": network.thrust_axis,
        "policy": asdict(model.policy),
        "calibration": asdict(model.calibration),
        "course": model.course,
    }
    return description, {key: weight.detach().cpu().numpy() for key, weight in network.state_dict().items()}


def _built(name: str, description: Description, weights: Weights) -> AnyModel:
    history = description["history"]
    match description.get("kind", "velocity"):
        case "foot":
            return FootModel(name, history)
        case "auto":
            return AutoModel(_perceptron(weights, platform.STANDING + 1), cache(load_model), name, history)
        case "vehicle":
            rig = None
            if "rig.sigma" in weights:
                size = vehicle.REGRESSORS
                rig = Refinement(
                    weights["rig.weights"].reshape(size),
                    weights["rig.covariance"].reshape(size, size),
                    weights["rig.sigma"].item(),
                )
            return VehicleModel(
                _perceptron(weights, vehicle.OUTPUTS), float(description["scale_sigma"]), rig, name, history
            )
        case "velocity":
            return _velocity_model(name, description, weights)
    raise ValueError("of no known kind")


def _velocity_model(name: str, description: Description, weights: Weights) -> "Model":
    import torch

    from rio_ros.core.model import Calibration, Model, Policy

    members, width = description["members"], description["width"]
    if not (0 < members <= backbones.MOST_MEMBERS and 0 < width <= backbones.GREATEST_WIDTH):
        raise ValueError("larger than training allows")
    network = backbones.named(description["backbone"])(members, width)
    network.load_state_dict({key: torch.tensor(weight) for key, weight in weights.items()})
    network.rigid, network.thrust_axis = description["rigid"], tuple(description["thrust_axis"])
    policy, calibration = Policy(**description["policy"]), Calibration(**description["calibration"])
    course = tuple(description["course"])
    return Model(network.requires_grad_(False).eval(), policy, calibration, course, name, description["history"])


def _layers(perceptron: Perceptron) -> Weights:
    return {f"layers.{index}": layer.astype(np.float32) for index, layer in enumerate(perceptron.layers)}


def _perceptron(weights: Weights, outputs: int) -> Perceptron:
    count = sum(key.startswith("layers.") for key in weights)
    perceptron = Perceptron([weights[f"layers.{index}"].astype(float) for index in range(count)])
    if perceptron(np.zeros((1, FEATURES))).shape[1:] != (1, outputs):
        raise ValueError("of the wrong shape")
    return perceptron


def _checksum(description: Description, weights: Weights) -> str:
    """safetensors has none, and a flipped bit in a weight would give a wrong track with no error."""
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for key in sorted(weights):
        digest.update(weights[key].tobytes())
    return digest.hexdigest()
