import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from rio_ros.core.states import STATE
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import Alignment
from rio_ros.evaluation.comparison import compare
from rio_ros.evaluation.outage import since_failure
from rio_ros.evaluation.plots import comparison_picture, save_track_plot

TIME = np.arange(401) / 20
NORTHWARD = Reference(TIME, np.outer(TIME, [0, 1, 0]))


@pytest.fixture
def states():
    """Along x, and unsure along x."""
    states = np.zeros(len(TIME), STATE)
    states["time"], states["position"][:, 0], states["position_covariance"] = TIME, TIME, np.diag([4, 0.25, 1])
    states["updates"], states["restores"] = (TIME >= 5) * 1 + (TIME >= 12), TIME >= 15
    return states


@pytest.fixture
def saved(monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, *a, **k: (figures.append(figure), save(figure, *a, **k)))
    return figures


def test_ellipses_turn_with_the_track_and_any_title_is_drawn(tmp_path, states, saved):
    save_track_plot(tmp_path / "walk.png", states, NORTHWARD, r"$\nonsense{$")
    assert imread(tmp_path / "walk.png").std() > 0
    ellipses = saved[0].axes[0].collections[0]
    assert np.asarray(ellipses.get_offsets())[-1] == pytest.approx([0, 19.9])
    if hasattr(ellipses, "get_angles"):  # since matplotlib 3.9
        assert ellipses.get_angles() == pytest.approx(90)
        assert ellipses.get_widths() == pytest.approx(2 * 2 * 5.991**0.5)


def test_adaptation_is_marked_when_it_happened(states, saved):
    comparison_picture({"ours": (compare(states, NORTHWARD), Alignment())})
    marks = {line.get_marker(): list(line.get_xdata()) for line in saved[0].axes[-1].lines}
    assert marks == {"|": [5, 12], "o": [15], "x": []}


def test_an_outage_is_drawn_from_the_failure_with_ellipses_that_start_there(states, saved):
    states["position_covariance"] *= 1 + TIME[:, None, None]
    pair = since_failure(compare(states, NORTHWARD, (10, 20)), NORTHWARD, 10)
    comparison_picture({"ours": (pair, Alignment())}, 10)
    error, speed, heading, *_, events = saved[0].axes[2:]
    assert error.lines[1].get_ydata()[[0, -1]] == pytest.approx(np.sqrt(5.991 * 4 * np.array([0.05, 9.95])))
    assert [line.get_ydata() for line in speed.lines] == [pytest.approx(1)] * 2
    assert [line.get_ydata() for line in heading.lines] == [pytest.approx(90)] * 2
    assert list(events.lines[0].get_xdata()) == [2]
