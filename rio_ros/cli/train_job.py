"""What `rio train` does: read, hold out, train, save."""

import argparse
import hashlib
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from rio_ros import __version__
from rio_ros.cli.options import settings_from
from rio_ros.core import backbones
from rio_ros.core.errors import RioError
from rio_ros.core.model import Model
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.atomic import check_writable, staged
from rio_ros.data.model_files import check_destination, load_model, save_model
from rio_ros.data.readers import read_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.splits import expand_inputs, splits_of
from rio_ros.learning.card import card, card_path, verdicts
from rio_ros.learning.cluster import Cluster
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import Example, examples_from
from rio_ros.learning.holdout import check_labels, hold_out
from rio_ros.learning.training import train

BAR = "training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
NO_LABELS = "Data with no usable reference teaches only through the joint loss, with --backbone streaming or resnet18."


def run_training(args: argparse.Namespace) -> None:
    config, leads = settings_from(args, TrainingConfig), Cluster().leads
    check_destination(args.out)
    if leads:
        check_writable(args.out)
    start = load_model(args.start) if args.start else None
    training, validation = _read_all(args, quiet=not leads)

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

        model = train(training, validation, config, start, checkpoint, show)
    if not leads:
        return
    model = replace(model, history=model.history | {"command": shlex.join(["rio", *args.typed])})
    with staged(card_path(args.out)) as draft:
        draft.write_text(card(model, args.out.stem), encoding="utf-8")
        save_model(model, args.out)
    checkpoint.unlink(missing_ok=True)
    print("The IMU is mounted rigidly." if model.network.rigid else "The IMU is carried, so its mounting is ignored.")
    print(*verdicts(model), f"Saved {args.out} and {card_path(args.out)}.", sep="\n")


def _read_all(args: argparse.Namespace, *, quiet: bool) -> tuple[list[Example], list[Example]]:
    val_paths = expand_inputs(args.val or [path for path in args.inputs if "val" in splits_of(path)], "val")
    kept_back = {path.resolve() for path in val_paths}
    train_paths = [path for path in expand_inputs(args.inputs, "train") if path.resolve() not in kept_back]
    training, validation = _read(train_paths, args, quiet), _read(val_paths, args, quiet)
    if val_paths:
        check_labels(training, "training")
        check_labels(validation, "validation")
    else:
        training, validation = hold_out(training)
    unfamiliar = _read(expand_inputs(args.unfamiliar, "train"), args, quiet)
    return training + [replace(example, familiar=False) for example in unfamiliar], validation


def _read(paths: list[Path], args: argparse.Namespace, quiet: bool) -> list[Example]:
    examples: list[Example] = []
    for path in tqdm(paths, desc="reading", leave=False, disable=quiet or None):
        try:
            recording = read_recording(path, topic=args.topic, reference=args.reference)
            taken = {example.name for example in examples}
            if recording.name in taken:  # every bag of some rigs is called "data"
                recording = replace(recording, name=f"{recording.name} ({len(taken)})")
            runs, notes = examples_from(recording, settings_from(args, InputSettings), args.forward_axis)
        except InputError:
            raise
        except RioError as error:
            raise RioError(f"{path}: {error}") from error
        examples += runs
        for note in [] if quiet else notes:
            tqdm.write(f"{recording.name}: {note}", file=sys.stderr)
    return examples


def _checkpoint_path(out: Path, config: TrainingConfig, start: Model | None, training: list[Example]) -> Path:
    """Named after all that decides the result, so that one training never resumes or overwrites another."""
    digest = hashlib.sha256(f"{__version__} {config}".encode())
    for example in training:
        for column in (example.tokens, example.velocity, example.labelled):
            digest.update(column.tobytes())
    for weight in start.network.parameters() if start else ():
        digest.update(weight.numpy().tobytes())
    return out.with_name(f"{out.name}.{digest.hexdigest()[:8]}.checkpoint")
