"""CPU time, which other processes disturb less than they do the clock."""

import time
from collections.abc import Callable


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
