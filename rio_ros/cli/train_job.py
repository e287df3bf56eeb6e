"""What `rio train` does: read, hold out, train, save."""

import argparse
import hashlib
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from rio_ros import __version__
from rio_ros.cli.options import settings_from
from rio_ros.cli.train_inputs import TrainingInputs
from rio_ros.core import backbones
from rio_ros.core.errors import RioError
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import FootModel
from rio_ros.core.inference.vehicle import VehicleModel
from rio_ros.core.model import Model
from rio_ros.data.model_files import check_destination, load_model, save_model
from rio_ros.data.results import Results
from rio_ros.learning.calibration import unseen_by
from rio_ros.learning.card import card, card_path, verdicts
from rio_ros.learning.cluster import Cluster
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import Example
from rio_ros.learning.training import train
from rio_ros.learning.vehicle import train_vehicle

BAR = "training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
NO_LABELS = "Data with no usable reference teaches only through the joint loss, with --backbone streaming or resnet18."


def run_training(args: argparse.Namespace) -> None:
    config, leads = settings_from(args, TrainingConfig), Cluster().leads
    check_destination(args.out)
    inputs = TrainingInputs(args)
    results = _results(args, inputs) if leads else None
    start = load_model(args.start) if args.start else None
    if isinstance(start, AutoModel | FootModel):
        raise RioError(f"{start.name} has no network to train. Give --from pedestrian, vehicle, drone or a model file.")
    peers = [peer for peer in map(load_model, args.calibrate_with) if isinstance(peer, Model)]
    if len(peers) < len(args.calibrate_with):
        raise RioError("--calibrate-with takes velocity networks, such as those trained from pedestrian.")
    training, validation = inputs.read(quiet=not leads)
    if isinstance(start, VehicleModel):
        if results:
            _save(train_vehicle(training, validation, start, config.seed, config.steps), args, results)
        return
    unseen = [(peer, unseen_by(peer, training + validation)) for peer in peers]

    if config.loss != "joint" or (start.network if start else backbones.named(config.backbone)).equivariant:
        idle = [example for example in training if example.familiar and not example.labelled.any()]
        if idle and leads:
            print(f"Left out: {', '.join(example.name for example in idle)}. {NO_LABELS}", file=sys.stderr)
        training = [example for example in training if example.labelled.any() or not example.familiar]

    checkpoint = _checkpoint_path(args.out, config, start, training)
    if leads and checkpoint.exists():
        print(f"Resuming from {checkpoint}.", file=sys.stderr)
    with tqdm(total=1.0, bar_format=BAR, disable=not leads, mininterval=0.2 if sys.stderr.isatty() else 30) as bar:

        def show(progress: float, loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            bar.update(progress - bar.n)

        model = train(training, validation, config, start, checkpoint, show, unseen)
    if results:
        print(
            "The IMU is mounted rigidly." if model.network.rigid else "The IMU is carried, so its mounting is ignored."
        )
        _save(model, args, results)
        checkpoint.unlink(missing_ok=True)


def _save(model: Model | VehicleModel, args: argparse.Namespace, results: Results) -> None:
    model = replace(model, history=model.history | {"command": _command(args)})
    with results.writing({"command": _command(args)}) as folder:
        card_path(folder / args.out.name).write_text(card(model, args.out.stem), encoding="utf-8")
        save_model(model, folder / args.out.name)
    print(*verdicts(model), f"Saved {args.out} and {card_path(args.out)}.", sep="\n")


def _results(args: argparse.Namespace, inputs: TrainingInputs) -> Results:
    def is_own(_: Path) -> bool:
        """A model of 0.2.0 has no record beside it, but names the command that made it."""
        with suppress(RioError):
            return bool(load_model(args.out).history.get("command") == _command(args))
        return False

    read_too = [Path(name) for name in (*args.reference, *args.calibrate_with)]
    record, targets = args.out.with_suffix(".training.json"), [args.out, card_path(args.out)]
    return Results(record, targets, inputs.paths, overwrite=args.overwrite, is_own=is_own, protected=read_too)


def _command(args: argparse.Namespace) -> str:
    return shlex.join(["rio", *args.typed])


def _checkpoint_path(out: Path, config: TrainingConfig, start: Model | None, training: list[Example]) -> Path:
    """Named after all that decides the result, so that one training never resumes or overwrites another."""
    digest = hashlib.sha256(f"{__version__} {config}".encode())
    for example in training:
        for column in (example.tokens, example.velocity, example.labelled):
            digest.update(column.tobytes())
    for weight in start.network.parameters() if start else ():
        digest.update(weight.numpy().tobytes())
    return out.with_name(f"{out.name}.{digest.hexdigest()[:8]}.checkpoint")
