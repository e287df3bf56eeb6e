"""Stairs that only the accelerometer sees."""

import numpy as np
import pytest
from ideal_steps import Motion, leg, rest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_S
from rio_ros.core.height import CATCH_UP
from rio_ros.core.preprocessing.hacf import GRAVITY_MEMORY_S


def felt(legs, network_share=0.0, noise=0.03, bias=0.0):
    """The accelerometer feels the legs' climb, and the network reports this share of it."""
    motion = Motion(legs)
    climb = motion.estimates.velocity[:, 2]
    lift = np.gradient(gaussian_filter1d(climb, 4), STEP_S) + np.random.default_rng(0).normal(bias, noise, len(climb))
    keep = np.exp(-STEP_S / GRAVITY_MEMORY_S)
    motion.steps.tokens[:, rows.ACCEL, 2] += lfilter([keep, -keep], [1, -keep], lift)[:, None]
    climb *= network_share
    return motion


def height(legs, **how):
    return felt(legs, **how).follow()["position"][:, 2]


@pytest.mark.parametrize(("climb", "seconds"), [(0.3, 6), (-0.3, 6), (0.2, 14), (-0.5, 3)])
@pytest.mark.parametrize("start", [30, 30.5, 31.2])
def test_a_flight_shows_within_seconds_of_its_end(climb, seconds, start):
    heights = height([leg(start), leg(seconds, climb=climb), leg(10)], bias=0.05)
    assert not heights[:600].any()
    assert heights[-1] == pytest.approx(climb * seconds, rel=0.2)


def test_landings_are_not_taken_for_flights_the_other_way():
    up, down = ([leg(6, climb=climb), leg(3, turn=180)] * 4 for climb in (0.3, -0.4))
    heights = height([leg(30), *up, leg(30), *down, leg(15)])
    assert heights[1800] == pytest.approx(7.2, rel=0.15)
    assert heights[-1] - heights[1800] == pytest.approx(-9.6, rel=0.15)


@pytest.mark.parametrize("network_share", [0.5, 1.0])
def test_what_the_network_saw_is_not_counted_twice(network_share):
    assert height([leg(30), leg(8, climb=0.3), leg(20)], network_share=network_share)[-1] == pytest.approx(2.4, rel=0.2)


@pytest.mark.parametrize("how", [{"speed": 0}, {"bounce": 0.4}, {"speed": 15}], ids=["standing", "drone", "car"])
def test_a_climb_without_a_gait_is_left_to_the_network(how):
    assert not height([leg(30, **how), leg(6, climb=0.3, **how), leg(20, **how)]).any()


@pytest.mark.parametrize(
    "legs",
    [[leg(600)], [leg(30), leg(1, climb=0.4), leg(30)], [leg(30), leg(120, climb=0.3)]],
    ids=["level", "device raised", "never returns to the baseline"],
)
def test_a_flat_floor_gains_no_stairs(legs):
    assert not height(legs, noise=0.1, bias=0.1).any()


def test_a_flight_outlasts_putting_the_device_down():
    heights = height([leg(30), leg(10, climb=0.4), leg(3), rest(20), leg(15)])
    assert np.ptp(heights[870:1250]) == 0
    assert heights[-1] == pytest.approx(4, abs=1.3)


def test_the_height_is_the_sum_of_bounded_velocities_whatever_the_chunks():
    motion = felt([leg(30), leg(10, climb=0.4), leg(15)])
    states = motion.follow()
    assert states["velocity"][:, 2].max() == pytest.approx(CATCH_UP)
    assert states["position"][:, 2] == pytest.approx(STEP_S * states["velocity"][:, 2].cumsum())
    for chunk in (1, 37):
        assert motion.follow(chunk=chunk)["position"] == pytest.approx(states["position"])


@pytest.mark.parametrize("fault", ["hard footfalls", "rough baseline"])
def test_a_legged_robot_is_left_alone(fault):
    motion = felt([leg(60), leg(6, climb=0.3), leg(120)], noise=1.5 if fault == "rough baseline" else 0.03)
    if fault == "hard footfalls":
        motion.steps.tokens[:, rows.ACCEL, 2] += np.resize([4, -4], rows.ACCEL.stop - rows.ACCEL.start)
    assert not motion.follow()["position"][600:, 2].any()
