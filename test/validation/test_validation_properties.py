"""Whatever comes in, what comes out is sound, and does not depend on the chunking."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from damage import check, flags, in_bursts, in_degrees, in_g, joined, shifted, short_walk, with_values
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FASTEST = 15  # m/s: a step beyond this is a jump
NUMBERS = st.sampled_from([0, 1e-300, 1e-3, 0.1, -1, 9, 70, 250, 1000, 1e30, -1e308, np.inf, np.nan])
LEAPS = st.sampled_from([-1e9, -5, -0.3, -0.01, 0.05, 0.3, 0.6, 5, 1e9, 9e10])
COLUMNS = st.sampled_from(["time", "gyro", "accel", "orientation"])
RANDOM = np.random.default_rng


def scaled(column, factor):
    return lambda samples: replace(samples, **{column: getattr(samples, column) * factor})


def noisy(column, size):
    def damage(samples):
        values = getattr(samples, column)
        return replace(samples, **{column: values + size * RANDOM(0).normal(size=values.shape)})

    return damage


DAMAGES = st.one_of(
    st.builds(lambda column, value: lambda s: with_values(s, column, slice(None), value), COLUMNS, NUMBERS),
    st.builds(scaled, COLUMNS, NUMBERS),
    st.builds(noisy, COLUMNS, NUMBERS),
    st.builds(
        lambda column: lambda s: with_values(s, column, (slice(None), 1), 0.3), st.sampled_from(["gyro", "accel"])
    ),
    st.builds(lambda seconds: lambda s: shifted(s, seconds), LEAPS),
    st.builds(lambda step: lambda s: s[::step], st.sampled_from([-1, 2, 4, 10, 60])),
    st.builds(lambda step_s: lambda s: in_bursts(s, step_s), st.sampled_from([0, 0.001])),
    st.sampled_from(
        [
            in_g,
            in_degrees,
            lambda s: s[:0],
            lambda s: s[np.arange(len(s)).repeat(2)],
            lambda s: s[RANDOM(0).permutation(len(s))],
            lambda s: replace(s, disowned=~s.disowned),
        ]
    ),
)


@st.composite
def spoiled_walks(draw):
    walk = short_walk(100)
    samples = replace(walk, receive_time=walk.time + 7, disowned=np.zeros(len(walk), bool))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.sampled_from([0, 0, 50, 250, 333, 500, 710, 1100]))
        end = start + draw(st.sampled_from([1, 3, 20, 150, 400, 9999]))
        with np.errstate(all="ignore"):
            samples = Samples.join([samples[:start], draw(DAMAGES)(samples[start:end]), samples[end:]])
    return samples


def runs_of(segments):
    starts = [index for index, segment in enumerate(segments) if segment.begins]
    assert starts[:1] == [0] * bool(segments)
    return [(segments[start], joined(segments[start:end])) for start, end in pairwise([*starts, len(segments)])]


@settings(max_examples=150, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(spoiled_walks(), st.sampled_from([1, 7, 10, 113, 500]))
def test_validated_samples_are_sound_in_any_chunking(samples, chunk):
    refusals, other_refusals = [], []
    segments, report = check(samples, refusals=refusals)
    others, other_report = check(samples, chunk, other_refusals)
    assert (report, refusals[:1]) == (other_report, other_refusals[:1])
    assert flags(segments) == flags(others)
    latest = None
    for (first, run), (other_first, other_run) in zip(runs_of(segments), runs_of(others), strict=True):
        assert replace(first, samples=None) == replace(other_first, samples=None)
        np.testing.assert_array_equal(run.offsets(), other_run.offsets())
        for column in ("time", "gyro", "accel", "orientation"):
            np.testing.assert_allclose(getattr(run, column), getattr(other_run, column), rtol=1e-14, atol=1e-12)
        assert np.isfinite(np.c_[run.time, run.gyro, run.accel]).all()
        assert (np.diff(run.time) > 0).all()
        assert first.begins == "track" or first.gap_s == run.time[0] - latest > 0
        latest = run.time[-1]


@settings(max_examples=100, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(spoiled_walks())
def test_no_input_gives_a_non_finite_state_or_a_jump(model, samples):
    """Clean samples follow the spoiled ones, so refusing everything cannot pass."""
    clean = shifted(short_walk(100)[:600], 9.9e10)
    clean = replace(clean, receive_time=clean.time, disowned=np.zeros(len(clean), bool))
    samples, odometer, parts = Samples.join([samples, clean]), Odometer(model), []
    for start in [*range(0, len(samples), 300), None]:
        try:
            parts.append(odometer.finish() if start is None else odometer.push(samples[start : start + 300]))
        except RioError:
            continue
    states = np.concatenate(parts)
    assert (states["time"] > 9.8e10).sum() > 60
    assert all(np.isfinite(states[name]).all() for name in states.dtype.names if states[name].dtype.kind == "f")
    same_track = np.diff(states["track"]) == 0
    assert (np.diff(states["time"])[same_track] > 0).all()
    assert (np.linalg.norm(np.diff(states["position"], axis=0), axis=1)[same_track] < FASTEST * 0.05).all()
