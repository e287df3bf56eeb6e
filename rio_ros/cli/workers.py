"""Working through many inputs on all cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

from tqdm import tqdm

from rio_ros.core.errors import RioError


def worker_count(inputs: Sequence[Path]) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, len(inputs))


def map_inputs[T](job: Callable[[Path], T], inputs: Sequence[Path]) -> Iterator[T]:
    """`job` of each input, in order, with a progress bar. With several workers, `job` must be picklable."""

    def shown(results: Iterator[T]) -> Iterator[T]:
        yield from tqdm(results, total=len(inputs), unit="input", leave=False, disable=None)

    if worker_count(inputs) == 1:
        yield from shown(map(job, inputs))
        return
    with ProcessPoolExecutor(worker_count(inputs), get_context("spawn")) as pool:
        try:
            yield from shown(pool.map(job, inputs))
        except BrokenProcessPool as error:
            raise RioError("A worker process died, perhaps for lack of memory. Give fewer inputs.") from error
