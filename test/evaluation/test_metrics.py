import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rio_ros import RioError
from rio_ros.core.states import STATE
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import align_whole
from rio_ros.evaluation.comparison import compare
from rio_ros.evaluation.metrics import figures_of, score
from rio_ros.evaluation.summary import means

TIME = np.arange(2401) / 20
CURVE = TIME + 5j * np.sin(TIME / 7)


def xyz(points, height=0.0):
    return np.c_[points.real, points.imag, height + 0 * points.real]


def states_of(points, height=0.0, variance=1.0):
    states = np.zeros(len(TIME), STATE)
    states["time"], states["position"], states["velocity"] = TIME, xyz(points, height), xyz(np.gradient(points, TIME))
    states["position_covariance"] = states["velocity_covariance"] = variance * np.eye(3)
    return states


def reference_of(points):
    return Reference(TIME, xyz(points))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=1e6))
def test_yaw_and_shift_cost_nothing(yaw, shift):
    figures = score(states_of(CURVE), reference_of(CURVE * np.exp(1j * yaw) + shift))
    assert max(figures[name] for name in ("ate_m", "rte_m", "vel_m_s", "drift_pct", "heading_deg_min")) < 1e-6


def test_a_line_walked_too_fast_has_the_figures_worked_out_by_hand():
    states = states_of(1.1 * TIME + 0j, height=0.02 * TIME, variance=0.04)
    states["unfamiliar"][:600] = True
    expected = {
        "path_m": 119,
        "vel_m_s": 0.1,
        "ate_m": 12 / 12**0.5,  # uniform over 12 m
        "rte_m": 6,
        "drift_pct": 10,
        "heading_deg_min": 0,
        "height_m_per_100m": 2,
        "vel_in_95": 100,
        "pos_in_95": 100 * (5.991 * 0.04) ** 0.5 / 12,
        "vel_nll": 0.01 / 0.04 / 2 + np.log(2 * np.pi * 0.04),
        "unfamiliar_pct": 25,
    }
    figures = score(states, reference_of(TIME + 0j))
    assert figures["end_m"] == pytest.approx(0.1 * TIME[-1], rel=0.01)
    assert {name: figures[name] for name in expected} == pytest.approx(expected, rel=0.01, abs=1e-6)


def test_nothing_is_mirrored_and_only_scaled_on_request():
    assert score(states_of(CURVE.conj()), reference_of(CURVE))["ate_m"] > 5
    assert score(states_of(2 * CURVE), reference_of(CURVE))["ate_m"] > 30
    assert align_whole(2 * CURVE, CURVE, scale=True)(2 * CURVE) == pytest.approx(CURVE)


def test_heading_drift_shows_as_such_and_hardly_as_velocity_error():
    turning = np.cumsum(np.exp(1j * np.radians(6) * TIME / 60)) / 20
    figures = score(states_of(turning), reference_of(TIME + 0j))
    assert figures["heading_deg_min"] == pytest.approx(6, rel=0.01)
    assert figures["vel_m_s"] < 0.02


def test_coverage_follows_a_tilted_ellipse():
    states = states_of(TIME + 0j)
    states["velocity"][:, :2] += 0.3
    for correlation, inside in ((0.95, 100), (-0.95, 0)):
        states["velocity_covariance"][:, :2, :2] = 0.04 * np.array([[1, correlation], [correlation, 1]])
        assert score(states, reference_of(TIME + 0j))["vel_in_95"] == inside


def test_figures_that_the_data_cannot_give_are_left_out():
    waypoints = Reference(TIME[::100], xyz(CURVE[::100]))
    assert score(states_of(CURVE), waypoints).keys().isdisjoint({"vel_m_s", "rte_m", "pos_in_95"})
    assert score(states_of(CURVE, variance=0), reference_of(CURVE)).keys().isdisjoint({"vel_in_95", "pos_in_95"})
    still = score(states_of(CURVE), reference_of(0 * CURVE))
    assert "drift_pct" not in still
    assert np.isfinite(list(still.values())).all()


def test_masked_times_do_not_count():
    spoilt = reference_of(CURVE + 30 * ((TIME > 50) & (TIME < 55)))
    assert score(states_of(CURVE), spoilt)["vel_m_s"] > 1
    figures = figures_of(compare(states_of(CURVE), spoilt, masked=np.array([[49.95, 55.05]])))
    assert max(figures[name] for name in ("ate_m", "rte_m", "vel_m_s", "drift_pct")) < 1e-6


def test_a_reference_from_another_time_is_refused():
    with pytest.raises(RioError, match="share less than"):
        score(states_of(CURVE), Reference(TIME + 1e9, xyz(CURVE)))


def test_sources_weigh_equally_where_the_names_give_any():
    def scores(**ates):
        return {name.replace("_", "-"): {"model": {"ate_m": ate}} for name, ate in ates.items()}

    assert means(scores(a_1=1, a_2=3, b_1=8)) == (scores(a=2, b=8), {"model": {"ate_m": 5}})
    assert means(scores(a=1, b=3, c=8)) == ({}, {"model": {"ate_m": 4}})
