import numpy as np
import pymap3d
import pytest
from ideal_steps import Motion, corridors, leg, rest

from rio_ros.core.errors import RioError
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.fixes.gnss import parse_origin
from rio_ros.core.report import Report
from rio_ros.core.rotations import to_matrix, yawed

ORIGIN = (-33.9, 179.9999, 40.0)  # beside the date line
ODOM = Motion(corridors(2)).follow()
TRUTH = 1.1 * yawed(ODOM["position"], -2.0)
EVERY_SECOND = np.arange(0, len(ODOM), 20)


def localized(places=TRUTH, rows=EVERY_SECOND, origin=ORIGIN, odom=ODOM, altitude=True, **how):
    report = Report()
    localizer = GnssLocalizer(report, origin)
    for row, (latitude, longitude, height) in zip(
        rows, np.c_[pymap3d.enu2geodetic(*places[rows].T, *ORIGIN)], strict=True
    ):
        localizer.gnss(odom["time"][row], latitude, longitude, height if altitude else np.nan, **how)
    return localizer.push(odom), localizer, report


def error(states, truth=TRUTH):
    return np.linalg.norm((states["position"] - truth[-len(states) :])[:, :2], axis=1)


def test_the_map_is_east_north_and_up_from_the_first_fix():
    states, localizer, report = localized(origin=None)
    assert localizer.origin == pytest.approx(ORIGIN, abs=0.1) and not report.notices
    assert error(states)[1000:].max() < 1
    east, north = localizer.geodetic(np.array([[100.0, 0, 0], [0, 100, 0]])) - localizer.origin
    assert (east[1] % 360, north[0]) == pytest.approx((100 / 92_493, 100 / 110_920), rel=1e-3)


@pytest.mark.parametrize("every", [1, 20])
def test_an_error_that_lasts_stays_inside_the_ellipse_at_any_rate(every):
    wander = 3 * np.sin(ODOM["time"][:, None] / [20, 27, 30] + [1, 2, 3])
    states = localized(TRUTH + wander, np.arange(0, len(ODOM), every))[0]
    miss = states["position"] - TRUTH
    squared = np.einsum("ni,nij,nj->n", miss, np.linalg.inv(states["position_covariance"]), miss)
    assert squared.mean() > 0.3 and squared.max() < 7.8


def test_the_imu_carries_on_through_a_tunnel_with_a_corner_and_says_so():
    states, _, report = localized(rows=EVERY_SECOND[(EVERY_SECOND < 1900) | (EVERY_SECOND > 2500)])
    assert error(states)[1900:].max() < 3
    sigma = np.sqrt(states["position_covariance"][:, 0, 0])
    assert sigma[2500] > 1.5 * max(sigma[1880], sigma[2700])
    assert report.counts == {"gnss_silent": 1}


@pytest.mark.parametrize("fault", ["frozen", "reflected", "scattered"])
def test_a_faulty_receiver_is_named_and_does_no_harm(fault):
    places, span = TRUTH.copy(), slice(1900, 2060 if fault == "reflected" else 2500)
    places[span] = {
        "frozen": TRUTH[1880],
        "reflected": TRUTH[span] + [60, 0, 0],
        "scattered": np.random.default_rng(0).normal(0, 2000, (600, 3)),
    }[fault]
    states, _, report = localized(places)
    assert error(states)[1900:].max() < 3
    assert report.notices["fix_frozen" if fault == "frozen" else "fix_rejected"].warning


def test_a_parked_receiver_that_repeats_itself_is_not_frozen():
    odom = Motion([rest(20), leg(5)]).follow()[:400]
    states, _, report = localized(0 * TRUTH, EVERY_SECOND[:20], odom=odom)
    assert len(states) == 400 and not report.notices


def test_a_wild_first_fix_does_not_become_the_origin():
    places = TRUTH.copy()
    places[0, 0] = 50_000
    assert localized(places, origin=None)[1].origin[:2] == pytest.approx(ORIGIN[:2], abs=1e-4)


def test_fixes_are_followed_when_the_odometry_misses_most_of_the_speed():
    truth = 12 * yawed(ODOM["position"][:500], 1.0)
    states, _, report = localized(truth, EVERY_SECOND[:25], odom=ODOM[:500])
    assert error(states, truth)[200:].max() < 20 and report.counts["relocated"] == 1


def test_the_antennas_lever_arm_is_taken_out():
    antenna = np.array([2.0, 1.0, 0.5])
    places = TRUTH + yawed(to_matrix(ODOM["orientation"]) @ antenna, -2.0)
    assert error(localized(places, covariance=0.01 * np.eye(3), antenna=antenna)[0])[500:].max() < 0.3


def test_without_altitudes_the_height_is_unknown():
    states = localized(altitude=False)[0]
    assert error(states)[1000:].max() < 1 and states["position_covariance"][-1, 2, 2] > 100**2


@pytest.mark.parametrize("place", [(91, 0, 0), (1, np.inf, 0), (1, 1, 1e30), (np.nan, 1, 1)])
def test_an_impossible_place_is_reported(place):
    report = Report()
    GnssLocalizer(report).gnss(0, *place)
    assert report.notices["fix_invalid"].warning


@pytest.mark.parametrize("text", ["48.8 2.3", "north", "95 0 0", "1 2 nan"])
def test_an_impossible_origin_is_refused(text):
    assert parse_origin("48.8, 2.3, 80") == (48.8, 2.3, 80)
    with pytest.raises(RioError, match="latitude and longitude"):
        parse_origin(text)
