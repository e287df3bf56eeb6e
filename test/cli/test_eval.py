import importlib.util
import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from rio_ros.cli import workers
from rio_ros.cli.main import main
from rio_ros.core.rotations import yawed
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.recording import Reference
from rio_ros.data.tracks import write_tum

SAMPLES, POSITION, ORIENTATION = simulate_walk(30, corners=((7, 90), (12, -140), (20, 60), (24, 170)))
TRUTH = Reference(SAMPLES.time[::10], POSITION[::10], ORIENTATION[::10])


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """walk.npz, and long.tum, which overshoots its reference by a tenth."""
    monkeypatch.chdir(tmp_path)
    save("walk.npz")
    write_tum(tmp_path / "long.tum", TRUTH.time, 1.1 * TRUTH.position)


def save(name, reference=TRUTH):
    own = {"ref_time": reference.time, "ref_position": reference.position} if reference else {}
    np.savez(name, time=SAMPLES.time, gyro=SAMPLES.gyro, accel=SAMPLES.accel, **own)


def evaluate(*arguments, status=0):
    assert main(["eval", *map(str, arguments), "--out", "out", "--overwrite"]) == status
    return json.loads(Path("out/metrics.json").read_text())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_models_modes_and_tracks_side_by_side(tmp_path, capsys):
    scores = evaluate("walk.npz", "--adaptation", "off", "--adaptation", "naive", "--track", "long.tum")["mean"]
    assert list(scores) == ["auto-off", "auto-naive", "long"]
    assert scores["long"]["drift_pct"] == pytest.approx(10, abs=0.01)
    assert scores["auto-off"]["vel_m_s"] < 0.6
    assert {"vel_in_95", "pos_in_95", "unfamiliar_pct"} <= scores["auto-off"].keys() - scores["long"].keys()
    printed, page = capsys.readouterr().out, Page(tmp_path / "out/report.html")
    for text in (printed, page.text):
        assert "no scaling" in text
        assert all(label in text and f"{figures['ate_m']:.2f}" in text for label, figures in scores.items())
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"]

    # What it wrote gives the same figures again.
    again = ["walk.npz", "--track", "out/tracks/auto-off", "--reference", "out/references/walk.tum"]
    assert main(["eval", *again, "--out", "again"]) == 0
    rescored = json.loads((tmp_path / "again/metrics.json").read_text())["mean"]["auto-off"]
    assert rescored == pytest.approx({name: scores["auto-off"][name] for name in rescored}, rel=1e-3, abs=1e-3)


def test_alignments_and_the_ronin_convention():
    def ate(*options):
        return evaluate("walk.npz", "--track", "long.tum", *options)["mean"]["long"]["ate_m"]

    from_origin = 0.1 * np.sqrt(np.mean(np.sum(POSITION[:, :2] ** 2, axis=1)))
    assert ate() == pytest.approx(0.1 * np.sqrt(POSITION[:, :2].var(axis=0).sum()), rel=0.01)
    assert ate("--alignment", "scaled") < 1e-4
    assert ate("--alignment", "none") == pytest.approx(from_origin, rel=0.01)
    assert ate("--convention", "ronin") == pytest.approx(from_origin / np.sqrt(2), rel=0.01)


def test_a_bag_reference_on_another_clock_with_a_jump_gives_the_clean_figures(tmp_path, capsys):
    clean = evaluate("walk.npz", "--track", "long.tum")["mean"]["long"]
    jumped = TRUTH.position + np.outer(TRUTH.time > 16, [30, 0, 0])
    write_bag(tmp_path / "bag", SAMPLES, replace(TRUTH, time=TRUTH.time + 500, position=jumped))
    result = evaluate("bag", "--track", "long.tum")["recordings"][0]
    assert result["clock_offset_s"] == pytest.approx(-500, abs=0.005)
    for name in ("ate_m", "vel_m_s", "drift_pct"):
        assert result["scores"]["long"][name] == pytest.approx(clean[name], rel=0.05)
    said = capsys.readouterr().err
    assert "Jumps in the reference: 1" in said
    assert "ahead of" in said


def test_a_dataset_is_scored_as_published_unless_its_clock_is_far_off():
    save("jump.npz", replace(TRUTH, position=TRUTH.position + np.outer(TRUTH.time > 16, [30, 0, 0])))
    save("late.npz", replace(TRUTH, time=TRUTH.time + 2))
    assert evaluate("jump.npz", "--track", "long.tum")["mean"]["long"]["ate_m"] > 10
    assert evaluate("jump.npz", "--track", "long.tum", "--repair", "always")["mean"]["long"]["ate_m"] < 1
    assert evaluate("late.npz", "--track", "long.tum")["recordings"][0]["clock_offset_s"] == pytest.approx(-2, abs=0.01)


@pytest.mark.parametrize(
    ("scale", "turn_rate", "cause"),
    [(1.2, 0, "the speed: the distance came out 20 % too long"), (1, 0.04, "the heading")],
)
def test_the_report_opens_with_the_error_a_baseline_and_the_cause(tmp_path, scale, turn_rate, cause):
    steps = yawed(np.diff(TRUTH.position, axis=0, prepend=0), turn_rate * TRUTH.time)
    write_tum(tmp_path / "off.tum", TRUTH.time, scale * np.cumsum(steps, axis=0))
    end = evaluate("walk.npz", "--track", "off.tum")["mean"]["off"]["end_m"]
    opening = Page(tmp_path / "out/report.html").text.split("Recording")[0]
    assert all(words in opening for words in (f"off ended {end:.1f} m from", "standing still", cause))


def test_an_outage_is_scored_beside_the_held_speed(tmp_path):
    """The reference doubles its pace at the failure, so holding the speed covers half of the way."""
    position = TRUTH.position + (TRUTH.position - TRUTH.position[300]) * (TRUTH.time > 15)[:, None]
    save("faster.npz", replace(TRUTH, position=position))
    write_tum(tmp_path / "same.tum", TRUTH.time, yawed(position, 1.0) + 7)
    scores = evaluate("faster.npz", "--track", "same.tum", "--teach-until", 15)["mean"]
    assert scores["same"]["end_m"] < 0.01
    assert scores["held-speed"]["drift_pct"] == pytest.approx(50, abs=4)
    assert scores["held-speed"]["end_m"] == pytest.approx(np.linalg.norm(position[-1] - position[300]) / 2, rel=0.2)


def test_a_warning_of_several_methods_is_said_once(capsys):
    np.savez("g.npz", **dict(np.load("walk.npz")) | {"accel": SAMPLES.accel / 9.80665})
    evaluate("g.npz", "--adaptation", "off", "--adaptation", "naive")
    assert capsys.readouterr().err.count("is in g") == 1


def test_markup_in_names_stays_text(tmp_path):
    name, track, topic = "<img src=x onerror=alert(1)>$^{{7*7}}$", "<script>alert(2)&amp;", '"><b>reference'
    save(f"{name}.npz")
    (tmp_path / "long.tum").rename(f"{track}.tum")
    write_tum(tmp_path / f"{topic}.tum", TRUTH.time, TRUTH.position)
    evaluate(f"{name}.npz", "--track", f"{track}.tum", "--reference", f"{topic}.tum")
    page = Page(tmp_path / "out/report.html")
    assert all(text in page.text for text in (name, track, topic))
    assert page.tags.count("img") == 1
    assert not {"script", "b"} & set(page.tags)


def test_a_bad_input_among_many_costs_only_its_own_row(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(workers, "worker_count", lambda inputs: 2)
    (tmp_path / "set/test").mkdir(parents=True)
    for name, factor in (("a-1", 1.1), ("a-2", 1.3), ("b-1", 1.4), ("b-2", None)):
        save(f"set/test/{name}.npz", factor and TRUTH)
        write_tum(tmp_path / f"theirs/{name}.tum", TRUTH.time, (factor or 1) * TRUTH.position)
    numbers = evaluate("set", "--track", "theirs", status=1)
    assert numbers["sources"]["a"]["theirs"]["drift_pct"] == pytest.approx(20, abs=0.01)
    assert numbers["mean"]["theirs"]["drift_pct"] == pytest.approx(30, abs=0.01)
    assert "no reference" in numbers["recordings"][3]["refusal"]
    assert "1 of 4 inputs were not scored" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.npz", "No such file"),
        ("bare.npz", "no reference"),
        ("walk.npz --model long.tum", "long.tum"),
        ("walk.npz --track absent.tum", "absent.tum"),
        ("walk.npz --adaptation off --track later.tum", "share less than"),
        ("walk.npz --reference later.tum", "another clock"),
        ("walk.npz bare.npz --track long.tum", "one track"),
        ("walk.npz bare.npz --reference long.tum", "one input only"),
        ("walk.npz other/walk.npz", "both be written as walk"),
        ("walk.npz --track other", "holds no walk.csv"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, capsys, arguments, cause):
    save("bare.npz", None)
    (tmp_path / "other").mkdir()
    write_tum(tmp_path / "later.tum", TRUTH.time + 1e9, np.outer(TRUTH.time, [1, 0, 0]))
    assert main(["eval", *arguments.split(), "--out", "out"]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(tmp_path, capsys):
    reference = tmp_path / "out/references/walk.tum"
    write_tum(reference, TRUTH.time + 1, TRUTH.position)
    before = reference.read_bytes()
    assert main(["eval", "walk.npz", "--reference", str(reference), "--out", "out"]) == 1
    assert "overwrite" in capsys.readouterr().err
    assert reference.read_bytes() == before


def test_tracks_alone_need_no_torch(tmp_path, pytestconfig):
    code = (
        "import sys; from rio_ros.cli.main import main; assert main(sys.argv[1:]) == 0 and 'torch' not in sys.modules"
    )
    arguments = ["eval", tmp_path / "walk.npz", "--track", tmp_path / "long.tum", "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", code, *arguments], cwd=pytestconfig.rootpath, check=True)


def test_the_figures_agree_with_the_independent_scorer(real_data, tmp_path):
    pytest.importorskip("pandas")
    spec = importlib.util.spec_from_file_location("scorer", real_data / "score.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    sources = ("kipd", "mall", "rocip", "morpinet")  # poses, waypoints, jumps and a lever arm
    inputs = [min(real_data.glob(f"corpus/*/test/{source}-*.npz")) for source in sources]
    for path, result in zip(inputs, evaluate(*inputs, "--adaptation", "off")["recordings"], strict=True):
        theirs = scorer.score(np.load(path), *scorer.read_result(tmp_path / "out/tracks/auto-off", path.stem))
        ours = result["scores"]["auto-off"]
        assert {name: ours[name] for name in theirs} == pytest.approx(theirs, rel=1e-3, abs=1e-3)
