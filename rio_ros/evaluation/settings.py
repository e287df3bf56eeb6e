"""What a user can set about scoring."""

from dataclasses import dataclass

from rio_ros.core.declarations import Declared, setting

ALIGNMENTS = {
    "rigid": "one yaw and one shift for the whole recording, with no scaling",
    "start": "the same first point, and a yaw from the first 20 m, with no scaling",
    "scaled": "one yaw, one shift and one scale for the whole recording",
    "none": "not at all",
}


@dataclass(frozen=True)
class ScoreSettings(Declared):
    alignment: str = setting(
        "auto",
        "How tracks are aligned for ATE and RTE. "
        + " ".join(f"{name}: {meaning}." for name, meaning in ALIGNMENTS.items())
        + " auto: rigid, or start under RoNIN's convention.",
        choices=("auto", *ALIGNMENTS),
    )
    convention: str = setting(
        "euclidean",
        "ronin: ATE and RTE average over both coordinates, as RoNIN's code does, which divides them by √2.",
        choices=("euclidean", "ronin"),
    )
    repair: str = setting(
        "auto",
        "Whether scores use the reference with its jumps, dropouts, clock and mounting dealt with. "
        "auto: yes, except that a dataset's own is scored as published.",
        choices=("auto", "always", "never"),
    )
    teach_until: float = setting(
        0.0,
        "Also run each model with the reference as its teacher for so many seconds, and score only the time after "
        "that, beside holding the last speed. 0: no teaching.",
        limits=(0, 1e9),
    )

    @property
    def chosen_alignment(self) -> str:
        if self.alignment != "auto":
            return self.alignment
        return "start" if self.convention == "ronin" else "rigid"

    @property
    def statement(self) -> str:
        convention = "follow RoNIN's convention (Euclidean / √2)" if self.convention == "ronin" else "Euclidean"
        outage = f" Only the time after {self.teach_until:g} s is scored." if self.teach_until else ""
        return f"ATE and RTE are planar and {convention}. Alignment: {ALIGNMENTS[self.chosen_alignment]}.{outage}"
