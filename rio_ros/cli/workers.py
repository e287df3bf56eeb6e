"""Working through many inputs on all cores."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from rio_ros.core.errors import RioError


def worker_count(inputs: Sequence[Path]) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, len(inputs))


@contextmanager
def map_inputs[T](job: Callable[[Path], T], inputs: Sequence[Path]) -> Iterator[Iterable[T]]:
    """Yield `job` of each input, in order, with a progress bar. With several workers, `job` must be picklable.

    Workers are killed when the block ends, so they may write only in the temporary folder or one of the caller's.
    """
    # The networks are too small to share out. torch reads this when a model first needs it, here or in a worker.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    def shown(results: Iterator[T]) -> Iterator[T]:
        yield from tqdm(results, total=len(inputs), unit="input", leave=False, disable=None)

    if worker_count(inputs) == 1:
        yield shown(map(job, inputs))
        return
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    with (
        tempfile.TemporaryDirectory(prefix="rio-") as scratch,
        ProcessPoolExecutor(worker_count(inputs), context, _start_worker, (scratch,)) as pool,
    ):
        try:
            futures = [pool.submit(job, path) for path in inputs]
            yield shown(future.result() for future in futures)
        except BrokenProcessPool as error:
            raise RioError("A worker process was killed, perhaps for lack of memory. Give fewer inputs.") from error
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()


def _start_worker(scratch: str) -> None:
    tempfile.tempdir = scratch
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which cleans up
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
