"""Cuts a stream into blocks of a fixed count, so that what is watched does not depend on the chunking."""

from rio_ros.core.samples import Samples

BINS = 10  # per block


class Blocks:
    """Blocks of about one second."""

    def __init__(self, rate: float) -> None:
        self.size = BINS * max(2, round(rate / BINS))
        self.waiting = 0  # samples of the block that is not yet complete
        self._parts: list[Samples] = []

    def push(self, samples: Samples) -> Samples | None:
        """The blocks that these samples complete, one after the other."""
        self._parts.append(samples)
        self.waiting += len(samples)
        if self.waiting < self.size:
            return None
        joined = Samples.join(self._parts)
        self.waiting %= self.size
        whole = len(joined) - self.waiting
        self._parts = [joined[whole:]] if self.waiting else []
        return joined[:whole]
