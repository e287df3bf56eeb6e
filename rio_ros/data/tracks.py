"""Writing the odometer's states as TUM and CSV files."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import IDENTITY
from rio_ros.data.atomic import staged

FIXED, SIGNIFICANT, WHOLE = "%.6f", "%.7g", "%d"  # microseconds and micrometres; variances of any size; counts
TUM_COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")
TUM_ROW = " ".join([FIXED] * 4 + ["%.9f"] * 4) + "\n"
COVARIANCE_ENTRIES = ((0, 0), (0, 1), (1, 1), (2, 2))
POSITION_COVARIANCE = ("var_x", "cov_xy", "var_y", "var_z")
VELOCITY_COVARIANCE = ("var_vx", "cov_vxy", "var_vy", "var_vz")
# Each CSV column's field in the state, its index there and its format.
CSV_COLUMNS: dict[str, tuple[str, tuple[int, ...], str]] = {
    "time": ("time", (), FIXED),
    **{axis: ("position", (i,), FIXED) for i, axis in enumerate("xyz")},
    **{f"v{axis}": ("velocity", (i,), FIXED) for i, axis in enumerate("xyz")},
    **{name: ("position_covariance", COVARIANCE_ENTRIES[i], SIGNIFICANT) for i, name in enumerate(POSITION_COVARIANCE)},
    **{name: ("velocity_covariance", COVARIANCE_ENTRIES[i], SIGNIFICANT) for i, name in enumerate(VELOCITY_COVARIANCE)},
    **{f"q{axis}": ("orientation", (i,), "%.9f") for i, axis in enumerate("xyzw")},
    "var_heading": ("orientation_variance", (2,), SIGNIFICANT),
    "ensemble_variance": ("ensemble_variance", (), SIGNIFICANT),
    **{name: (name, (), WHOLE) for name in ("at_rest", "unfamiliar", "track", "updates", "restores", "rollbacks")},
    "loss": ("loss", (), SIGNIFICANT),
    "weight_updates": ("weight_updates", (), WHOLE),
}
CSV_ROW = ",".join(form for _, _, form in CSV_COLUMNS.values()) + "\n"
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Track:
    """A track read back from a file or a bag, all in its odom frame."""

    time: Array  # (M,) s
    position: Array  # (M, 3) m
    orientation: Array  # (M, 4) xyzw
    velocity: Array | None = None  # (M, 3) m/s
    position_covariance: Array | None = None  # (M, 3, 3) m²
    velocity_covariance: Array | None = None  # (M, 3, 3) (m/s)²
    source: str = ""
    notes: tuple[str, ...] = ()


@dataclass
class Summary:
    states: int = 0
    tracks: int = 0
    duration_s: float = 0.0
    path_m: float = 0.0  # horizontal

    def add(self, states: Array, previous: Array) -> None:
        """Count states of one track, which follow the one state or none in `previous`."""
        self.states += len(states)
        if len(previous) and previous["track"][0] == states["track"][0]:
            states = np.concatenate([previous, states])
        else:
            self.tracks += 1
        self.duration_s += float(states["time"][-1] - states["time"][0])
        self.path_m += float(np.hypot(*np.diff(states["position"][:, :2], axis=0).T).sum())


def longest_track(numbers: Array | list[int], rows: list[int] | None = None) -> int:
    """Of a recording that starts over, the number of the track that counts: the first of those with the most rows.

    `numbers` has the track of each row, or of each piece of so many `rows`.
    """
    return int(np.bincount(numbers, rows).argmax())


def write_tum(path: Path, time: Array, position: Array, orientation: Array | None = None) -> None:
    """Any track as a TUM file."""
    if orientation is None:
        orientation = np.tile(IDENTITY, (len(time), 1))
    with staged(path) as draft:
        draft.write_bytes(_format(TUM_ROW, [time, position, orientation]))


def write_track(folder: Path, name: str, states: Array | Iterable[Array]) -> Summary:
    """Write `<name>.csv` and `<name>.tum` from one STATE array or a stream of them.

    The CSV holds every state. A TUM file cannot mark a restart, so it holds the longest track.
    """
    batches = filter(len, [states] if isinstance(states, np.ndarray) else states)
    first = next(batches, None)
    if first is None:
        raise RioError("The recording is too short to give any odometry. Record for a few seconds at least.")
    summary, previous = Summary(), first[:0]
    with staged(folder / f"{name}.csv") as csv_path, staged(folder / f"{name}.tum") as tum_path:
        numbers, rows = [], []  # of each piece
        with csv_path.open("wb") as csv:
            csv.write(",".join(CSV_COLUMNS).encode() + b"\n")
            for batch in chain([first], batches):
                cuts = np.union1d(np.flatnonzero(np.diff(batch["track"])) + 1, np.arange(0, len(batch), ROWS_AT_ONCE))
                for piece in np.split(batch, cuts[1:]):
                    summary.add(piece, previous)
                    previous = piece[-1:]
                    csv.write(_format(CSV_ROW, [piece[field].T[at[::-1]] for field, at, _ in CSV_COLUMNS.values()]))
                    numbers.append(summary.tracks)
                    rows.append(len(piece))
                    with tum_path.with_name(str(summary.tracks)).open("ab") as tum:
                        tum.write(_format(TUM_ROW, [piece["time"], piece["position"], piece["orientation"]]))
        tum_path.with_name(str(longest_track(numbers, rows))).rename(tum_path)
    return summary


def is_track_file(path: Path) -> bool:
    """Whether `write_track` wrote this CSV or TUM file, or the CSV beside this picture."""
    csv = path.with_suffix(".csv")
    if not (path.is_file() and csv.is_file()):
        return False
    with csv.open("rb") as rows, path.open("rb") as file:
        if not rows.readline(4096).startswith(",".join(list(CSV_COLUMNS)[:15]).encode()):
            return False
        first_pose = b",".join(file.readline(4096).split()[:4]) + b","
        return path.suffix != ".tum" or any(row.startswith(first_pose) for row in rows)


def _format(row: str, columns: list[Array]) -> bytes:
    # One format call for all rows is twice as fast as numpy.savetxt.
    cells = [values for column in columns for values in np.atleast_2d(column.T).tolist()]
    return (row * len(cells[0]) % tuple(chain.from_iterable(zip(*cells, strict=True)))).encode()
