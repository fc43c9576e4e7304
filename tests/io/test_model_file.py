import datetime
import io
import json
import subprocess
import sys
import zlib
from dataclasses import dataclass, replace
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.exceptions import NotFittedError

import byroad
from byroad import ByroadError
from byroad.io.model_file.archive import open_model_file
from byroad.io.model_file.values import Reader, Writer
from byroad.models.base import RoadRegressor
from byroad.models.boost.stage1 import first_stage
from byroad.models.gathering import gather_training
from byroad.models.registry import KINDS, estimator_class
from byroad.support.arrays import Floats

NETWORK, HOMES = toys.town(80, side=5)
NEW = toys.town(20, side=5, seed=1)[1]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each kind's model, and the file that it was saved to."""
    folder, models = tmp_path_factory.mktemp("models"), {}
    for kind in KINDS:
        models[kind] = estimator_class(kind)(NETWORK).fit(HOMES, HOMES.price, np.arange(80) // 2), folder / kind
        byroad.save(*models[kind])
    return models


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(contents, path, renew_checksums=True, compression=ZIP_STORED):
    if renew_checksums:
        sums = {name: zlib.crc32(data) for name, data in contents.items() if name != "byroad.json"}
        contents = contents | {"byroad.json": json.dumps(json.loads(contents["byroad.json"]) | {"checksums": sums})}
    with ZipFile(path, "w", compression) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def round_trip(value, hint):
    with ZipFile(io.BytesIO(), "w") as archive:
        return Reader(archive).decode(json.loads(json.dumps(Writer(archive).encode(value, "value"))), hint)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_gives_the_very_same_answers(saved, kind):
    model, path = saved[kind]
    loaded = byroad.load(path)
    assert type(loaded) is type(model)
    assert (loaded.schema_, loaded.release_, loaded.fit_date_) == (model.schema_, model.release_, model.fit_date_)
    assert loaded.get_params() | {"network": None} == model.get_params() | {"network": None}
    pd.testing.assert_frame_equal(loaded.predict_table(NEW), model.predict_table(NEW), check_exact=True)
    pd.testing.assert_frame_equal(loaded.comparables(NEW[:2]), model.comparables(NEW[:2]), check_exact=True)
    np.testing.assert_array_equal(loaded.held_out_predictions(), model.held_out_predictions())


@pytest.mark.parametrize("kind", KINDS)
def test_saving_again_gives_the_same_bytes(saved, kind, tmp_path):
    byroad.save(byroad.load(saved[kind][1]), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved[kind][1].read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_needs_no_kernel_compiled_anew(saved, kind):
    def compiled():
        modules = [module for name, module in sys.modules.items() if name.startswith("byroad.")]
        return sum(len(each.overloads) for m in modules for each in vars(m).values() if hasattr(each, "py_func"))

    saved[kind][0].predict_table(NEW)
    before = compiled()
    byroad.load(saved[kind][1]).predict_table(NEW)
    assert compiled() == before > 0


@pytest.mark.parametrize("kind", ["knn", "kriging", "propagation"])
def test_a_file_of_another_revision_is_fitted_again_as_before_and_says_so(saved, kind, monkeypatch, caplog):
    model, path = saved[kind]
    before = path.read_bytes()
    monkeypatch.setattr(type(model), "revision", model.revision + 1)
    loaded = byroad.load(path)
    assert "byroad refit" in caplog.text
    assert loaded.get_params() | {"network": None} == model.get_params() | {"network": None}
    assert (loaded.settings_, loaded.schema_, path.read_bytes()) == (model.settings_, model.schema_, before)
    np.testing.assert_allclose(loaded.predict(NEW), model.predict(NEW))


def test_a_file_that_is_fitted_again_keeps_its_grouping_whatever_would_be_found_now(tmp_path, monkeypatch):
    twice = pd.concat([HOMES, HOMES.assign(price=HOMES.price * 1.1)])
    training = gather_training(NETWORK, twice.geometry, twice.price, None).grouped(np.arange(160, dtype=np.int32))
    byroad.save(model := byroad.RoadKriging(NETWORK).fit_training(training), tmp_path / "model")
    monkeypatch.setattr(byroad.RoadKriging, "revision", 0)
    np.testing.assert_allclose(byroad.load(tmp_path / "model").predict(NEW), model.predict(NEW))


def test_a_change_to_the_street_measures_does_not_pass_in_silence(saved, monkeypatch, caplog):
    byroad.load(saved["boost"][1])
    assert "byroad refit" not in caplog.text
    measure = first_stage.measure_streets
    monkeypatch.setattr(first_stage, "measure_streets", lambda *given, brief: measure(*given, brief).iloc[:, ::-1])
    assert open_model_file(saved["boost"][1]).model is None


def test_a_learned_class_may_change_its_fields(saved, tmp_path, caplog):
    contents = members(saved["knn"][1])
    contents["learned.json"] = contents["learned.json"].replace(b'"n_neighbors"', b'"k"')
    assert byroad.load(rezip(contents, tmp_path / "renamed")).fitted_ == saved["knn"][0].fitted_
    assert "byroad refit" in caplog.text


def test_a_subclass_is_saved_with_its_own_options(tmp_path):
    class Shifted(byroad.RoadKNN):
        def __init__(self, network, shifts=None):
            super().__init__(network)
            self.shifts = shifts

        def _predict(self, places):
            return super()._predict(places) + self.shifts.sum()

    model = Shifted(NETWORK, pd.Series([1.0, 2.0], pd.to_datetime(["2020", "2021"]), name="by")).fit(HOMES, HOMES.price)
    byroad.save(model, tmp_path / "model")
    loaded = byroad.load(tmp_path / "model")
    pd.testing.assert_series_equal(loaded.shifts, model.shifts)
    np.testing.assert_array_equal(loaded.predict(NEW), model.predict(NEW))
    RoadRegressor.subclasses.remove(Shifted)
    with pytest.raises(ByroadError, match=r"no model 'Shifted'.*import it first"):
        byroad.load(tmp_path / "model")


def test_a_model_that_could_not_be_opened_is_not_saved(saved, tmp_path):
    model = byroad.load(saved["knn"][1])
    model.fitted_ = replace(model.fitted_, min_distance=-1.0)
    with pytest.raises(ByroadError, match="could not be opened"):
        byroad.save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("kind", "others"), [("knn", {"lightgbm", "qdldl", "matplotlib"}), ("boost", {"lightgbm"})])
def test_loading_and_predicting_import_no_needless_library(saved, kind, others):
    script = f"import sys, byroad; byroad.load(sys.argv[1]); print(*{others} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script, saved[kind][1]], capture_output=True, text=True, check=True)
    assert done.stdout.split() == []


def test_only_a_fitted_estimator_can_be_saved(tmp_path):
    with pytest.raises(NotFittedError):
        byroad.save(byroad.RoadKNN(NETWORK), tmp_path / "model")
    with pytest.raises(ByroadError, match="can't hold a Network"):
        byroad.save(NETWORK, tmp_path / "model")
    assert not list(tmp_path.iterdir())


COLUMNS = {
    "floats": np.array([1.5, np.nan, np.inf], np.float32),
    "long ids": pd.array([2**62 + 1, None, 3], "Int64"),
    "flags": pd.array([True, None, False], "boolean"),
    "text": ["007", None, "Liège\0</b>"],
    "category": pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
    "moments": pd.to_datetime(["2020-01-01", None, "2021-06-01"]).tz_localize("Europe/Brussels"),
    "months": pd.period_range("2020-01", periods=3, freq="M"),
    "waits": pd.to_timedelta([1, None, 3], "D"),
    "days": [datetime.date(2020, 1, 1), None, datetime.date(1890, 1, 1)],
    "money": [Decimal("1.10"), None, Decimal("2.25")],
    "mixed": [["primary", "secondary"], "primary", 2**70],
    "tags": [{"a": 1}, None, {"b": [True]}],
    "nothing": [None, None, None],
    7: [1, 2, 3],
}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("text", drop=False),
        pd.DataFrame(COLUMNS).set_index(["long ids", 7]),
        pd.DataFrame([[1, 2]], columns=["twice", "twice"], index=[5]),
        pd.DataFrame(index=range(4)),
        pd.DataFrame(index=pd.RangeIndex(1, 4, name="row")),
        pd.DataFrame(index=["a", 1]),
    ],
)
def test_a_table_keeps_its_columns_dtypes_and_index(table):
    pd.testing.assert_frame_equal(round_trip(table, pd.DataFrame), table, check_column_type=False)


def test_cells_that_arrow_cannot_hold_are_kept_as_text():
    table = pd.DataFrame({"bins": pd.cut([1], [0, 2]), "shape": toys.points((0, 0)).geometry, "wave": 1j})
    assert round_trip(table, pd.DataFrame).iloc[0].tolist() == ["(0, 2]", "POINT (500000 5600000)", "1j"]


def test_the_roads_attributes_are_saved(tmp_path):
    roads = toys.roads([(0, 0), (99, 0)], [(99, 0), (99, 99)], lanes=[2, ["1", "2"]], name=["A", None])
    network = byroad.Network.from_lines(roads)
    byroad.save(byroad.RoadKNN(network).fit(toys.points((5, 5), (50, 5)), [1, 2]), tmp_path / "model")
    pd.testing.assert_frame_equal(byroad.load(tmp_path / "model").network.attributes, network.attributes)


@dataclass(frozen=True)
class Part:
    count: int
    numbers: Floats | None = None
    labels: tuple[str, ...] = ()


@pytest.mark.parametrize(
    "value", [Part("3"), Part(1.5), Part(1, np.arange(3)), Part(1, None, (1,)), Part(1, Part(1)), {"size": 1}]
)
def test_a_value_must_be_what_its_annotation_says(value):
    with pytest.raises(ValueError, match="not what belongs there"):
        round_trip(value, Part)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_cut_off_file_is_refused(saved, share, tmp_path):
    whole = saved["knn"][1].read_bytes()
    (tmp_path / "cut").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ByroadError, match="cut off"):
        byroad.load(tmp_path / "cut")


def test_a_flipped_bit_is_refused_or_changes_nothing(saved, tmp_path):
    model, path = saved["knn"]
    expected, refused = model.predict(NEW), 0
    for at in np.random.default_rng(0).integers(0, path.stat().st_size, 60):
        flipped = bytearray(path.read_bytes())
        flipped[at] ^= 1 << at % 8
        (tmp_path / "flipped").write_bytes(flipped)
        try:
            np.testing.assert_array_equal(byroad.load(tmp_path / "flipped").predict(NEW), expected)
        except ByroadError:
            refused += 1
    assert refused > 40


def test_an_edit_with_a_zip_tool_is_refused_and_zipping_again_is_not(saved, tmp_path):
    contents = members(saved["knn"][1])
    assert byroad.load(rezip(contents, tmp_path / "same", False, ZIP_DEFLATED)).fitted_ == saved["knn"][0].fitted_
    with pytest.raises(ByroadError, match="does not match its own header"):
        byroad.load(rezip(contents | {"given/rows/values.npy": npy(np.ones(80))}, tmp_path / "edited", False))


def test_a_newer_file_says_so(tmp_path):
    with pytest.raises(ByroadError, match=r"newer byroad.*Upgrade"):
        byroad.load(rezip({"byroad.json": '{"format": 3, "layout": "new"}'}, tmp_path / "newer", False))


def test_a_file_that_would_unpack_to_far_more_than_its_size_is_refused(saved, tmp_path):
    contents = members(saved["knn"][1]) | {"given.json": bytes(20_000_000)}
    with pytest.raises(ByroadError, match="would unpack to 20 MB"):
        byroad.load(rezip(contents, tmp_path / "bomb", compression=ZIP_DEFLATED))


def test_other_files_are_refused(tmp_path):
    with pytest.raises(ByroadError, match="There is no model file"):
        byroad.load(tmp_path / "missing")
    with pytest.raises(ByroadError, match="not a byroad model file"):
        byroad.load(rezip({"roads.shp": "lines"}, tmp_path / "roads.zip", False))


@pytest.mark.parametrize(
    "data",
    [npy(np.array([print] * 80)), npy(np.ones(80)).replace(b"(80,), }" + b" " * 10, b"(800000000000,), }"), b""],
    ids=["pickle", "false shape", "empty"],
)
def test_an_array_that_is_not_plain_numbers_is_never_read(saved, data, tmp_path):
    with pytest.raises(ByroadError, match="damaged"):
        byroad.load(rezip(members(saved["knn"][1]) | {"given/rows/values.npy": data}, tmp_path / "altered"))


def arrays_in(contents, part=""):
    names = [name for name in contents if name.startswith(part) and name.endswith(".npy")]
    return {name: array for name in names if (array := np.load(io.BytesIO(contents[name]))).size}


def spoilt(array):
    """The array with its last row missing, and with a wild number in it."""
    yield array[:-1]
    for wild in {"i": [-(2**30), 2**30], "f": [np.inf]}.get(array.dtype.kind, []) if array.itemsize > 2 else []:
        changed = array.copy()
        changed.flat[array.size // 2] = wild
        yield changed


def test_any_bad_array_of_the_network_or_rows_is_refused_with_the_right_checksums(saved, tmp_path):
    contents = members(saved["knn"][1])
    arrays = arrays_in(contents, "given")
    assert len(arrays) > 12
    for name, array in arrays.items():
        for changed in spoilt(array):
            with pytest.raises(ByroadError, match="damaged"):
                byroad.load(rezip(contents | {name: npy(changed)}, tmp_path / "altered"))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["boost", "kriging", "propagation"])
def test_a_bad_index_in_the_fitted_state_is_refused_or_harmless(saved, kind, tmp_path):
    contents, refused = members(saved[kind][1]), 0
    for name, array in arrays_in(contents, "learned/fitted").items():
        if array.dtype.kind == "i" and not any(f"/{later}/" in name for later in "123"):  # the first of like learners
            try:
                wild = npy(np.full_like(array, min(2**30, np.iinfo(array.dtype).max)))
                model = open_model_file(rezip(contents | {name: wild}, tmp_path / "altered")).model
            except ByroadError:
                refused += 1
            else:
                assert model is None or np.isfinite(model.predict(NEW)).all()
    assert refused > 0


@pytest.mark.parametrize(
    ("old", "new"),
    [('"n_neighbors": "auto"', '"unknown": 1'), ('"max_access": 1000.0', '"max_access": -1'), ('"edge"', '"x"')],
)
def test_bad_json_is_refused_with_the_right_checksums(saved, old, new, tmp_path):
    contents = members(saved["knn"][1])
    with pytest.raises(ByroadError, match="damaged"):
        byroad.load(
            rezip(
                contents | {"given.json": contents["given.json"].replace(old.encode(), new.encode())},
                tmp_path / "altered",
            )
        )
