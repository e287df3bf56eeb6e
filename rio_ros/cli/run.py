"""Turn recordings into tracks: DIR/<name>.tum and DIR/<name>.csv for each input."""

import argparse
import os
import sys
from pathlib import Path

from rio_ros.cli.options import add_model, add_settings, add_topic, settings_from
from rio_ros.core.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, a table, a phone export, a dataset or an .npz."
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the tracks.")
    add_model(parser)
    add_topic(parser)
    add_settings(parser, Settings)
    parser.add_argument(
        "--save-adapted", type=Path, metavar="MODEL", help="Save the model as it has adapted to the one input."
    )


def run(args: argparse.Namespace) -> int:
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    from tqdm import tqdm

    from rio_ros.cli.run_job import Job, Outcome, check_outputs
    from rio_ros.core.errors import RioError

    def show(outcome: Outcome) -> bool:
        for remark in outcome.remarks:
            tqdm.write(remark, file=sys.stderr)
        tqdm.write(outcome.line, file=sys.stderr if outcome.refused else sys.stdout)
        return outcome.refused

    job = Job(args.out, args.model, args.topic, settings_from(args, Settings), args.save_adapted)
    check_outputs(job, args.inputs)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = min(cores, len(args.inputs))
    if workers == 1:
        refused = sum(show(job.run(path, progress=True)) for path in args.inputs)
    else:
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            outcomes = pool.map(job.run, args.inputs)
            try:
                refused = sum(map(show, tqdm(outcomes, total=len(args.inputs), unit="input", disable=None)))
            except BrokenProcessPool as error:
                raise RioError("A worker process died, perhaps for lack of memory. Give fewer inputs.") from error
    if refused and len(args.inputs) > 1:
        print(f"rio: {refused} of {len(args.inputs)} inputs gave no track.", file=sys.stderr)
    return 1 if refused else 0
