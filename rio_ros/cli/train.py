"""Train or fine-tune a model on recordings with a reference, and calibrate it."""

import argparse
from pathlib import Path

from rio_ros.cli.options import add_overwrite, add_reading, add_settings
from rio_ros.core.errors import RioError
from rio_ros.core.validation.settings import InputSettings
from rio_ros.learning.config import TrainingConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, description in {
        "inputs": "Recordings, folders of .npz files, or a dataset with its own splits.",
        "--val": "Recordings to calibrate and judge on. Default: a dataset's own, or a fifth of the inputs.",
        "--unfamiliar": "Recordings of other kinds of motion, which the model should report as not its own.",
    }.items():
        count = "*" if name == "inputs" else "+"
        parser.add_argument(name, nargs=count, type=Path, metavar="INPUT", default=[], help=description)
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="The model file to write.")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="A shipped model or a model file to fine-tune.")
    parser.add_argument(
        "--reference",
        nargs="+",
        action="extend",
        default=[],
        metavar="SOURCE",
        help="The reference's topic, tf frame or file: one for all inputs, or one for each input and then for each of "
        "--val and --unfamiliar. Default: the only one that each input holds.",
    )
    parser.add_argument("--without", nargs="+", default=[], metavar="SOURCE", help="Sources to leave out.")
    parser.add_argument(
        "--calibrate-with",
        nargs="+",
        default=[],
        metavar="MODEL",
        help="Models trained alike, each --without some sources. Their errors on those sources calibrate this one.",
    )
    add_overwrite(parser)
    add_reading(parser)
    add_settings(parser, TrainingConfig)
    add_settings(parser, InputSettings)


def run(args: argparse.Namespace) -> None:
    from rio_ros.cli.train_job import run_training

    if not args.inputs:  # in `--reference /odom drive`, the option has taken the inputs too
        args.reference, args.inputs = args.reference[:1], [Path(name) for name in args.reference[1:]]
    if not args.inputs:
        raise RioError("Name the recordings to train on, as in `rio train drive --out my_robot.safetensors`.")
    run_training(args)
