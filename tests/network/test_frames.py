"""A plain DataFrame must give what the GeoDataFrame of the same points gives."""

import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import byroad

ROADS, HOMES = toys.town(60)
DEGREES = HOMES.to_crs(4326).geometry
PLACED = {
    "degrees, latitude first": {"Lat": DEGREES.y, "Lon": DEGREES.x},
    "longer names": {"gps_longitude": DEGREES.x, "gps_latitude": DEGREES.y, "crs": "WGS 84"},
    "degrees as text": {"lon": DEGREES.x.map(repr), "lat": DEGREES.y.map(repr)},
    "the roads' CRS": {"x": HOMES.geometry.x, "y": HOMES.geometry.y},
    "degrees called x and y": {"x": DEGREES.x, "y": DEGREES.y},
    "WKT": {"place": DEGREES.to_wkt(rounding_precision=-1)},
    "EWKT": {"place": "SRID=3857;" + HOMES.to_crs(3857).geometry.to_wkt()},
    "Shapely's objects": {"geometry": pd.Series(list(HOMES.geometry), dtype=object)},
    "a geometry column": {"geometry": HOMES.to_crs(3857).geometry},
}
FRAME = pd.DataFrame({"lon": DEGREES.x, "lat": DEGREES.y, "area": HOMES["area"]})


@pytest.mark.parametrize("how", PLACED)
def test_frame_is_placed_as_its_geodataframe(how):
    frame = pd.DataFrame({"area": HOMES["area"], **PLACED[how]})
    np.testing.assert_allclose(ROADS.distance(frame, frame[::-1]), ROADS.distance(HOMES, HOMES[::-1]), atol=1e-3)


@pytest.mark.parametrize("how", PLACED)
def test_read_points_takes_a_frame_and_keeps_its_index(how):
    frame = pd.DataFrame({"rent": "$1,250.00", "mixed": [1, "a"] * 30, **PLACED[how]})[::-1]
    points = byroad.read_points(frame, crs=toys.CRS if how in ("the roads' CRS", "Shapely's objects") else None)
    assert points.to_crs(toys.CRS).distance(HOMES[::-1]).max() < 1e-3
    assert (list(points.index), points["rent"][0], points.attrs["units"]) == (list(frame.index), 1250, {"rent": "$"})


def test_frame_from_read_points_keeps_its_crs_without_its_geometry():
    other = HOMES.to_crs(3857).geometry
    points = byroad.read_points(pd.DataFrame({"e": other.x, "n": other.y}), x="e", y="n", crs=3857)
    np.testing.assert_allclose(ROADS.locate(points[["n", "e"]]).xy, ROADS.locate(HOMES).xy, atol=1e-3)


def test_array_stays_in_the_crs_of_the_roads():
    xy = HOMES.get_coordinates().to_numpy()
    for points in (xy, pd.DataFrame(xy)):
        assert np.array_equal(ROADS.locate(points).xy, ROADS.locate(HOMES).xy)


def test_lines_in_wkt_are_followed():
    lines = toys.roads([(0, 100), (300, 100)])
    assert np.array_equal(ROADS.locate(pd.DataFrame({"wkt": lines.geometry.to_wkt()})).xy, ROADS.locate(lines).xy)


def test_frame_passes_through_a_pipeline_and_a_search():
    pipeline = make_pipeline(FunctionTransformer(), byroad.RoadKNN(ROADS))
    searches = [GridSearchCV(pipeline, {"roadknn__n_neighbors": [2, 6]}, cv=2) for _ in range(2)]
    plain, shaped = (
        each.fit(X, HOMES["price"]) for each, X in zip(searches, (FRAME, HOMES[["geometry"]]), strict=True)
    )
    assert plain.best_score_ == pytest.approx(shaped.best_score_)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[["area", "lon"]], "no geometry column"),
        (FRAME.add_prefix("from_").join(FRAME.add_prefix("to_")), "several sets"),
        (FRAME.assign(lon="3,001"), "not numbers, such as '3,001'"),
    ],
)
def test_frame_that_cannot_be_placed_is_refused_with_the_remedy(frame, message):
    with pytest.raises(byroad.ByroadError, match=rf"{message}.*read_points"):
        ROADS.locate(frame)


def test_coordinates_are_no_attributes_and_either_kind_of_table_predicts():
    model = byroad.RoadBoost(ROADS).fit(FRAME, HOMES["price"])
    assert list(model.attributes_) == ["area"]
    np.testing.assert_allclose(model.predict(FRAME[:5]), model.predict(HOMES[:5]))
    assert byroad.explain(model, FRAME[:1]).result["prediction"] == pytest.approx(model.predict(HOMES[:1])[0])


def test_compare_and_evaluate_take_a_frame():
    tables = FRAME.assign(price=HOMES["price"]), HOMES
    plain, shaped = (
        byroad.compare(ROADS, each, "price", features="all", models="RoadKNN", quick=True) for each in tables
    )
    pd.testing.assert_frame_equal(plain.table.filter(like="mae"), shaped.table.filter(like="mae"))
    model = byroad.RoadKNN(ROADS).fit(FRAME[:40], HOMES["price"][:40])
    plain, shaped = (byroad.evaluate(model, each[40:]).to_json()["overall"] for each in tables)
    assert plain["mae"] == pytest.approx(shaped["mae"])
