import numpy as np
import pytest
from ideal_steps import Motion, corridors, leg, new_estimator, yaw_of

from rio_ros.core.errors import RioError
from rio_ros.core.fixes import Localizer
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar, yawed

ODOM = Motion(corridors(2)).follow()
YAW, SCALE, ORIGIN = 2.5, 1.15, np.array([500_000.0, 4_000_000, 30])
TRUTH = ORIGIN + SCALE * yawed(ODOM["position"], YAW)
SHARP = 0.01 * np.eye(3)
EVERY_10_S = range(100, len(ODOM), 200)


def localized(rows=EVERY_10_S, moved=None, first_yaw=None):
    """A localizer that has been given true fixes at these rows, but for those `moved` by an offset."""
    report = Report()
    localizer = Localizer(report)
    for row in rows:
        place = TRUTH[row] + (moved or {}).get(row, 0)
        localizer.fix(ODOM["time"][row], place, SHARP, first_yaw if row == rows[0] else None, 0.01)
    return localizer, report


def error(states):
    return np.linalg.norm(states["position"] - TRUTH[-len(states) :], axis=1)


def test_fixes_find_position_heading_and_scale_from_an_unknown_yaw():
    untouched, (localizer, report) = ODOM.copy(), localized()
    states = localizer.push(ODOM)
    assert np.array_equal(ODOM, untouched) and not report.notices
    assert np.array_equal(states["time"], ODOM["time"][100:])
    assert error(states)[1500:].max() < 0.4
    assert np.angle(np.exp(1j * (yaw_of(states) - yaw_of(ODOM)[100:]))[-1]) == pytest.approx(YAW, abs=0.01)
    assert planar(states["velocity"][-1]) == pytest.approx(SCALE * planar(yawed(ODOM["velocity"][-1], YAW)), abs=0.03)
    assert states["position_covariance"][-1].trace() < 0.2 * ODOM["position_covariance"][-1].trace()
    translation, yaw = localizer.map_to_odom
    np.testing.assert_allclose(translation + yawed(ODOM["position"][-1], yaw), states["position"][-1], rtol=1e-12)


def test_the_covariance_covers_the_error_even_while_the_yaw_is_unknown():
    states = localized()[0].push(ODOM)
    miss = states["position"] - TRUTH[100:]
    assert np.einsum("ni,nij,nj->n", miss, np.linalg.inv(states["position_covariance"]), miss).max() < 6
    assert np.linalg.eigvalsh(states["position_covariance"]).min() > 0
    assert states["orientation_variance"][100, 2] > 3 > 0.05 > states["orientation_variance"][-1, 2]


def test_a_fix_with_a_yaw_sets_the_pose_at_once():
    body_yaw = YAW + yaw_of(ODOM)[600]
    states = localized([600], first_yaw=body_yaw)[0].push(ODOM)
    assert np.exp(1j * yaw_of(states)[0]) == pytest.approx(np.exp(1j * body_yaw))
    assert error(states)[0] < 1e-6 and error(states)[100] < 1.1  # the scale is still unknown


def test_a_later_yaw_corrects_the_heading():
    localizer, _ = localized([0], first_yaw=YAW + 0.2)
    localizer.fix(ODOM["time"][2], TRUTH[2], SHARP, YAW, 1e-4)
    assert yaw_of(localizer.push(ODOM))[5] == pytest.approx(YAW, abs=0.02)


def test_nothing_comes_before_the_first_fix():
    localizer = Localizer(Report())
    assert len(localizer.push(ODOM)) == len(localizer.push(ODOM[:0])) == 0 and localizer.map_to_odom is None


def test_chunks_and_future_fixes_change_nothing():
    whole, localizer = localized()[0].push(ODOM), localized(EVERY_10_S[:5])[0]
    chunked = np.concatenate([localizer.push(ODOM[start : start + 11]) for start in range(0, 1100, 11)])
    for name in set(whole.dtype.names) - {"platform"}:
        np.testing.assert_allclose(chunked[name], whole[name][:1000], rtol=0, atol=1e-7, err_msg=name)


def test_a_late_fix_counts_at_its_own_time():
    localizer, _ = localized([100, 300])
    localizer.push(ODOM[:560])
    localizer.fix(ODOM["time"][500], TRUTH[500], SHARP)
    timely = localized([100, 300, 500])[0].push(ODOM)[460:]
    np.testing.assert_allclose(localizer.push(ODOM[560:])["position"], timely["position"], rtol=0, atol=1e-6)


def test_a_fix_on_another_clock_is_reported():
    localizer, report = localized([])
    localizer.fix(-1e6, ORIGIN, SHARP)
    assert len(localizer.push(ODOM)) == 0 and "clock" in report.notices["fix_late"].message
    localizer.fix(1e9, ORIGIN, SHARP)
    assert len(localizer.push(ODOM)) == 0 and localizer.waiting == 1


@pytest.mark.parametrize("row", [300, 1100])
@pytest.mark.parametrize("offset", [(60, 0, 0), (0, 0, 500), (1e9, 0, 0)])
def test_a_wild_fix_is_rejected_and_reported(row, offset):
    localizer, report = localized(moved={row: offset})
    without = localized([other for other in EVERY_10_S if other != row])[0].push(ODOM)
    np.testing.assert_allclose(localizer.push(ODOM)["position"], without["position"], rtol=0, atol=1e-6)
    assert report.counts["fix_rejected"] == 1 and report.notices["fix_rejected"].warning


def test_wild_fixes_that_disagree_never_take_over():
    localizer, report = localized(moved={1100: (300, 0, 0), 1300: (0, 300, 0), 1500: (-300, 0, 0), 1700: (900, 0, 0)})
    assert error(localizer.push(ODOM))[900:].max() < 3 and report.counts["fix_rejected"] == 4


@pytest.mark.parametrize("wrong", [{"moved": {100: (200, 0, 0)}}, {"first_yaw": YAW + 3}], ids=["place", "yaw"])
def test_it_recovers_from_a_wrong_first_fix(wrong):
    localizer, report = localized(**wrong)
    assert error(localizer.push(ODOM))[700:].max() < 1.5 and report.counts["relocated"] == 1


def test_a_fix_is_believed_after_travel_unseen_in_a_gap():
    estimator, (localizer, report) = new_estimator(), localized([0], first_yaw=YAW)
    localizer.push(Motion([leg(5)]).follow(estimator))
    after = Motion([leg(5)]).follow(estimator, gap_s=30)
    after["time"] += 35
    localizer.fix(40, TRUTH[799], SHARP)
    assert np.linalg.norm(localizer.push(after)["position"][-1] - TRUTH[799]) < 0.1 and not report.notices


def test_a_new_track_starts_over():
    states, (localizer, _) = ODOM.copy(), localized([100, 300, 900])
    states["track"][600:] = 1
    placed = localizer.push(states)
    assert np.array_equal(placed["time"], np.concatenate([ODOM["time"][100:600], ODOM["time"][900:]]))
    assert placed["orientation_variance"][-1, 2] > 3


@pytest.mark.parametrize(
    "fix",
    [
        (np.nan, ORIGIN, SHARP),
        (1, [np.inf, 0, 0], SHARP),
        (1, ORIGIN, -SHARP),
        (1, ORIGIN, SHARP, np.nan),
        (1, ORIGIN, SHARP, 0, -1),
    ],
)
def test_an_invalid_fix_is_reported(fix):
    localizer, report = localized([])
    localizer.fix(*fix)
    assert len(localizer.push(ODOM)) == 0 and report.counts["fix_invalid"] == 1


def test_a_fix_of_the_wrong_shape_is_refused():
    with pytest.raises(RioError, match="3 by 3"):
        Localizer(Report()).fix(0, [0, 0], np.eye(2))


def test_exact_fixes_at_every_step_keep_the_covariance_positive():
    localizer = Localizer(Report())
    for row in range(400):
        localizer.fix(ODOM["time"][row], TRUTH[row], np.zeros((3, 3)))
    states = localizer.push(ODOM[:400])
    assert np.linalg.eigvalsh(states["position_covariance"]).min() > 0
    assert np.linalg.norm(states["position"] - TRUTH[:400], axis=1).max() < 0.05


def test_an_obeyed_fix_replaces_the_estimate_however_far_away():
    localizer, report = localized([100, 300, 500])
    localizer.push(ODOM[:600])
    localizer.fix(ODOM["time"][599], [30, 0, 0], SHARP, 1.0, obeyed=True)
    (state,) = placed = localizer.push(ODOM[600:601])
    assert state["position"] == pytest.approx([30, 0, 0], abs=0.1) and not report.notices
    assert yaw_of(placed)[0] == pytest.approx(1.0, abs=0.05)


def test_the_position_and_the_yaw_are_correlated_across_the_way():
    state = localized([0], first_yaw=YAW)[0].push(ODOM[:400])[-1]
    across = planar(state["position_orientation_covariance"][:, 2]) / planar(TRUTH[399] - TRUTH[0])
    assert np.angle(across) == pytest.approx(np.pi / 2, abs=0.05)
