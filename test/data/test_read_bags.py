import re
import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from made_bags import LATENCY, Maker, assert_same, data_file, make_bag, random_samples

from rio_ros import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import read_recording, stream_recording
from rio_ros.data.readers.bags import storage

SAMPLES = random_samples()
CONTAINERS = ("ROS1", "SQLITE3", "MCAP")
COMPRESSED = [("ROS1", "BZ2"), ("ROS1", "LZ4"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE"), ("MCAP", "STORAGE")]


@pytest.mark.parametrize(("container", "compression"), [(name, None) for name in CONTAINERS] + COMPRESSED)
def test_every_container_gives_the_samples(tmp_path, container, compression):
    bag = make_bag(tmp_path, SAMPLES, container, compression)
    before = sorted(tmp_path.rglob("*"))
    for path in (bag, data_file(bag)):
        recording = read_recording(path)
        assert_same(recording.samples, SAMPLES)
        np.testing.assert_allclose(recording.samples.receive_time - SAMPLES.time, LATENCY, atol=1e-6)
        assert np.all(recording.samples.orientation == (0, 0, 0.6, 0.8))
        assert recording.notes == []
    assert sorted(tmp_path.rglob("*")) == before


def test_the_format_is_told_by_content_whatever_the_name(tmp_path):
    odd = data_file(make_bag(tmp_path, SAMPLES, "SQLITE3")).rename(tmp_path / "50% #1?.dat")
    assert_same(read_recording(odd).samples, SAMPLES)


@pytest.mark.parametrize(("ros1", "little_endian"), [(True, True), (False, True), (False, False)])
def test_frame_names_of_any_length_and_either_byte_order(tmp_path, ros1, little_endian):
    maker = Maker(ros1)
    for row in range(len(SAMPLES)):
        maker.add_imu(SAMPLES[row : row + 1], frame="f" * (row % 19))
    assert_same(read_recording(maker.write(tmp_path / "b.bag", little_endian=little_endian)).samples, SAMPLES)


def test_covariance_flags_are_passed_on(tmp_path):
    maker = Maker().add_imu(SAMPLES[:1]).add_imu(SAMPLES[1:2], flags=(-1, 0, 0)).add_imu(SAMPLES[2:3], flags=(0, 0, -1))
    samples = read_recording(maker.write(tmp_path / "b")).samples
    assert np.isnan(samples.orientation).all(axis=1).tolist() == [False, True, False]
    assert samples.disowned.tolist() == [False, False, True]


def test_a_humble_bag_has_no_definitions_and_a_short_message_is_counted(tmp_path):
    file = data_file(make_bag(tmp_path, SAMPLES, "SQLITE3"))
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE messages SET data = x'0001' WHERE id = 1")
    recording = read_recording(file.parent)
    assert_same(recording.samples, SAMPLES[1:])
    assert "Skipped 1 messages" in recording.notes[0]


def test_the_parts_of_a_split_bag_are_read_in_numeric_order(tmp_path):
    (tmp_path / "split").mkdir()
    for part in range(12):
        bag = make_bag(tmp_path, SAMPLES[25 * part : 25 * part + 25], "MCAP", name=f"p{part}")
        data_file(bag).rename(tmp_path / "split" / f"split_{part}.mcap")
    assert_same(read_recording(tmp_path / "split").samples, SAMPLES)
    (tmp_path / "split" / "split_11.mcap").write_bytes(b"")
    assert "split_11.mcap" in read_recording(tmp_path / "split").notes[0]
    shutil.copy(tmp_path / "p3/metadata.yaml", tmp_path / "split")
    assert "lists p3.mcap, which is missing" in read_recording(tmp_path / "split").notes[1]


def test_a_folder_of_unrelated_bags_is_refused(tmp_path):
    for name in ("run_1", "stairs_2"):
        make_bag(tmp_path, SAMPLES, "ROS1", name=name)
    with pytest.raises(RioError, match=r"several bags \(run_1.bag, stairs_2.bag\)"):
        read_recording(tmp_path)


@pytest.mark.parametrize(
    ("container", "compression"), [(name, None) for name in CONTAINERS] + [("ROS1", "LZ4"), ("SQLITE3", "FILE")]
)
def test_a_bag_cut_short_gives_its_intact_start(tmp_path, container, compression):
    samples = random_samples(2000)
    file = data_file(make_bag(tmp_path, samples, container, compression))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    recording = read_recording(file)
    assert 1000 < len(recording.samples) < 2000
    assert_same(recording.samples, samples[: len(recording.samples)])
    assert "truncated" in recording.notes[0]


def test_a_ros1_bag_that_was_never_closed_gives_every_message(tmp_path):
    """As rosbag leaves it: no index, and the last chunk's sizes still zero."""
    bag = make_bag(tmp_path, SAMPLES, "ROS1")
    data = bytearray(bag.read_bytes())
    field = data.index(b"index_pos=") + 10
    data[field : field + 8] = bytes(8)
    field = data.rindex(b"size=") + 5
    (size,) = struct.unpack_from("<I", data, field)
    data[field : field + 8] = bytes(8)
    bag.write_bytes(data[: field + 8 + size])
    recording = read_recording(bag)
    assert_same(recording.samples, SAMPLES)
    assert "unindexed" in recording.notes[0]


def test_messages_left_in_sqlites_log_by_a_crash_are_read(tmp_path):
    file = data_file(make_bag(tmp_path, SAMPLES, "SQLITE3"))
    with closing(sqlite3.connect(file)) as database:
        late = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 100; PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        database.commit()
        crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    assert_same(read_recording(crashed).samples, SAMPLES)


@pytest.mark.parametrize(
    ("container", "compression"), [(name, None) for name in CONTAINERS] + [COMPRESSED[1], COMPRESSED[3]]
)
def test_a_damaged_byte_costs_only_the_messages_around_it(tmp_path, container, compression):
    file = data_file(make_bag(tmp_path, SAMPLES, container, compression))
    whole = file.read_bytes()
    for place in np.random.default_rng(0).integers(len(whole) // 2, 3 * len(whole) // 4, 12):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        recording = read_recording(file)
        gyro, accel = recording.samples.gyro, recording.samples.accel
        intact = np.isin(gyro, SAMPLES.gyro).all(axis=1) & np.isin(accel, SAMPLES.accel).all(axis=1)
        assert np.sum(~intact) <= 1  # a change to a stored number cannot be noticed
        assert len(intact) > 0.4 * len(SAMPLES)
        assert len(intact) >= len(SAMPLES) - 1 or re.search("damaged|Skipped", recording.notes[0])


@pytest.mark.parametrize(("container", "compression"), [(name, None) for name in CONTAINERS] + COMPRESSED[1:])
def test_damage_anywhere_gives_samples_or_a_refusal_that_names_the_file(tmp_path, container, compression):
    file = data_file(make_bag(tmp_path, SAMPLES[:8], container, compression))
    whole, random = file.read_bytes(), np.random.default_rng(0)
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.choice(np.flatnonzero(data & (data != 32)), 3)] = random.integers(256, size=3)
        file.write_bytes(data[: random.choice([len(data), random.integers(len(data))])].tobytes())
        try:
            assert 0 < len(read_recording(file).samples) <= 8
        except RioError as error:
            assert str(error).startswith(f"{file}: ")


@pytest.mark.parametrize("other_topic", [False, True])
def test_reading_goes_on_past_zeroed_pages_of_a_db3(tmp_path, other_topic):
    samples, maker = random_samples(900), Maker()
    for time in samples.time[: 900 * other_topic]:
        maker.add("/chat", time, maker.new("std_msgs/String", "hello"))
    file = data_file(maker.add_imu(samples).write(tmp_path / "b"))
    data = bytearray(file.read_bytes())
    for row in (300, 325, 600):
        page = data.index(samples.gyro[row].tobytes()) // 4096 * 4096
        data[page : page + 4096] = bytes(4096)
    file.write_bytes(data)
    recording = read_recording(file)
    assert_same(recording.samples, samples[np.array([gyro.tobytes() in data for gyro in samples.gyro])])
    assert "damaged" in recording.notes[0]


def test_the_parts_of_a_bag_split_by_lyrical(tmp_path):
    (tmp_path / "split").mkdir()
    for part in range(12):
        bag = make_bag(tmp_path, SAMPLES[25 * part : 25 * part + 25], "MCAP", name=f"p{part}")
        data_file(bag).rename(tmp_path / "split" / f"{part}_walk_2027_01_05-12_{part:02}_07.mcap")
    assert_same(read_recording(tmp_path / "split").samples, SAMPLES)


@pytest.mark.parametrize("ros1", [False, True])
@pytest.mark.parametrize(
    "chunks",
    [[np.r_[:300]], [np.r_[200:300], np.r_[:100], np.r_[100:200]], [np.r_[1:300:2], np.r_[:150:2], np.r_[150:300:2]]],
    ids=["in order", "shuffled", "interleaved"],
)
def test_an_mcap_is_read_in_time_order_from_either_ros(tmp_path, ros1, chunks):
    Maker(ros1).add_imu(SAMPLES).write_chunks(tmp_path / "b.mcap", chunks)
    assert_same(read_recording(tmp_path / "b.mcap").samples, SAMPLES)


def test_an_mcap_whose_clock_stepped_back_keeps_the_order_of_recording(tmp_path):
    stepped = replace(SAMPLES, time=SAMPLES.time - 0.605 * (np.arange(300) >= 110))
    Maker().add_imu(stepped).write_chunks(tmp_path / "b.mcap", np.split(np.arange(300), 3))
    assert_same(read_recording(tmp_path / "b.mcap").samples, stepped)


@pytest.mark.parametrize("definition", [True, False])
def test_px4s_sensor_combined_is_turned_to_ros_axes(tmp_path, definition):
    maker = Maker()
    for time, gyro, accel in zip(SAMPLES.time, SAMPLES.gyro * [1, -1, -1], SAMPLES.accel * [1, -1, -1], strict=True):
        fields = round(time * 1e6), gyro.astype("f4"), 10_000, 0, accel.astype("f4"), 10_000
        maker.add("/fmu/out/sensor_combined", time, maker.new("px4_msgs/SensorCombined", *fields))
    file = data_file(maker.write(tmp_path / "b"))
    if not definition:
        with closing(sqlite3.connect(file)) as database:
            database.executescript("DROP TABLE message_definitions")
    assert_same(read_recording(file).samples, SAMPLES, 1e-6)


@pytest.mark.parametrize("ros1", [False, True])
def test_an_imu_nested_in_a_vendors_message_takes_the_outer_stamp(tmp_path, ros1):
    maker = Maker(ros1)
    for time, gyro, accel in zip(SAMPLES.time, SAMPLES.gyro, SAMPLES.accel, strict=True):
        imu = maker.imu(0, gyro, accel, flags=(-1, -1, -1))
        maker.add("/vn", time, maker.new("vendor/Reading", maker.header(time), "$VNYMR", imu))
    recording = read_recording(maker.write(tmp_path / "b.bag", "MCAP"))
    assert_same(recording.samples, SAMPLES)
    assert not recording.samples.disowned.any()
    assert re.search("every covariance to -1.*nested in vendor/msg/Reading", " ".join(recording.notes))


@pytest.mark.parametrize(
    ("other", "chosen"),
    [
        (SAMPLES, "/imu/data"),
        (random_samples(900, 300), "/a"),
        (replace(random_samples(900, 300), accel=np.full((900, 3), 0.01)), "/imu/data"),
    ],
    ids=["equal", "faster", "faster without gravity"],
)
def test_of_several_topics_the_best_is_chosen_and_named(tmp_path, other, chosen):
    bag = Maker().add_imu(other, "/a").add_imu(SAMPLES, "/imu/data").write(tmp_path / "b")
    assert f"Using the Imu topic {chosen}." in read_recording(bag).notes[0]
    assert_same(read_recording(bag, topic="a").samples, other)
    with pytest.raises(RioError, match=r"no Imu topic called /b\..*/imu/data"):
        read_recording(bag, topic="/b")


def test_a_gyro_and_an_accelerometer_on_separate_topics_are_joined(tmp_path):
    maker = Maker().add_imu(replace(SAMPLES, accel=0 * SAMPLES.accel), "/gyro/sample", flags=(-1, 0, -1))
    maker.add_imu(replace(SAMPLES, gyro=0 * SAMPLES.gyro), "/accel/sample", flags=(-1, -1, 0))
    samples = read_recording(maker.write(tmp_path / "b")).samples
    assert_same(samples, SAMPLES)
    assert samples.disowned is None


def test_a_bag_without_an_imu_lists_its_topics(tmp_path):
    maker = Maker()
    bag = maker.add("/chat", 1, maker.new("std_msgs/String", "hello")).write(tmp_path / "b")
    with pytest.raises(RioError, match=re.escape("no Imu topic. Its topics: /chat (std_msgs/msg/String)")):
        read_recording(bag)


@pytest.mark.parametrize("container", CONTAINERS)
def test_memory_does_not_grow_with_other_topics(tmp_path, container):
    maker = Maker(container == "ROS1").add_imu(SAMPLES)
    picture = maker.new("std_msgs/String", "x" * 100_000)
    for time in SAMPLES.time:
        maker.add("/camera", time, picture)
    bag = maker.write(tmp_path / "b.bag", container)
    tracemalloc.start()
    samples = Samples.join(list(stream_recording(bag)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(samples, SAMPLES)
    assert peak < data_file(bag).stat().st_size / 4


def test_a_chunk_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    bag = make_bag(tmp_path, SAMPLES, "MCAP", "STORAGE")
    monkeypatch.setattr(storage, "MAX_BLOCK_BYTES", 2 * data_file(bag).stat().st_size)
    with pytest.raises(RioError, match="over the limit"):
        read_recording(bag)


@pytest.mark.parametrize(
    ("kind", "definition"),
    [
        ('a/msg/B"""; {code} #', "sensor_msgs/Imu imu"),
        ("a/msg/B", "sensor_msgs/Imu imu; {code}"),
        ("a/msg/B", "sensor_msgs/Imu imu\nstring NAME='; {code} #"),
    ],
)
def test_code_in_a_message_definition_is_never_run(tmp_path, kind, definition):
    """rosbags generates Python from definitions."""
    file, code = data_file(make_bag(tmp_path, SAMPLES[:2], "SQLITE3")), f"open({str(tmp_path / 'ran')!r}, 'w')"
    kind, definition = kind.format(code=code), definition.format(code=code)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE topics SET type = ?", [kind])
        query = "UPDATE message_definitions SET topic_type = ?, encoded_message_definition = ?"
        database.execute(query, [kind, definition])
    with pytest.raises(RioError):
        read_recording(file)
    assert not (tmp_path / "ran").exists()
