"""Turn recordings into tracks: DIR/<name>.tum and DIR/<name>.csv for each input."""

import argparse
import sys
from pathlib import Path

from rio_ros.cli.options import add_model, add_settings, add_topic, settings_from
from rio_ros.cli.run_aids import Aids
from rio_ros.core.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, a table, a phone export, a dataset or an .npz."
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the tracks.")
    add_model(parser)
    add_topic(parser)
    add_settings(parser, Settings)
    add_settings(parser, Aids)
    parser.add_argument(
        "--save-adapted", type=Path, metavar="MODEL", help="Save the model as the one input has adapted or taught it."
    )


def run(args: argparse.Namespace) -> int:
    from functools import partial

    from tqdm import tqdm

    from rio_ros.cli.run_job import Job, check_outputs
    from rio_ros.cli.workers import map_inputs, worker_count

    settings, aids = settings_from(args, Settings), settings_from(args, Aids)
    job = Job(args.out, args.model, args.topic, settings, args.save_adapted, aids)
    check_outputs(job, args.inputs)
    refused = 0
    for outcome in map_inputs(partial(job.run, progress=worker_count(args.inputs) == 1), args.inputs):
        for remark in outcome.remarks:
            tqdm.write(remark, file=sys.stderr)
        tqdm.write(outcome.line, file=sys.stderr if outcome.refused else sys.stdout)
        refused += outcome.refused
    if refused and len(args.inputs) > 1:
        print(f"rio: {refused} of {len(args.inputs)} inputs gave no track.", file=sys.stderr)
    return 1 if refused else 0
