"""What the stages have to tell the user, each thing once."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    kind: str  # a short label such as "accel_unit" or "gap"
    message: str  # what was found, what was done and, for a warning, what to do
    warning: bool = False


@dataclass
class Report:
    """The first notice of each kind, in order, and how often each kind has occurred."""

    notices: dict[str, Notice] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def say(self, kind: str, message: str, *, warning: bool = False, count: int = 1) -> None:
        self.counts[kind] += count
        if kind not in self.notices:
            self.notices[kind] = Notice(kind, message, warning)

    def remark(self, kind: str) -> str:
        """One notice as a line for the user."""
        notice, count = self.notices[kind], self.counts[kind]
        return ("Warning: " if notice.warning else "") + notice.message + (f" ({count:,} in all)" if count > 1 else "")

    def remarks(self) -> list[str]:
        return [self.remark(kind) for kind in self.notices]
