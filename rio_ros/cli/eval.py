"""Score models and tracks against a reference: a table, DIR/metrics.json, DIR/report.html and TUM files."""

import argparse
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from rio_ros.cli.options import add_overwrite, add_reading, add_settings, reading_from, settings_from
from rio_ros.core.settings import DEFAULT_MODEL, Settings
from rio_ros.data.read_options import SensorOptions
from rio_ros.data.splits import SPLITS, expand_inputs
from rio_ros.evaluation.settings import ScoreSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    adaptation = next(declared for declared in fields(Settings) if declared.name == "adaptation")
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="A recording, a dataset's root or a folder of .npz.")
    add("--out", required=True, type=Path, metavar="DIR", help="The folder for the results.")
    add(
        "--reference",
        default="auto",
        metavar="SOURCE",
        help="A topic, a tf child frame or a TUM file. Default: the only one that the input holds.",
    )
    add(
        "--model",
        action="append",
        help=f"A shipped model's name or a model file. Repeat it to compare. Default: {DEFAULT_MODEL}, "
        "or none if only tracks are given.",
    )
    add(
        "--adaptation",
        action="append",
        choices=adaptation.metadata["choices"],
        help=f"{adaptation.metadata['description']} Repeat it to compare. Default: {adaptation.default}.",
    )
    add(
        "--track",
        action="append",
        default=[],
        type=Path,
        help="A finished track: a TUM file, a CSV from rio run, a bag with Odometry, "
        "or a folder of files named after the inputs. Repeat it to compare.",
    )
    add("--track-topic", metavar="TOPIC", help="The Odometry topic in a --track bag. Default: rio/odom.")
    add("--split", default="test", choices=SPLITS, help="The part of a dataset to score. Default: %(default)s.")
    add_overwrite(parser)
    add_reading(parser)
    add_settings(parser, SensorOptions)
    add_settings(parser, ScoreSettings)
    add_settings(parser, Settings, skip=["adaptation"])


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from rio_ros.cli.workers import map_inputs
    from rio_ros.data.atomic import draft_folder
    from rio_ros.evaluation.evaluator import Evaluator
    from rio_ros.evaluation.methods import methods_to_compare
    from rio_ros.evaluation.report import PAGE, opening_sentences, plan_results, scores_by_name, write_report
    from rio_ros.evaluation.summary import mean_rows, text_table

    inputs = expand_inputs(args.inputs, args.split)
    settings = settings_from(args, Settings, adaptation=Settings.adaptation)
    models = args.model or ([DEFAULT_MODEL] if args.adaptation or not args.track else [])
    scoring, sensors, teacher = settings_from(args, ScoreSettings), settings_from(args, SensorOptions), None
    if scoring.teach_until:
        teacher = partial(_teach, until_s=scoring.teach_until)
    methods = methods_to_compare(
        models, args.adaptation or [settings.adaptation], args.track, args.track_topic, sensors, teacher
    )
    evaluator = Evaluator(methods, reading_from(args), args.reference, settings, scoring, sensors)
    evaluator.check(inputs)
    planned = plan_results(evaluator, inputs, args.out, args.overwrite)

    results = []
    with draft_folder(planned.record) as drafts, map_inputs(partial(evaluator, drafts=drafts), inputs) as finished:
        for result in finished:
            results.append(result)
            for note in result.notes:
                tqdm.write(f"{result.name}: {note}", file=sys.stderr)
            if result.refusal:
                tqdm.write(f"rio: {result.refusal}", file=sys.stderr)
        if scores := scores_by_name(results):
            write_report(evaluator, results, planned, drafts)
            print(text_table([*scores.items(), *mean_rows(scores)]))
            print("", *opening_sentences(results), scoring.statement, f"Report: {args.out / PAGE}", sep="\n")
    if len(scores) < len(inputs) and len(inputs) > 1:
        print(f"rio: {len(inputs) - len(scores)} of {len(inputs)} inputs were not scored.", file=sys.stderr)
    return 0 if len(scores) == len(inputs) else 1


def _teach(odometer: Any, recording: Any, until_s: float) -> Any:
    from rio_ros.learning.teaching.offline import teach  # imports torch, so only where a model runs

    return teach(odometer, recording, until_s=until_s)
