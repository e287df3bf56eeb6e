import numpy as np
import pytest
from ideal_steps import Motion, corridors, leg, new_estimator, rest, yaw_of

from rio_ros.core.arrays import GRAVITY, STEP_S
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.rotations import planar
from rio_ros.core.samples import Samples


def assert_sane(states):
    assert all(np.isfinite(states[name]).all() for name in states.dtype.names if name != "platform")
    for name in ("position_covariance", "velocity_covariance"):
        assert np.linalg.eigvalsh(states[name]).min() > 0
    assert states["orientation_variance"].min() > 0 and states["angular_velocity_variance"].min() > 0
    assert states["orientation_variance"].max() < 3.3
    assert np.allclose(np.linalg.norm(states["orientation"], axis=1), 1)


def spread(states):
    return np.sqrt(states["position_covariance"][:, 0, 0] + states["position_covariance"][:, 1, 1])


@pytest.mark.parametrize("chunk", [1, 7, 40, 41])
def test_chunks_change_nothing(chunk):
    motion = Motion([*corridors(1, climb=0.02), rest(5), leg(9)], bias=(0.3, 0, 0.3), driver=np.sin)
    whole, chunked = motion.follow(), motion.follow(chunk=chunk)
    for name in whole.dtype.names:
        np.testing.assert_array_equal(chunked[name], whole[name], err_msg=name)


def test_later_motion_changes_no_earlier_state():
    short = Motion([leg(33)], bias=(0, 0, 0.3)).follow()
    longer = Motion([leg(33), rest(20)], bias=(0, 0, 0.3)).follow()
    np.testing.assert_allclose(longer["position"][: len(short)], short["position"], atol=1e-9)


def test_position_is_the_sum_of_the_velocities_which_follow_the_body():
    states = Motion(corridors(1), bias=(0, 0, 0.4)).follow()
    np.testing.assert_allclose(states["position"], STEP_S * states["velocity"].cumsum(axis=0), atol=1e-9)
    np.testing.assert_allclose(planar(states["velocity"]), 1.3 * np.exp(1j * yaw_of(states)), atol=0.1)


def test_covariance_grows_with_distance_and_most_across_the_track():
    states = Motion([leg(200, speed=8, bounce=0)]).follow()
    covariance = states["position_covariance"][-1]
    assert covariance[1, 1] > 10 * covariance[0, 0]
    assert spread(states)[-1] > 2 * spread(states)[len(states) // 2]


def test_covariance_follows_the_models_variance_and_covers_motion_that_it_misses():
    usual, unsure = (spread(Motion([leg(30)], variance=variance).follow())[-1] for variance in (0.02, 0.5))
    assert unsure > 2 * usual
    lost = Motion([leg(600, speed=0, bounce=0)], variance=1.0, unfamiliar=True).follow()
    assert 600**2 / lost["position_covariance"][-1, 0, 0] < 5.991  # it really drove straight on at 1 m/s


def test_eight_hours_stay_sane():
    estimator, still = new_estimator(), Motion([rest(3600)], bias=(0.5, 0, 0.5))
    for _ in range(7):
        states = still.follow(estimator, chunk=20_000)
    assert_sane(states)
    assert spread(states)[-1] < 0.5 and states["orientation_variance"][-1, 2] < 0.01
    motion = Motion(corridors(42), bias=(0.5, 0, 0.5))
    states = motion.follow(estimator)
    assert_sane(states)
    assert spread(states)[-1] < 0.1 * 1.3 * 3600
    assert np.ptp(motion.yaw_error(states)) < 10


@pytest.mark.parametrize("gap_s", [0.005, 3.0, 1e9])
def test_a_gap_widens_the_covariance_and_moves_nothing(gap_s):
    estimator = new_estimator()
    before = Motion([leg(11, turn=70)]).follow(estimator)
    after = Motion([leg(10)]).follow(estimator, gap_s=gap_s)
    assert_sane(after)
    assert np.linalg.norm(after["position"][0] - before["position"][-1]) < 0.07
    assert abs(yaw_of(after)[0] - yaw_of(before)[-1]) < 0.002
    assert 1.3 * min(gap_s, 100) < np.sqrt(spread(after)[0] ** 2 - spread(before)[-1] ** 2) < 400
    assert after["orientation_variance"][0, 2] > before["orientation_variance"][-1, 2]


@pytest.mark.parametrize(("gap_s", "later_bias"), [(3.0, 2), (0.005, 0)], ids=["dropout", "units changed"])
def test_the_bias_outlasts_a_gap_but_not_a_new_reading_of_the_samples(gap_s, later_bias):
    estimator = new_estimator()
    Motion([rest(30)], bias=(0, 0, 2)).follow(estimator)
    later = Motion([leg(60, bounce=0)], bias=(0, 0, later_bias))
    assert np.ptp(later.yaw_error(later.follow(estimator, gap_s=gap_s))) < 1


def height(legs, **how):
    return Motion(legs, **how).follow()["position"][:, 2]


@pytest.mark.parametrize("false_climb", [0.02, -0.06])
def test_a_flat_floor_stays_flat(false_climb):
    assert np.abs(height([leg(300)], false_climb=false_climb)).max() < 0.8


@pytest.mark.parametrize("climb", [0.15, -0.15, 0.4])
def test_a_network_that_knows_climbs_keeps_them(climb):
    flight = [leg(8, speed=0.6, climb=climb), leg(7)]
    assert height([leg(61), *flight * 4])[-1] == pytest.approx(32 * climb, rel=0.12)


def test_an_imu_at_rest_for_ten_minutes_stays_put(model):
    random, count = np.random.default_rng(0), 60_000
    gyro = random.normal([0.01, -0.02, 0.015], 0.002, (count, 3))
    accel = random.normal([0, 0.6 * GRAVITY, 0.8 * GRAVITY], 0.02, (count, 3))
    states = replay(Odometer(model), Samples(np.arange(count) / 100, gyro, accel))
    assert_sane(states)
    assert np.linalg.norm(states["position"], axis=1).max() < 0.1
    assert np.ptp(np.unwrap(yaw_of(states))[600:]) < np.radians(1)
