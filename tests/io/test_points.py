from datetime import date, datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xlsxwriter

from byroad import ByroadError, read_network, read_points
from byroad.io.tables import source

XY = np.array([[4.41, 51.21], [4.42, 51.22]])
HOMES = gpd.GeoDataFrame(
    {"code": ["007", "012"], "price": [1.5, 2.5], "sold": pd.to_datetime(["2014-05-27", "2015-02-01"])},
    geometry=shapely.points(XY),
    crs=4326,
)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "points.csv").write_text(text, encoding="utf-8")
        return read_points(tmp_path / "points.csv", **options)

    return read


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def assert_is_homes(points):
    np.testing.assert_allclose(points.to_crs(4326).get_coordinates(), XY)
    assert points[["code", "price", "sold"]].to_numpy().tolist() == HOMES.iloc[:, :3].to_numpy().tolist()


@pytest.mark.parametrize(
    "header",
    [
        "lon,lat",
        "LONG,Lat",
        "Longitude (WGS84),Latitude (WGS84)",
        "gpsLng,gpsLat",
        "X,Y",
        "POINT_X,POINT_Y",
        "X6 longitude,X5 latitude",
    ],
)
def test_coordinates_are_found_by_their_usual_names(read, header):
    points = read(f"{header}\n4.41,51.21\n4.42,51.22\n")
    assert np.array_equal(points.get_coordinates(), XY)
    assert points.crs == "EPSG:4326"
    assert points.attrs["coordinates"] == header.split(",")


def test_coordinates_are_found_as_wkt(read):
    points = read('shape,a\nPOINT (4.41 51.21),1\n"POLYGON ((0 0, 1 0, 1 1, 0 0))",2\n,3\n')
    assert points.geom_type.fillna("none").tolist() == ["Point", "Polygon", "none"]


def test_options_name_the_columns_and_crs(read):
    points = read("lon,lat,E,N\n4.41,51.21,153000,211000\n", x="e", y="n", crs="EPSG:31370")
    assert points.get_coordinates().to_numpy().tolist() == [[153000, 211000]]
    assert points.crs == "EPSG:31370"


def test_crs_chooses_between_degrees_and_a_grid(read):
    text = "x,y,lon,lat\n153000,211000,4.41,51.21\n"
    assert read(text).geometry.x[0] == 4.41
    assert read(text, crs=31370).geometry.x[0] == 153000


def test_row_without_coordinates_is_kept_and_its_words_change_no_column(read):
    points = read("lon,lat,area\ndeg,deg,m2\n" + "4.41,51.21,85\n" * 4 + "N/A,,Total\n")
    assert points.geometry.isna().tolist() == [True, False, False, False, False, True]
    assert points["area"].sum() == 340


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Street address,price\nMeir 1,5\n", {}, "needs geocoding first"),
        ("e,n\n1,2\n", {}, "Name its coordinates with --x and --y. Its columns are 'e', 'n'"),
        ("x,y\n153000,211000\n", {}, "not degrees.*--crs"),
        ("from_lon,from_lat,to_lon,to_lat\n1,2,3,4\n", {}, "several sets of coordinates"),
        ("lon,lat\n4°24'E,51°12'N\n", {}, "are not coordinates, such as"),
        ("lon,lat\n1,2\n", {"x": "lonn", "y": "lat"}, "Did you mean 'lon'"),
        ("lon,lat\n1,2\n", {"x": "lon"}, "both --x and --y"),
        ("lon,lat\n1,2\n", {"crs": "Lambert!"}, "not a known CRS"),
        ("lon,lat\n1,2\n", {"decimal": ","}, "must be point or comma"),
    ],
)
def test_points_that_cannot_be_placed_are_refused_with_the_remedy(read, text, options, message):
    with pytest.raises(ByroadError, match=message):
        read(text, **options)


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.fgb", "a.shp.zip"])
def test_layer_is_read_in_its_own_crs(tmp_path, name):
    HOMES.assign(sold=HOMES["sold"].astype(str)).to_crs(31370).to_file(tmp_path / name)
    assert_is_homes(read_points(tmp_path / name).sort_values("code"))


@pytest.mark.parametrize("options", [{}, {"geometry_encoding": "geoarrow"}, {"write_covering_bbox": True}])
def test_geoparquet_is_read_in_its_own_crs(tmp_path, options):
    HOMES.to_crs(31370).to_parquet(tmp_path / "a.parquet", **options)
    points = read_points(tmp_path / "a.parquet")
    assert_is_homes(points)
    assert list(points) == list(HOMES)


def test_shapefile_that_names_no_encoding_keeps_its_accents(tmp_path):
    HOMES[["geometry"]].assign(town="Liège").to_file(tmp_path / "a.shp", encoding="cp1252")
    (tmp_path / "a.cpg").unlink()
    assert read_points(tmp_path / "a.shp")["town"][0] == "Liège"


def test_only_layer_of_places_is_taken_and_several_need_a_choice(tmp_path):
    path = tmp_path / "town.gpkg"
    gpd.GeoSeries([shapely.LineString(XY)], crs=4326).to_file(path, layer="roads")
    HOMES.to_file(path, layer="homes")
    assert_is_homes(read_points(path))
    HOMES[:1].to_file(path, layer="shops")
    with pytest.raises(ByroadError, match=r"--points-layer: .*shops"):
        read_points(path)
    assert len(read_points(path, layer="shops")) == 1


def test_workbook_is_read_below_its_title_and_past_its_notes(tmp_path):
    rows = [
        ["Sales"],
        [],
        [" code", "price", "sold", "lon", "lat"],
        ["007", 1.5, date(2014, 5, 27), 4.41, 51.21],
        [],
        ["012", "€ 2.50", datetime(2015, 2, 1), "4,42", 51.22],
    ]
    assert_is_homes(read_points(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], sales=rows)))


@pytest.mark.filterwarnings("error::DeprecationWarning")  # calamine's, for relying on its default
@pytest.mark.parametrize("sheet", [None, "sales"])
def test_merged_cells_hold_their_value_once(tmp_path, sheet):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sales = book.add_worksheet("sales")
        sales.merge_range("A1:C1", "Sales of 2014")
        for number, row in enumerate([["lon", "lat", "town"], *XY], 1):
            sales.write_row(number, 0, row)
        sales.merge_range("C3:C4", "Antwerp")
    points = read_points(tmp_path / "a.xlsx", layer=sheet)
    np.testing.assert_allclose(points.get_coordinates(), XY)
    assert points["town"].fillna("").tolist() == ["Antwerp", ""]


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=[["lon", "lat"], [1, 2]], new=[["lon", "lat"], [3, 4]])
    with pytest.raises(ByroadError, match="--points-layer: old, new"):
        read_points(path)
    assert read_points(path, layer="new").geometry.x[0] == 3


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.gpkg", "a.csv.gz"])
def test_damaged_or_missing_file_is_refused(tmp_path, name):
    with pytest.raises(ByroadError, match="There is no file"):
        read_points(tmp_path / name)
    (tmp_path / name).write_text("not what its name says")
    with pytest.raises(ByroadError, match="Can't read"):
        read_points(tmp_path / name)


def test_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MOST_ROWS", 2)
    with pytest.raises(ByroadError, match="limit of 2 rows"):
        read("lon,lat\n1,2\n3,4\n5,6\n")


def test_published_files_are_read_as_they_are(real_data):
    listings = read_points(real_data / "as-published" / "antwerp-listings.csv")
    assert (listings["price"].isna().sum(), listings["instant_bookable"].dtype) == (33, bool)
    assert 1007 in listings["price"].to_numpy()
    sales = read_points(real_data / "as-published" / "kc_house_data.csv")
    assert (sales["date"][0], sales["price"][6], sales.geometry.x[0]) == (pd.Timestamp(2014, 5, 27), 1.2e6, -122.292)


@pytest.mark.parametrize(
    ("name", "cell", "xy"),
    [
        ("Coordinates", "51.21, 4.41", [4.41, 51.21]),
        ("geo_point_2d", "(51,21; 4,41)", [4.41, 51.21]),
        ("lon_lat", "4.41 51.21", [4.41, 51.21]),
        ("place", "[4.41, 51.21]", [4.41, 51.21]),
        ("place", "-122.29,47.51", [-122.29, 47.51]),
    ],
)
def test_both_coordinates_in_one_column(read, name, cell, xy):
    for options in ({}, {"x": name}):
        points = read(f'{name},a\n"{cell}",1\n,2\n', **options)
        assert points.get_coordinates().to_numpy().tolist() == [xy]
        assert (points[name][0], points.attrs["coordinates"]) == (cell, [name])


def test_ewkt_names_its_crs(read):
    points = read("geom,a\nSRID=31370;POINT(153000 211000),1\n")
    assert (points.crs, points.geometry.x[0]) == ("EPSG:31370", 153000)


@pytest.mark.parametrize(
    ("first", "options", "second", "crs"),
    [
        ("lon,lat\n4.4,51.2\n", {"crs": 4230}, "Longitude,Latitude\n4.5,51.3\n", 4230),
        ("e,n\n153000,211000\n", {"x": "e", "y": "n", "crs": 31370}, "E,N\n154000,212000\n", 31370),
        ("x,y\n153000,211000\n", {"crs": 31370}, "lon,lat\n4.5,51.3\n", 4326),
        ("x,y\n153000,211000\n", {"crs": 31370}, "wkt\nSRID=3857;POINT(490000 6660000)\n", 3857),
    ],
)
def test_later_table_is_placed_as_the_first_unless_it_says_otherwise(read, first, options, second, crs):
    remembered = read(first, **options).attrs["reading"]
    assert read(second, remembered=remembered).crs == crs
    assert read(second, remembered=remembered, crs=4258).crs == 4258


def test_home_folder_and_layer_in_any_case(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    HOMES.to_file(tmp_path / "a.gpkg", layer="Homes")
    workbook(tmp_path / "a.xlsx", Homes=[["lon", "lat"], [1, 2], [3, 4]])
    assert len(read_points("~/a.gpkg", layer="HOMES")) == len(read_points("~/a.xlsx", layer="homes")) == 2


def test_postgis_hexadecimal_shapes_are_read_with_their_srid(tmp_path):
    shapes = shapely.set_srid(shapely.from_wkt(["POINT (150000 210000)", "LINESTRING (15e4 21e4, 15e4 210100)"]), 31370)
    for name, cell in zip(("points", "roads"), shapely.to_wkb(shapes, hex=True, include_srid=True), strict=True):
        (tmp_path / f"{name}.csv").write_text(f"id,geom\n1,{cell}\n")
    points, network = read_points(tmp_path / "points.csv"), read_network(tmp_path / "roads.csv")
    assert (points.crs, points.geometry[0].x, network.source_crs, network.n_edges) == (31370, 150_000, 31370, 1)
