"""Error at the mall walks' other waypoints when every third is a fix, beside one fix and the true first heading."""

import time

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.corpus import corpus_parser, recordings
from rio_ros import Odometer
from rio_ros.core.arrays import CHI2_95, Array
from rio_ros.core.fixes import Localizer
from rio_ros.core.odometer import replay
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference

WAYPOINT_COVARIANCE = 0.5**2 * np.eye(3)  # m²
YAW_VARIANCE = np.radians(10) ** 2


def rows_at(states: Array, waypoints: Reference) -> Array:
    return states["time"].searchsorted(waypoints.time).clip(max=len(states) - 1)


def first_yaw(states: Array, waypoints: Reference) -> float:
    """The device's yaw in the map that points the first leg exactly at the second waypoint."""
    first, second = states[rows_at(states, waypoints)[:2]]
    turn = planar(waypoints.position[1] - waypoints.position[0]) / planar(second["position"] - first["position"])
    return float(np.angle(turn * planar(Rotation.from_quat(first["orientation"]).apply([1, 0, 0]))))


def errors(states: Array, waypoints: Reference, fixes: slice, yaw: float | None, report: Report) -> Array:
    """(N, 2) for the waypoints that are never fixes: the error in m, and whether it is in the 95 % ellipse."""
    localizer = Localizer(report)
    for index in range(len(waypoints.time))[fixes]:
        place = waypoints.position[index]
        localizer.fix(waypoints.time[index], place, WAYPOINT_COVARIANCE, None if index else yaw, YAW_VARIANCE)
    placed, others = localizer.push(states), np.arange(len(waypoints.time)) % 3 > 0
    placed = placed[rows_at(placed, waypoints)][others]
    error = (placed["position"] - waypoints.position[others])[:, :2]
    weight = np.linalg.inv((placed["position_covariance"] + WAYPOINT_COVARIANCE)[:, :2, :2])
    return np.stack([np.linalg.norm(error, axis=1), np.einsum("ni,nij,nj->n", error, weight, error) < CHI2_95], axis=1)


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    walks = []
    for recording in recordings(args.corpus / "pedestrian" / args.split, "mall-*"):
        if recording.reference and len(recording.reference.time) > 1:
            walks.append((replay(Odometer(), recording.samples), recording.reference))
    print(f"{len(walks)} walks{'mean m':>36} {'RMS m':>7} {'in 95 %':>8} {'rejected':>9} {'CPU s':>6}")
    for name, fixes, with_yaw in (
        ("one fix, true first heading", slice(1), True),
        ("every third, true first heading", slice(None, None, 3), True),
        ("every third, no heading", slice(None, None, 3), False),
    ):
        report, started = Report(), time.process_time()
        results = [errors(*walk, fixes, first_yaw(*walk) if with_yaw else None, report) for walk in walks]
        error, inside = np.concatenate(results).T
        figures = f"{error.mean():10.2f} {np.sqrt(np.mean(error**2)):7.2f} {100 * inside.mean():8.0f}"
        print(f"{name:<34}{figures} {report.counts['fix_rejected']:9} {time.process_time() - started:6.2f}")


if __name__ == "__main__":
    main()
