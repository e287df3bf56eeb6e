"""Train or fine-tune a model on recordings with a reference, and calibrate it."""

import argparse
from pathlib import Path

from rio_ros.cli.options import add_settings, add_topic
from rio_ros.core.validation.settings import InputSettings
from rio_ros.learning.config import TrainingConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    paths = {"nargs": "+", "type": Path, "metavar": "INPUT"}
    for name, description in {
        "inputs": "Recordings, folders of .npz files, or a dataset with its own splits.",
        "--val": "Recordings to calibrate and judge on. Default: a dataset's own, or a fifth of the inputs.",
        "--unfamiliar": "Recordings of other kinds of motion, which the model should report as not its own.",
    }.items():
        parser.add_argument(name, default=[], help=description, **paths)  # type: ignore[arg-type]
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="The model file to write.")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="A shipped model or a model file to fine-tune.")
    parser.add_argument(
        "--reference", default="auto", help="The reference's topic, tf frame or TUM file. Default: the only one."
    )
    add_topic(parser)
    add_settings(parser, TrainingConfig)
    add_settings(parser, InputSettings)


def run(args: argparse.Namespace) -> None:
    from rio_ros.cli.train_job import run_training

    run_training(args)
