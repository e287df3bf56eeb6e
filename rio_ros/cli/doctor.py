"""Say whether an IMU is usable and what to set, from a recording or a live topic."""

import argparse
import json
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rio_ros.cli.options import add_model, add_reading, add_settings, reading_from, settings_from
from rio_ros.core.errors import RioError
from rio_ros.core.settings import DEFAULT_MODEL, Settings

if TYPE_CHECKING:
    from rio_ros.core.samples import Samples

SECONDS = (2, 600)
GAINS = {"wheels": "the speed", "barometer": "the height", "magnetometer": "the heading", "gnss": "the place"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="Any recording, or a live topic such as /imu/data.")
    parser.add_argument(
        "--seconds", type=float, default=15, help="How long to listen to a live topic. Default: %(default)s."
    )
    add_model(parser)
    add_reading(parser)
    add_settings(parser, Settings)


def run(args: argparse.Namespace) -> int:
    from rio_ros.data.readers import stream_recording
    from rio_ros.evaluation.health import examine

    settings = settings_from(args, Settings)
    if _is_topic(args.input):
        samples, offered = _listen(args.input, args.seconds)
        health, notes = examine(samples.chunks(), args.model, settings), []
    else:
        stream = stream_recording(args.input, **reading_from(args))
        health, notes = examine(stream, args.model, settings), stream.notes
        offered = stream.offered()
    for note in notes:
        print(f"  {'file':<11}{note}")
    for finding in health.findings:
        print(f"{'!' if finding.warning else ' '} {finding.label:<11}{finding.text}")
    for sensor, sources in offered.items():
        chosen = shlex.quote(sources[0]) if len(sources) > 1 or _is_topic(args.input) else "auto"
        print(f"  {'also':<11}{', '.join(sources)} can give {GAINS[sensor]}: add --{sensor} {chosen}.")
    print(f"\nVerdict: {health.verdict}")
    _print_parameters(
        health.parameters | ({} if args.model == DEFAULT_MODEL else {"model": args.model}), health.refusal
    )
    return 1 if health.refusal else 0


def _is_topic(name: str) -> bool:
    """A name that is no file, has no suffix and does not lead into a folder that exists."""
    path = Path(name)
    in_folder = len(path.parent.parts) > path.is_absolute() and path.parent.is_dir()
    return bool(re.fullmatch(r"/?\w+(/\w+)*", name)) and not path.exists() and not in_folder


def _listen(topic: str, seconds: float) -> "tuple[Samples, dict[str, list[str]]]":
    if not SECONDS[0] <= seconds <= SECONDS[1]:
        raise RioError(f"--seconds cannot be {seconds:g}. Choose from {SECONDS[0]} to {SECONDS[1]}.")
    try:
        from rio_ros.ros.listen import listen
    except ImportError as error:
        raise RioError(
            f"There is no file {topic}, and listening to it as a topic needs ROS 2 ({error}). "
            "Check the path, or source ROS 2 first (source /opt/ros/$ROS_DISTRO/setup.bash)."
        ) from error
    print(
        f"There is no file {topic}, so listening to that topic for {seconds:g} s. "
        "Leave the sensor still for 3 s, then move it as in use.",
        file=sys.stderr,
    )
    return listen(topic, seconds)


def _print_parameters(parameters: dict[str, object], refusal: str) -> None:
    if not parameters:
        print("Parameters: none, unless the verdict names one." if refusal else "Parameters: the defaults are right.")
        return
    options, overrides = [], []
    for name, value in parameters.items():
        options += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        # ROS reads values as YAML, in which a bare `off` is a boolean.
        overrides += ["-p", f"{name}:={json.dumps(value)}"]
    print(f"Parameters for rio run: {shlex.join(options)}")
    print(f"Parameters for the node: --ros-args {shlex.join(overrides)}")
