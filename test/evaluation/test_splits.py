import pytest

from rio_ros import RioError
from rio_ros.data.splits import expand_inputs, splits_of


def make(root, *files, **texts):
    for name, text in (dict.fromkeys(files, "") | texts).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def found(root, split):
    return [str(path.relative_to(root)) for path in expand_inputs([root], split)]


def test_ronin_lists_reach_sequences_a_level_down(tmp_path, capsys):
    make(tmp_path, "train_1/a000_1/data.hdf5", "seen/a001_2/data.hdf5", "unseen/a050_1/data.hdf5")
    lists = {"train": "# comment\na000_1,bag\na007_3\n\n", "test_seen": "a001_2\n", "test_unseen": "a050_1\n"}
    make(tmp_path, **{f"lists/list_{split}.txt": text for split, text in lists.items()})
    assert found(tmp_path, "test") == ["seen/a001_2", "unseen/a050_1"]
    assert found(tmp_path, "test_unseen") == ["unseen/a050_1"]
    assert capsys.readouterr().err == ""
    assert found(tmp_path, "train") == ["train_1/a000_1"]
    assert "a007_3" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["test_list.txt", "list_test_publish_v2.txt"])
def test_tlio_and_ridi_lists_as_an_editor_saves_them(tmp_path, name):
    make(tmp_path, "1/x", "2/x", "3/x", **{name: "\ufeff3\r\n1 \r\n"})
    assert found(tmp_path, "test") == ["3", "1"]
    with pytest.raises(RioError, match=r"no val split\. Choose from test,"):
        found(tmp_path, "val")


def test_a_list_with_none_of_its_sequences_is_refused(tmp_path):
    make(tmp_path, **{"test_list.txt": "a\nb\n"})
    with pytest.raises(RioError, match="Unpack"):
        found(tmp_path, "test")


def test_split_folders_plain_folders_and_single_recordings(tmp_path):
    make(tmp_path, "train/b.npz", "train/a.npz", "train/._a.npz", "test/c.npz", "bag/metadata.yaml")
    assert splits_of(tmp_path) == ["train", "test"]
    assert found(tmp_path, "test") == ["test/c.npz"]
    assert found(tmp_path / "train", "test") == ["a.npz", "b.npz"]
    named = [tmp_path / "bag", tmp_path / "test/c.npz", tmp_path / "absent.bag"]
    assert expand_inputs([*named, tmp_path / "test"], "val") == named
