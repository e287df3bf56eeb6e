import json
import sys

import numpy as np
import pytest
from made_bags import assert_same, random_samples
from scipy.spatial.transform import Rotation

from rio_ros import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import read_recording

SAMPLES = random_samples(start=0)
POSITION = np.outer(SAMPLES.time, [1, 2, 0.1])
XYZW = Rotation.from_rotvec(np.outer(1 + SAMPLES.time, [0.1, 0.2, 0.3])).as_quat()
WXYZ = np.roll(XYZW, 1, axis=1)


def save(path, columns, header=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")


def check(path):
    recording = read_recording(path, reference="auto")
    assert_same(recording.samples, SAMPLES)
    assert recording.samples.orientation is None  # the reference must not reach an estimate
    np.testing.assert_allclose(recording.reference.time, SAMPLES.time, atol=1e-9)
    np.testing.assert_allclose(recording.reference.position, POSITION)
    np.testing.assert_allclose(recording.reference.orientation, XYZW)
    assert read_recording(path).reference is None


@pytest.mark.parametrize(("folder", "extra"), [("state_groundtruth_estimate0", 9), ("mocap0", 0)])
def test_euroc_and_tum_vi(tmp_path, folder, extra):
    names = ["#timestamp [ns]", *(f"{sensor}_RS_S_{axis}" for sensor in "wa" for axis in "xyz")]
    save(tmp_path / "mav0/imu0/data.csv", [SAMPLES.time * 1e9, SAMPLES.gyro, SAMPLES.accel], ",".join(names))
    names = ["#timestamp", *(f"p_RS_R_{a} [m]" for a in "xyz"), *(f"q_RS_{a} []" for a in "wxyz"), *["v"] * extra]
    columns = [SAMPLES.time * 1e9, POSITION, WXYZ, np.ones((300, extra))]
    save(tmp_path / "mav0" / folder / "data.csv", columns, ", ".join(names))
    for path in ("", "mav0", "mav0/imu0/data.csv"):
        check(tmp_path / path)


def test_ridi(tmp_path):
    names = [f"{kind}_{axis}" for kind in ("gyro", "acce", "linacce", "pos") for axis in "xyz"]
    columns = [np.arange(300), SAMPLES.time * 1e9, SAMPLES.gyro, SAMPLES.accel, SAMPLES.gyro, POSITION, WXYZ]
    save(tmp_path / "processed/data.csv", columns, ",".join(["", "time", *names, *(f"ori_{a}" for a in "wxyz")]))
    check(tmp_path)


def test_oxiod(tmp_path):
    stamps, gravity = np.full(300, 1.4955e11), np.tile([0, -0.6, -0.8], (300, 1))
    imu = [stamps, POSITION, SAMPLES.gyro, gravity, -SAMPLES.accel / 9.80665 - gravity, POSITION]
    save(tmp_path / "imu3.csv", imu)
    save(tmp_path / "vi3.csv", [stamps, np.arange(300), POSITION, XYZW])
    check(tmp_path)
    save(tmp_path / "imu4.csv", imu)
    check(tmp_path / "imu3.csv")
    with pytest.raises(RioError, match=r"several recordings \(imu3.csv, imu4.csv\)"):
        read_recording(tmp_path)


@pytest.mark.parametrize("in_world", [True, False])
@pytest.mark.parametrize("tilt", [0, 1.5])
def test_tlios_frame_is_found_from_the_data(tmp_path, in_world, tilt):
    time = np.arange(2000) / 200
    attitude = Rotation.from_euler("ZYX", np.column_stack([0.5 * time, 0.1 * np.sin(6 * time), tilt + 0 * time]))
    gyro = np.vstack([[0, 0, 0], (attitude[:-1].inv() * attitude[1:]).as_rotvec() * 200])
    accel = attitude.apply([0, 0, 9.81], inverse=True)
    stored = [attitude.apply(gyro), attitude.apply(accel)] if in_world else [gyro, accel]
    position = np.outer(time, [1, 0, 0])
    np.save(tmp_path / "imu0_resampled.npy", np.column_stack([time * 1e6, *stored, attitude.as_quat(), position, gyro]))
    recording = read_recording(tmp_path, reference="auto")
    assert_same(recording.samples, Samples(time, gyro, accel))
    np.testing.assert_allclose(recording.reference.position, position)


def test_ronin_without_h5py_names_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "data.hdf5").write_bytes(b"\x89HDF\r\n\x1a\n")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(RioError, match="pip install h5py"):
        read_recording(tmp_path)


def test_ronin_is_calibrated_and_starts_at_its_start_frame(tmp_path):
    h5py = pytest.importorskip("h5py")
    info = {"imu_init_gyro_bias": [1, 2, 3], "imu_acce_bias": [3, 2, 1], "imu_acce_scale": [2, 4, 8], "start_frame": 20}
    with h5py.File(tmp_path / "data.hdf5", "w") as file:
        file["synced/time"], file["pose/tango_pos"] = SAMPLES.time, POSITION
        file["synced/gyro_uncalib"] = SAMPLES.gyro + info["imu_init_gyro_bias"]
        file["synced/acce"] = SAMPLES.accel / info["imu_acce_scale"] + info["imu_acce_bias"]
    with pytest.raises(RioError, match=r"needs an info\.json"):
        read_recording(tmp_path)
    (tmp_path / "info.json").write_text(json.dumps(info))
    recording = read_recording(tmp_path, reference="auto")
    assert_same(recording.samples, SAMPLES[20:])
    np.testing.assert_allclose(recording.reference.position, POSITION[20:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"gyro": SAMPLES.gyro.T}, r"gyro has the shape \(3, 300\)"),
        ({"accel": None}, "accel is missing"),
        ({"time": np.array([print], object)}, "holds object values"),
    ],
)
def test_a_wrong_npz_is_refused_with_the_cause(tmp_path, change, cause):
    arrays = {name: values for name, values in (vars(SAMPLES) | change).items() if values is not None}
    np.savez(tmp_path / "walk.npz", **arrays)
    with pytest.raises(RioError, match=cause):
        read_recording(tmp_path / "walk.npz")


def test_the_real_references_end_where_they_should(real_data):
    cases = [case for case in json.loads((real_data / "inputs/cases.json").read_text()) if case["reference"]]
    assert cases
    for case in cases:
        position = read_recording(
            real_data / "inputs" / case["name"] / case["input"], reference="auto"
        ).reference.position
        distance = np.linalg.norm(position[-1] - position[0])
        assert distance == pytest.approx(case["reference"]["start_to_end_m"], abs=0.01), case["name"]
