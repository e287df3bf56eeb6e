"""Turn recordings into tracks: DIR/<name>.tum, .csv and .png for each input."""

import argparse
import sys
from pathlib import Path

from rio_ros.cli.options import add_model, add_overwrite, add_reading, add_settings, reading_from, settings_from
from rio_ros.cli.run_aids import Aids
from rio_ros.core.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, a table, a phone export, a dataset or an .npz."
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="The folder for the tracks.")
    add_overwrite(parser)
    parser.add_argument(
        "--plot",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="Save a picture of each track. Default: yes.",
    )
    add_model(parser)
    add_reading(parser)
    add_settings(parser, Settings)
    add_settings(parser, Aids)
    parser.add_argument(
        "--save-adapted", type=Path, metavar="MODEL", help="Save the model as the one input has adapted or taught it."
    )


def run(args: argparse.Namespace) -> int:
    from contextlib import ExitStack
    from functools import partial

    from tqdm import tqdm

    from rio_ros.cli.run_job import Job
    from rio_ros.cli.run_results import plan_results
    from rio_ros.cli.workers import map_inputs, worker_count
    from rio_ros.data.atomic import draft_folder
    from rio_ros.data.readers import input_name

    settings, aids, model = settings_from(args, Settings), settings_from(args, Aids), args.save_adapted
    job = Job(args.out, args.model, reading_from(args), settings, aids, args.plot, model)
    refused = 0
    with ExitStack() as stack:
        drafts = stack.enter_context(draft_folder(args.out / input_name(args.inputs[0])))
        planned = plan_results(job, args.inputs, drafts, args.overwrite)
        model_draft = stack.enter_context(draft_folder(model)) / model.name if model else None
        work = partial(job.run, drafts=drafts, model_draft=model_draft, progress=worker_count(args.inputs) == 1)
        outcomes = stack.enter_context(map_inputs(work, args.inputs))
        for path, results, outcome in zip(args.inputs, planned, outcomes, strict=True):
            if not outcome.refused:
                written = results.drafts_in(drafts) | ({model: model_draft} if model_draft else {})
                results.commit(written, {"input": path, **job.details, "remarks": outcome.remarks})
            for remark in outcome.remarks:
                tqdm.write(f"{input_name(path)}: {remark}", file=sys.stderr)
            tqdm.write(outcome.line, file=sys.stderr if outcome.refused else sys.stdout)
            refused += outcome.refused
    if refused and len(args.inputs) > 1:
        print(f"rio: {refused} of {len(args.inputs)} inputs gave no track.", file=sys.stderr)
    return 1 if refused else 0
