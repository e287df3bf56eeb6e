import numpy as np
import pytest

from rio_ros import RioError
from rio_ros.core.states import STATE
from rio_ros.data.readers import read_track
from rio_ros.data.tracks import write_track


def make_states(count, track=0):
    states = np.zeros(count, STATE)
    states["time"], states["track"] = 1_700_000_000.000123 + np.arange(count) / 20, track
    states["position"], states["velocity"] = np.outer(np.arange(count), [0.03, 0.04, 1]), [0.6, 0.8, 20]
    states["orientation"] = [0, 0, 0.6, 0.8]
    states["position_covariance"] = [[4e5, 2, 0], [2, 3, 0], [0, 0, 1]]
    states["velocity_covariance"] = np.array([[4, -2, 0], [-2, 3, 0], [0, 0, 1.234567]]) * 1e-12
    return states


def test_the_csv_keeps_microseconds_and_small_variances(tmp_path):
    states = make_states(5000)
    summary = write_track(tmp_path, "walk.1", [states[:7], states[:0], states[7:]])
    assert (summary.states, summary.tracks, summary.path_m) == (5000, 1, pytest.approx(4999 * 0.05))
    track = read_track(tmp_path / "walk.1.csv")
    np.testing.assert_allclose(track.time, states["time"], rtol=0, atol=1e-6)
    for field in ("position", "orientation", "velocity", "position_covariance", "velocity_covariance"):
        np.testing.assert_allclose(getattr(track, field), states[field], rtol=1e-6)


def test_after_restarts_the_tum_file_holds_the_longest_track(tmp_path):
    states = np.concatenate([make_states(5, 0), make_states(30, 1), make_states(20, 2)])
    assert write_track(tmp_path, "loop", [states[:20], states[20:]]).tracks == 3
    rows = np.array([line.split(" ") for line in (tmp_path / "loop.tum").read_text().splitlines()], float)
    assert rows.shape == (30, 8)
    assert np.all(np.diff(rows[:, 0]) > 0)
    assert np.genfromtxt(tmp_path / "loop.csv", delimiter=",", names=True)["track"].tolist() == states["track"].tolist()
    assert len(read_track(tmp_path / "loop.csv").time) == 30


def test_a_failure_half_way_leaves_the_earlier_result(tmp_path):
    def failing():
        yield make_states(9)
        raise RioError("refused")

    write_track(tmp_path, "walk", make_states(3))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(RioError):
        write_track(tmp_path, "walk", failing())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
