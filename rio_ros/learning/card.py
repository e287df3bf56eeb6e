"""The model card: what a model was made from, how, and how good it is."""

import re
from pathlib import Path

from rio_ros.core import backbones
from rio_ros.core.inference.vehicle import VehicleModel
from rio_ros.core.model import Model

LITTLE_DATA_MINUTES = 60


def card_path(model_path: Path) -> Path:
    return model_path.with_suffix(".card.md")


def verdicts(model: Model | VehicleModel) -> list[str]:
    """The error on the held-out data, and a warning for each baseline that is not beaten."""
    errors = dict(model.history["errors"])
    ours = errors.pop("this model")
    others = ", ".join(f"{error:.3f} for {name}" for name, error in errors.items())
    return [f"Velocity error on the held-out data: {ours:.3f} m/s, against {others}."] + [
        f"Warning: this model is no better than {name}. Record longer and more varied motion, and check the reference."
        for name, error in errors.items()
        if not ours < error
    ]


def card(model: Model | VehicleModel, name: str) -> str:
    history, minutes = model.history, sum(model.history["training"].values())
    origin = f"from {_text(history['start'])}" if history["start"] else "from scratch"
    if isinstance(model, VehicleModel):
        networks, parameters = (
            f"{len(model.perceptron.layers[0])} perceptrons",
            sum(layer.size for layer in model.perceptron.layers),
        )
        limits = [
            "The IMU is taken to be fixed to a ground vehicle, at any angle.",
            "The error above is that of the network's speed alone, before the filter.",
        ]
    else:
        network = model.network
        networks = f"{network.members} `{backbones.name_of(network)}` networks"
        parameters = sum(parameter.numel() for parameter in network.parameters())
        limits = [
            "The IMU is taken to be bolted on as in the training data. Another mounting needs another training."
            if network.rigid
            else "The IMU is taken to be carried, at any angle."
        ]
    if minutes < LITTLE_DATA_MINUTES:
        limits.append(
            f"Only {minutes:.0f} minutes of data stand behind it. Other speeds, loads or floors are untested."
        )
    sections = [
        f"# {_text(name)}",
        f"{networks} with {parameters:,} parameters in all, trained {origin} for {history['recipe']['steps']:,} steps.",
        "    " + " ".join(history["command"].splitlines()),
        "## Data",
        "\n".join(
            ["| Source | Use | Minutes |", "|---|---|---|"]
            + [
                f"| {_text(source)} | {use} | {length} |"
                for use in ("training", "unfamiliar", "validation")
                for source, length in history[use].items()
            ]
        ),
        "The terms of this data apply to the model, apart from the licence of the code.",
        "## Validation",
        *verdicts(model),
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits),
    ]
    return "\n\n".join(sections) + "\n"


def _text(name: str) -> str:
    """A user's name, with Markdown's and HTML's meaning taken away."""
    return re.sub(r"([\\`*_\[\]<>|&#!])", r"\\\1", " ".join(name.split()))
