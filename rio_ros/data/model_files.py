"""A model is one safetensors file: weights, and a JSON description in its metadata. Nothing in it is code."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from rio_ros.core import backbones
from rio_ros.core.errors import RioError
from rio_ros.core.model import Calibration, Model, Policy
from rio_ros.data import ronin_checkpoint
from rio_ros.data.atomic import staged
from rio_ros.data.locations import shipped

FORMAT_VERSION = 1
SUFFIX = ".safetensors"
METADATA_KEY = "rio_ros"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("models").glob(f"*{SUFFIX}"))}


def load_model(name_or_path: str | Path) -> Model:
    """A shipped model's name, a model file, or RoNIN's ResNet checkpoint."""
    path = shipped_models().get(str(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise RioError(f"There is no model {path}. Give a model file or one of: {', '.join(shipped_models())}.")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()[METADATA_KEY])
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 - not a dict
        if description["format"] > FORMAT_VERSION:
            raise RioError(f"{path} has model format {description['format']}, from a newer rio_ros. Upgrade rio_ros.")
        if description.pop("checksum") != _checksum(description, weights):
            raise ValueError("changed since it was saved")
        return _built(path.stem, description, weights)
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        if path.suffix in ronin_checkpoint.SUFFIXES:
            return ronin_checkpoint.load_ronin(path)
        raise RioError(f"{path} is damaged, or is not a rio_ros model. Copy it again or train it anew.") from error


def save_model(model: Model, path: Path) -> None:
    check_destination(path)
    network = model.network
    description = {
        "format": FORMAT_VERSION,
        "backbone": backbones.name_of(network),
        "members": network.members,
        "width": network.width,
        "rigid": network.rigid,
        "thrust_axis": network.thrust_axis,
        "policy": asdict(model.policy),
        "calibration": asdict(model.calibration),
        "course": model.course,
        "history": model.history,
    }
    weights = {key: weight.detach().cpu().contiguous() for key, weight in network.state_dict().items()}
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


def _built(name: str, description: dict[str, Any], weights: dict[str, torch.Tensor]) -> Model:
    members, width = description["members"], description["width"]
    if not (0 < members <= backbones.MOST_MEMBERS and 0 < width <= backbones.GREATEST_WIDTH):
        raise ValueError("larger than training allows")
    network = backbones.named(description["backbone"])(members, width)
    network.load_state_dict(weights)
    network.rigid, network.thrust_axis = description["rigid"], tuple(description["thrust_axis"])
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("not finite")
    policy, calibration = Policy(**description["policy"]), Calibration(**description["calibration"])
    course = tuple(description["course"])
    return Model(network.requires_grad_(False).eval(), policy, calibration, course, name, description["history"])


def _checksum(description: dict[str, Any], weights: dict[str, torch.Tensor]) -> str:
    """safetensors has none, and a flipped bit in a weight would give a wrong track with no error."""
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for key in sorted(weights):
        digest.update(weights[key].numpy().tobytes())
    return digest.hexdigest()
