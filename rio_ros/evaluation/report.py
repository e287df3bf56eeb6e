"""Writing an evaluation as JSON and as one self-contained page."""

import json
from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from rio_ros import __version__
from rio_ros.data.atomic import staged
from rio_ros.evaluation.evaluator import Evaluator, Result
from rio_ros.evaluation.plots import REFERENCE_COLOUR, colour
from rio_ros.evaluation.summary import COLUMNS, Scores, cells, mean_rows, means

PAGE, NUMBERS = "report.html", "metrics.json"


def scores_by_name(results: list[Result]) -> dict[str, Scores]:
    return {result.name: result.scores for result in results if result.scores}


def write_report(evaluator: Evaluator, results: list[Result]) -> None:
    with staged(evaluator.out / NUMBERS) as numbers, staged(evaluator.out / PAGE) as page:
        numbers.write_text(json.dumps(_numbers(evaluator, results), indent=2, default=str) + "\n")
        page.write_text(_page(evaluator, results), encoding="utf-8", errors="replace")


def _numbers(evaluator: Evaluator, results: list[Result]) -> dict[str, object]:
    sources, overall = means(scores_by_name(results))
    settings = asdict(evaluator.settings) | asdict(evaluator.scoring)
    del settings["adaptation"]  # each contender has its own
    return {
        "rio": __version__,
        "method": evaluator.scoring.statement,
        "settings": settings | {"alignment": evaluator.scoring.chosen_alignment, "topic": evaluator.topic},
        "contenders": [
            {key: value for key, value in vars(method).items() if key != "teach"} for method in evaluator.methods
        ],
        "mean": overall,
        "sources": sources,
        "recordings": [{key: value for key, value in vars(result).items() if key != "picture"} for result in results],
    }


def _page(evaluator: Evaluator, results: list[Result]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cells": cells, "base64": lambda data: b64encode(data).decode()}
    return environment.from_string(Path(__file__).with_name(PAGE).read_text(encoding="utf-8")).render(
        version=__version__,
        method=evaluator.scoring.statement,
        columns=COLUMNS.values(),
        colours={method.label: colour(index) for index, method in enumerate(evaluator.methods)},
        reference_colour=REFERENCE_COLOUR,
        means=mean_rows(scores_by_name(results)),
        results=results,
    )
