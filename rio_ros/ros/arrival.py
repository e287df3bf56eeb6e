"""When messages arrived, for middlewares that do not say. No ROS is needed here."""


class ArrivalClock:
    """Carries a publisher's send times onto our clock, from which its own may differ by any amount.

    A message arrived after the queue was last seen empty and before it was taken. The offset between the clocks
    changes only as far as that demands, so a backlog keeps its true spacing and age. Times are in ns.
    """

    def __init__(self, now: int) -> None:
        self._earliest, self._offset = now, 0

    def saw_empty(self, now: int) -> None:
        self._earliest = max(self._earliest, now)

    def arrival(self, sent: int, taken: int) -> int:
        self._earliest = min(max(sent + self._offset, self._earliest), taken)
        self._offset = self._earliest - sent
        return self._earliest
