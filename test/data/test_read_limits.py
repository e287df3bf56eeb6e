import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from made_bags import assert_same, make_bag, random_samples

from rio_ros import RioError
from rio_ros.data.readers import limits, read_recording, stream_recording
from rio_ros.data.readers.bags.storage import zstd

CAPPED = """
import resource, sys
from rio_ros import RioError
from rio_ros.data.readers import read_recording
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 64 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_recording(path)
    except RioError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_input_past_the_limits_is_refused_within_64_mib(tmp_path):
    zeros = bytes(100 * limits.MIB)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        archive.writestr("Gyroscope.csv", zeros)
    (tmp_path / "bomb.db3.zstd").write_bytes(zstd.compress(zeros))
    with zipfile.ZipFile(tmp_path / "claim.npz", "w") as archive, archive.open("time.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)})
    (tmp_path / "huge.csv").write_text("time,gx,gy,gz,ax,ay,az\n")
    os.truncate(tmp_path / "huge.csv", limits.MAX_FILE_BYTES + 1)
    (tmp_path / "line.csv").write_text("1," * 1000)
    os.truncate(tmp_path / "line.csv", limits.MAX_FILE_BYTES)
    (tmp_path / "chunk.mcap").write_bytes(b"\x89MCAP0\r\n\x06" + (2**30).to_bytes(8, "little"))
    os.truncate(tmp_path / "chunk.mcap", 2**31)

    paths = sorted(tmp_path.iterdir())
    result = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=True)
    assert ["the limit of" in line for line in result.stdout.splitlines()] == [True] * len(paths), result.stdout


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 99)
    (tmp_path / "imu.csv").write_text("time,gx,gy,gz,ax,ay,az\n" + "0,0,0,0,0,0,9\n" * 100)
    for path in (tmp_path / "imu.csv", make_bag(tmp_path, random_samples(100), "MCAP")):
        with pytest.raises(RioError, match="limit of 99 samples"):
            read_recording(path)


@pytest.mark.parametrize("name", ["../escaped.csv", "a/../../escaped.csv", "..\\escaped.csv", "{}/escaped.csv"])
def test_a_zip_that_names_a_path_outside_itself_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "walk.zip", "w") as archive:
        archive.writestr(name.format(tmp_path), "x")
    with pytest.raises(RioError, match="outside itself"):
        read_recording(tmp_path / "walk.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["walk.zip"]


def test_a_zipped_bag_is_read_and_a_cut_zip_refused(tmp_path):
    samples, path = random_samples(), tmp_path / "walk.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in make_bag(tmp_path, samples, "SQLITE3").iterdir():
            archive.write(file, f"walk/{file.name}")
            archive.writestr(f"__MACOSX/walk/._{file.name}", "x")
    assert_same(read_recording(path).samples, samples)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(RioError, match="damaged or cut short"):
        read_recording(path)


@pytest.mark.parametrize("order", "CF")
def test_an_npz_is_streamed_in_chunks(tmp_path, order):
    time = np.arange(70_000) / 200
    gyro = np.asarray(np.outer(time, [1, 2, 3]), ">f4", order)
    np.savez_compressed(tmp_path / "long.npz", time=time[:, None], gyro=gyro, accel=-gyro)
    chunks = list(stream_recording(tmp_path / "long.npz"))
    assert [len(chunk) for chunk in chunks] == [32_000, 32_000, 6_000]
    np.testing.assert_array_equal(np.concatenate([chunk.accel for chunk in chunks]), -gyro)
