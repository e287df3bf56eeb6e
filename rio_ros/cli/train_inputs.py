"""The recordings that `rio train` was given, each with its reference, read one at a time into examples."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from rio_ros.cli.options import reading_from, settings_from
from rio_ros.core.errors import RioError
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.readers import input_name, read_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.splits import expand_inputs, splits_of
from rio_ros.learning.examples import Example, examples_from, source_of
from rio_ros.learning.holdout import check_labels, hold_out


class TrainingInputs:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        validation = expand_inputs(args.val or [path for path in args.inputs if "val" in splits_of(path)], "val")
        kept_back = {path.resolve() for path in validation}
        named, self._unfamiliar = expand_inputs(args.inputs, "train"), expand_inputs(args.unfamiliar, "train")
        self.paths = list({path.resolve(): path for path in (*named, *validation, *self._unfamiliar)}.values())
        self._references = dict(zip(map(Path.resolve, self.paths), paired(self.paths, args.reference), strict=True))
        if unknown := set(args.without) - set(map(_source, named)):
            raise RioError(f"--without {min(unknown)} matches no input. A source is a name's part before the first -.")
        self._training = [p for p in named if p.resolve() not in kept_back and _source(p) not in args.without]
        self._validation = [path for path in validation if _source(path) not in args.without]

    def read(self, *, quiet: bool) -> tuple[list[Example], list[Example]]:
        """The training examples, unfamiliar ones included, and the validation examples."""
        training, validation = self._read(self._training, quiet), self._read(self._validation, quiet)
        if self._validation:
            check_labels(training, "training")
            check_labels(validation, "validation")
        else:
            training, validation = hold_out(training)
        return training + [replace(each, familiar=False) for each in self._read(self._unfamiliar, quiet)], validation

    def _read(self, paths: list[Path], quiet: bool) -> list[Example]:
        args = self._args
        examples: list[Example] = []
        for path in tqdm(paths, desc="reading", leave=False, disable=quiet or None):
            try:
                recording = read_recording(path, reference=self._references[path.resolve()], **reading_from(args))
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


def paired(inputs: list[Path], references: list[str]) -> list[str]:
    """Each input's reference: the one with its name if all inputs have one, and otherwise the one in its place."""
    if len(references) < 2:
        return (references or ["auto"]) * len(inputs)
    if len(references) != len(inputs):
        raise RioError(
            f"There are {len(references)} references for {len(inputs)} recordings. "
            "Give one for all, or one for each, in the same order. `auto` means the recording's own."
        )
    by_name = {Path(reference).stem: reference for reference in references}
    names = [input_name(path) for path in inputs]
    return [by_name[name] for name in names] if sorted(names) == sorted(by_name) else references


def _source(path: Path) -> str:
    return source_of(input_name(path))
