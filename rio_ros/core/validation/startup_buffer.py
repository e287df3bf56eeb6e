"""The start-up buffer, on which the checks base their decisions."""

import numpy as np

from rio_ros.core.samples import Samples

STARTUP_S = 1.1  # a little over the second that a new segment promises, as spikes may yet be dropped from it
MAX_ROWS = 2600  # ends the wait when stamps stand still


class StartupBuffer:
    """Collects samples up to the first that is `STARTUP_S` after the start, however they are chunked."""

    def __init__(self) -> None:
        self._parts: list[Samples] = []
        self.rows = 0

    def fill(self, samples: Samples) -> tuple[Samples | None, Samples]:
        """The full buffer, or None if it needs more, and the samples left over."""
        if not len(samples):
            return None, samples
        start, room = (self._parts[0] if self._parts else samples).time[0], MAX_ROWS - self.rows
        late = np.flatnonzero(samples.time[:room] >= start + STARTUP_S)
        end = int(late[0]) + 1 if len(late) else room
        self._parts.append(samples[:end])
        self.rows += min(end, len(samples))
        return self.drain() if end <= len(samples) else None, samples[end:]

    def drain(self) -> Samples | None:
        """Whatever it holds, which leaves it empty."""
        parts, self._parts, self.rows = self._parts, [], 0
        return Samples.join(parts) if parts else None
