from dataclasses import replace

import numpy as np
import pytest
from damage import beginnings, check, in_bursts, joined, shifted, short_walk, with_values

from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.resampling import Resampler
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings

WALK = short_walk()


@pytest.mark.parametrize("rate", [19.9, 30, 50, 200, 2000])
def test_clean_samples_pass_unchanged(rate):
    walk = shifted(short_walk(rate), 1.6e9)
    segments, report = check(walk)
    for column in ("time", "gyro", "accel", "orientation"):
        assert np.array_equal(getattr(joined(segments), column), getattr(walk, column))
    assert beginnings(segments) == ["track"]
    assert segments[0].rate == pytest.approx(rate, rel=1e-3)
    assert list(report.notices) == (["low_rate"] if rate < 50 else [])


def test_after_the_start_clean_samples_come_out_of_the_call_that_brought_them():
    validator = Validator(InputSettings(), Report())
    counts = [sum(len(s.samples) for s in validator.push(WALK[i : i + 10])) for i in range(0, len(WALK), 10)]
    assert counts == [0] * 22 + [230] + [10] * (len(counts) - 23)


def test_the_caller_may_reuse_its_arrays():
    validator, segments = Validator(InputSettings(), Report()), []
    buffer = Samples(np.empty(10), np.empty((10, 3)), np.empty((10, 3)))
    for i in range(0, 400, 10):
        buffer.time[:], buffer.gyro[:], buffer.accel[:] = (c[i : i + 10] for c in (WALK.time, WALK.gyro, WALK.accel))
        segments += validator.push(buffer)
    assert np.array_equal(joined(segments).accel, WALK.accel[:400])


@pytest.mark.parametrize(("rate", "words"), [(1, "1 Hz"), (4, "4 Hz"), (10, "10 Hz"), (3000, "3000 Hz")])
def test_a_rate_outside_the_limits_is_refused(rate, words):
    with pytest.raises(RioError, match=words):
        check(replace(WALK, time=np.arange(len(WALK)) / rate + 1, orientation=None, gyro=WALK.gyro / 100))


@pytest.mark.parametrize(("scale", "words"), [(1e3, "in seconds"), (1e9, "seconds"), (1e-6, "too high")])
def test_stamps_in_another_unit_are_refused(scale, words):
    with pytest.raises(RioError, match=words):
        check(replace(WALK, time=(WALK.time + 1000) * scale))


def test_a_rate_that_falls_too_low_is_refused_until_it_recovers():
    walk, refusals = short_walk(duration_s=30), []
    segments, _ = check(Samples.join([walk[:1000], walk[1000:4000:20], walk[4000:]]), 10, refusals)
    assert "10 Hz" in refusals[0]
    assert beginnings(segments) == ["track", "gap"]
    assert joined(segments).time[-1] == walk.time[-1]


def test_a_brief_slump_in_the_rate_is_interpolated():
    segments, _ = check(Samples.join([WALK[:1000], WALK[1000:1400:20], WALK[1400:]]))
    assert beginnings(segments) == ["track"]


def test_a_new_rate_restarts_the_filters():
    segments, report = check(Samples.join([WALK[:1000:4], WALK[1000:]]))
    assert [round(segment.rate) for segment in segments if segment.begins] == [50, 200]
    assert "rate_change" in report.notices


@pytest.mark.parametrize("step_s", [0, 0.001])
def test_bursts_are_spread_evenly(step_s):
    segments, report = check(in_bursts(WALK, step_s))
    assert joined(segments).time == pytest.approx(WALK.time, abs=1e-4)
    assert segments[0].rate == pytest.approx(200, rel=0.01)
    assert list(report.notices) == ["bursts"]


def test_bursts_that_begin_later_are_spread_too():
    segments, _ = check(Samples.join([WALK[:800], in_bursts(WALK[800:], 0)]))
    assert beginnings(segments) == ["track"]
    assert joined(segments).time[-400:] == pytest.approx(WALK.time[-400:])


def test_repeated_rows_are_dropped():
    segments, report = check(WALK[np.arange(len(WALK)).repeat(3)])
    assert np.array_equal(joined(segments).time, WALK.time)
    assert report.counts == {"repeats": 2 * len(WALK)}


def test_repeats_do_not_hide_a_low_rate():
    repeated = WALK[np.arange(len(WALK)) // 50 * 50]
    for samples in (repeated, replace(repeated, time=WALK.time)):
        with pytest.raises(RioError, match="4 Hz"):
            check(samples)


@pytest.mark.parametrize("stamp", [0.0, np.nan, 1.6e9])
def test_receive_times_replace_stamps_that_stand_still(stamp):
    stuck = replace(WALK, time=np.full(len(WALK), stamp), receive_time=WALK.time + 50)
    segments, report = check(stuck)
    assert np.array_equal(joined(segments).time, WALK.time + 50)
    assert "receive times are used" in report.notices["stamps"].message
    for samples, settings in ((replace(stuck, receive_time=None), {}), (stuck, {"stamps": "header"})):
        with pytest.raises(RioError, match="stamps"):
            check(samples, **settings)


def test_good_stamps_are_preferred_unless_the_setting_says_otherwise():
    both = replace(WALK, receive_time=WALK.time + 50)
    assert np.array_equal(joined(check(both)[0]).time, WALK.time)
    assert np.array_equal(joined(check(both, stamps="receive")[0]).time, WALK.time + 50)
    with pytest.raises(RioError, match="no receive times"):
        check(WALK, stamps="receive")


@pytest.mark.parametrize("row", [0, 100, 1000, len(WALK) - 1])
@pytest.mark.parametrize("error_s", [-1e8, -0.7, 0.7, 1e8])
def test_one_wild_stamp_costs_one_sample(row, error_s):
    segments, _ = check(with_values(WALK, "time", row, WALK.time[row] + error_s))
    assert np.array_equal(joined(segments).time, np.delete(WALK.time, row))
    assert beginnings(segments) == ["track"]


def test_a_late_sample_is_dropped():
    rows = np.r_[:1000, 1001, 1000, 1002 : len(WALK)]
    segments, report = check(WALK[rows])
    assert np.array_equal(joined(segments).time, np.delete(WALK.time, 1000))
    assert report.counts == {"out_of_order": 1}


@pytest.mark.parametrize(("gap_s", "begins"), [(0.3, ["track"]), (3, ["track", "gap"]), (3e8, ["track", "gap"])])
def test_only_long_gaps_break_the_stream(gap_s, begins):
    segments, report = check(shifted(WALK, gap_s, 1000))
    assert beginnings(segments) == begins
    assert len(joined(segments)) == len(WALK)
    assert list(report.notices) == ["gap" if "gap" in begins else "dropout"]
    assert sum(segment.gap_s for segment in segments) == pytest.approx(gap_s + 0.005 if "gap" in begins else 0)


def test_each_loop_begins_a_track():
    segments, report = check(Samples.join([WALK] * 3))
    assert beginnings(segments) == ["track"] * 3
    assert report.counts == {"restart": 2}


@pytest.mark.parametrize("step_s", [0.15, 0.6, 3])
@pytest.mark.parametrize("chunk", [1, 20_000])
def test_a_clock_that_steps_back_loses_no_sample(step_s, chunk):
    segments, report = check(shifted(WALK, -step_s, 1000), chunk)
    samples = joined(segments)
    assert beginnings(segments) == ["track"]
    assert samples.time == pytest.approx(WALK.time)
    stamps = samples.time - samples.clock_offset
    assert (np.diff(stamps) > 0).all()
    assert stamps[-400:] == pytest.approx(WALK.time[-400:] - step_s)
    assert report.counts == {"clock_step": 1}
    assert f"{step_s} s" in report.notices["clock_step"].message


@pytest.mark.parametrize(("back", "tracks"), [(60, 1), (140, 2), (600, 2)])
def test_samples_that_come_again_are_a_seek_unless_they_only_overlap(back, tracks):
    segments, report = check(Samples.join([WALK[:1400], WALK[1400 - back :]]))
    assert beginnings(segments) == ["track"] * tracks
    assert len(joined(segments)) == pytest.approx(len(WALK) + back * (tracks - 1), abs=1)
    assert report.notices["restart" if tracks == 2 else "out_of_order"].warning


def test_a_simulator_that_is_reset_begins_a_track():
    other = replace(WALK, accel=WALK.accel + 0.01)
    assert beginnings(check(Samples.join([WALK[:600], other]))[0]) == ["track"] * 2


def test_later_gaps_and_restarts_are_reported_with_their_own_numbers():
    assert "gap of 7 s" in check(shifted(shifted(WALK, 2.995, 800), 6.995, 1600))[1].notices["gap"].message
    assert "back by 5 s" in check(Samples.join([WALK, WALK[:1001], WALK]))[1].notices["restart"].message


@pytest.mark.parametrize("rate", [200, 250, 400, 1000, 2000])
def test_resampled_steps_are_stamped_when_they_were_measured(rate):
    time = np.arange(3 * rate) / rate
    ramp = np.tile(time[:, None], 3)
    steps = Resampler(0.0, rate).resample(Samples(time, ramp, ramp))
    assert steps.readings[10:, -1, 0] == pytest.approx(steps.time[10:], abs=1e-6)


def test_resampled_steps_know_their_dropouts_and_last_samples():
    samples, resampler = WALK[np.r_[:1000, 1059:1200]], Resampler(0.0, 200)
    first, second = resampler.resample(samples[:995]), resampler.resample(samples[995:])
    assert not first.dropout_s.any()
    assert second.dropout_s == pytest.approx([0] + [0.3] * 6 + [0] * 14)
    assert second.last_rows[:8].tolist() == [4, 5, 5, 5, 5, 5, 5, 15]


def test_less_than_the_start_up_buffer_is_refused():
    with pytest.raises(RioError, match="Record for longer"):
        check(WALK[:100])
    assert check(WALK[:0])[0] == []


@pytest.mark.parametrize("error_s", [-1e8, 1e8])
def test_a_run_of_wild_stamps_does_not_end_the_track(error_s):
    segments, _ = check(with_values(WALK, "time", slice(1000, 1020), WALK.time[1000:1020] + error_s))
    assert beginnings(segments) == ["track", "gap"]
    assert len(joined(segments)) == len(WALK) - 20
