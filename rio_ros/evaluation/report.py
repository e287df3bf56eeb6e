"""Writing an evaluation as JSON and as one self-contained page."""

from base64 import b64encode
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from rio_ros import __version__
from rio_ros.data.readers import input_names
from rio_ros.data.results import Results, read_record, was_input
from rio_ros.evaluation.evaluator import Evaluator, Result
from rio_ros.evaluation.outage import HELD_SPEED
from rio_ros.evaluation.plots import REFERENCE_COLOUR, colour
from rio_ros.evaluation.summary import COLUMNS, Scores, cells, mean_rows, means

PAGE, NUMBERS = "report.html", "metrics.json"


def scores_by_name(results: list[Result]) -> dict[str, Scores]:
    return {result.name: result.scores for result in results if result.scores}


def plan_results(evaluator: Evaluator, inputs: list[Path], out: Path, overwrite: bool) -> Results:
    names = input_names(inputs)
    targets = [out / PAGE, *(out / file for name in names for file in evaluator.outputs(name))]
    read = [Path(evaluator.reference), *(track.file_for(name) for track in evaluator.given_tracks for name in names)]
    by_name = dict(zip(names, inputs, strict=True))
    scored = [result for result in read_record(out / NUMBERS).get("recordings", []) if result["scores"]]

    def is_own(path: Path) -> bool:
        """0.2.0 recorded only the inputs' paths."""
        same = {
            old["name"] for old in scored if old["name"] in by_name and was_input(old["path"], by_name[old["name"]])
        }
        return 0 < len(same) == len(scored) if path.parent == out else path.stem in same

    return Results(out / NUMBERS, targets, inputs, overwrite=overwrite, is_own=is_own, protected=read)


def write_report(evaluator: Evaluator, results: list[Result], planned: Results, drafts: Path) -> None:
    """Commit the page and the numbers, together with the tracks in `drafts`."""
    (drafts / PAGE).write_text(_page(evaluator, results), encoding="utf-8", errors="replace")
    refused = [Path(result.path) for result in results if result.refusal]
    planned.commit(planned.drafts_in(drafts), _numbers(evaluator, results), refused)


def opening_sentences(results: list[Result]) -> list[str]:
    """For each method: how it did on the one recording, or on average and on its worst."""
    scored = [result for result in results if result.scores]
    if len(scored) == 1:
        return list(scored[0].findings.values())
    overall, sentences = means(scores_by_name(scored))[1], []
    for label in scored[0].findings:
        end, path = overall[label]["end_m"], overall[label]["path_m"]
        worst = max(scored, key=lambda result: result.scores[label]["end_m"])
        held = (
            f" Holding the last speed ends {overall[HELD_SPEED]['end_m']:.1f} m off." if HELD_SPEED in overall else ""
        )
        sentences.append(
            f"Over {len(scored)} recordings, {label} ended on average {end:.1f} m from the reference after "
            f"{path:.0f} m.{held} The worst was {worst.name}, where {worst.findings[label]}"
        )
    return sentences


def common_notes(results: list[Result]) -> dict[str, list[str]]:
    """The notes that several recordings have, each with their names."""
    names: dict[str, list[str]] = {}
    for result in results:
        for note in result.notes:
            names.setdefault(note, []).append(result.name)
    return {note: having for note, having in names.items() if len(having) > 1}


def _numbers(evaluator: Evaluator, results: list[Result]) -> dict[str, object]:
    sources, overall = means(scores_by_name(results))
    settings = asdict(evaluator.settings) | asdict(evaluator.scoring) | asdict(evaluator.sensors)
    del settings["adaptation"]  # each method has its own
    return {
        "method": evaluator.scoring.statement,
        "settings": settings | {"alignment": evaluator.scoring.chosen_alignment} | evaluator.reading,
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
        opening=opening_sentences(results),
        colours={label: colour(index) for result in results for index, label in enumerate(result.scores)},
        reference_colour=REFERENCE_COLOUR,
        means=mean_rows(scores_by_name(results)),
        results=results,
        common_notes=common_notes(results),
    )
