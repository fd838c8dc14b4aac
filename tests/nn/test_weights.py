import os
from pathlib import Path

import numpy as np
import pytest

import gradviz as gv
from gradviz import nn
from tests.hard_names import HARD_NAMES

SAMPLE = Path(__file__).parents[1] / "samples" / "weights-v1.npz"


def new_model(seed=0):
    return nn.Sequential(nn.Linear(2, 2, rng=seed), nn.BatchNorm(2, eps=0))


def refused(path, message):
    model = new_model(7)
    before = model.state_dict()
    with pytest.raises(gv.GradvizError, match=message):
        model.load_weights(path)
    np.testing.assert_equal(model.state_dict(), before)


def test_the_kept_sample_loads():
    model = new_model().eval()
    model.load_weights(SAMPLE)
    # [[1, 2], [3, 4]] @ [1, 1] + [0.5, -0.5], less the means (1.5, 0.5), over the roots of (4, 9)
    assert model([[1.0, 1.0]]).tolist() == [[1, 2]]
    assert model[1].num_batches_tracked.item() == 3


def test_round_trip_keeps_the_parameters_themselves(tmp_path):
    model, other = new_model(), new_model(1)
    model(np.eye(2))
    model.save_weights(tmp_path / "重み")
    held = other.parameters()
    other.load_weights(tmp_path / "重み")
    np.testing.assert_equal(other.state_dict(), model.state_dict())
    assert all(p is q for p, q in zip(held, other.parameters(), strict=True))
    assert os.listdir(tmp_path) == ["重み"]
    with np.load(tmp_path / "重み", allow_pickle=False) as archive:
        assert set(archive) == {"__gradviz_weights__", *model.state_dict()}


def test_any_name_can_be_saved(tmp_path):
    model, names = nn.Module(), ["file", "allow_pickle", *HARD_NAMES]
    for k, name in enumerate(names):
        setattr(model, name, gv.param(k))
    model.save_weights(tmp_path / "w.npz")
    for parameter in model.parameters():
        parameter.data = -1
    model.load_weights(tmp_path / "w.npz")
    assert [p.item() for p in model.parameters()] == list(range(len(names)))


def test_numpys_own_archives_load_in_the_models_type(tmp_path):
    np.savez_compressed(tmp_path / "w.npz", weight=[[0.5]], bias=[2])
    layer = nn.Linear(1, 1, dtype=np.float32)
    layer.load_weights(tmp_path / "w.npz")
    assert (layer([2.0]).item(), layer.bias.dtype) == (3, np.float32)
    with pytest.raises(gv.GradvizError, match=r"`bias`.*float32"):
        layer.load_state_dict({"weight": [[1.0]], "bias": [1e300]})


def test_a_state_dict_is_a_copy():
    model = new_model()
    model.state_dict()["0.bias"][:] = 9
    assert model[0].bias.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"1.bias": np.zeros(3)}, r"`1.bias` has shape \(3,\), but the model's has \(2,\)"),
        ({"1.bias": 0.0}, r"`1.bias` has shape \(\)"),
        ({"1.bias": None}, "`1.bias` is missing"),
        ({"2.bias": np.zeros(2)}, "`2.bias` is not in the model"),
        ({"1.bias": ["a", "b"]}, "`1.bias` does not hold real numbers"),
        ({"1.bias": np.array([{}, {}])}, "`1.bias`.*pickled"),
        ({"1.num_batches_tracked": 0.5}, "num_batches_tracked"),
        ({"__gradviz_weights__": 2}, "version 2.*Upgrade"),
        ({"__gradviz_weights__": "one"}, "version is damaged"),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(tmp_path, change, message):
    arrays = {**new_model().state_dict(), **change}
    np.savez(tmp_path / "w.npz", **{k: v for k, v in arrays.items() if v is not None})
    refused(tmp_path / "w.npz", message)


def test_damaged_files_change_nothing(tmp_path):
    path, whole = tmp_path / "w.npz", SAMPLE.read_bytes()
    refused(path, "Cannot open")
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        refused(path, "cut short")
    path.write_bytes(whole.replace(np.float64(3).tobytes(), np.float64(5).tobytes()))
    refused(path, "`0.weight` is damaged")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_older_file(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    path = tmp_path / "w.npz"
    path.write_bytes(b"older")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(gv.GradvizError if isinstance(failure, OSError) else KeyboardInterrupt):
        new_model().save_weights(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"older", ["w.npz"])


def test_saving_makes_missing_folders(tmp_path):
    new_model().save_weights(tmp_path / "runs" / "w.npz")
    assert os.listdir(tmp_path / "runs") == ["w.npz"]
