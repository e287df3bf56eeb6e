"""What the stages have to tell the user, each thing once."""

from collections import Counter
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Notice:
    kind: str  # a short label such as "accel_unit" or "gap"
    message: str  # what was found, what was done and, for a warning, what to do
    warning: bool = False


@dataclass
class Report:
    """The latest notice of each kind, in order of first occurrence, and how often each kind has occurred."""

    notices: dict[str, Notice] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    sensor_faults: dict[str, str] = field(default_factory=dict)  # kind to message, only while the fault lasts

    def say(self, kind: str, message: str, *, warning: bool = False, count: int = 1) -> None:
        self.counts[kind] += count
        self.notices[kind] = Notice(kind, message, warning)

    def retract(self, kind: str) -> None:
        """Later samples have shown that the notice was wrong."""
        self.notices.pop(kind, None)
        self.counts.pop(kind, None)

    def counted(self) -> list[Notice]:
        """The notices, each saying how often it has occurred if that is more than once."""
        return [
            replace(notice, message=f"{notice.message} ({count:,} in all)")
            if (count := self.counts[kind]) > 1
            else notice
            for kind, notice in self.notices.items()
        ]

    def remarks(self) -> list[str]:
        return [("Warning: " if notice.warning else "") + notice.message for notice in self.counted()]
