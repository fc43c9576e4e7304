import bz2
import gzip
import json
import shutil
import struct
from zipfile import ZipFile

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely

from byroad import ByroadError, read_network, read_points
from byroad.io.writing.table import write_table

pytestmark = pytest.mark.filterwarnings("error")

HOMES = gpd.GeoDataFrame({"price": [1.5, 2.5]}, geometry=shapely.points([[4.41, 51.21], [4.42, 51.22]]), crs=4326)
CIRCLE = struct.pack("<BIIBII10d", 1, 10, 1, 1, 8, 5, 0, 1, 1, 0, 0, -1, -1, 0, 0, 1)  # a CURVEPOLYGON of radius 1


def assert_is_homes(points):
    assert points["price"].tolist() == [1.5, 2.5]
    assert points.geometry.x.tolist() == pytest.approx([4.41, 4.42], abs=1e-5)


@pytest.mark.parametrize("name", ["a.tab", "a.mif", "a.kml", "a.gdb", "a.shp", "a.gpkg", "a.geojsons", "a.gml"])
def test_whatever_gdal_reads_is_read_in_a_folder_of_any_name(tmp_path, name):
    (tmp_path / "plain").mkdir()
    HOMES.to_file(tmp_path / "plain" / name)
    assert_is_homes(read_points((tmp_path / "plain").rename(tmp_path / "new!; [1]") / name))


def test_content_tells_the_format_where_the_extension_does_not(tmp_path):
    HOMES.to_file(tmp_path / "a.sqlite")
    assert_is_homes(read_points((tmp_path / "a.sqlite").rename(tmp_path / "yes!.db")))
    (tmp_path / "a.tab").write_text("lon\tlat\tprice\n4.41\t51.21\t1.5\n4.42\t51.22\t2.5\n")
    assert_is_homes(read_points(tmp_path / "a.tab"))


def test_layer_in_a_folder_in_a_zip(tmp_path):
    (tmp_path / "all" / "data").mkdir(parents=True)
    HOMES.to_file(tmp_path / "all" / "data" / "homes.shp")
    assert_is_homes(read_points(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "all")))


@pytest.mark.parametrize("name", ["yes!.gpkg", "a;b.geojson"])
def test_layer_is_written_to_a_folder_of_any_name(tmp_path, name):
    (tmp_path / "new!").mkdir()
    write_table(HOMES, tmp_path / "new!" / name)
    assert [path.name for path in (tmp_path / "new!").iterdir()] == [name]
    assert_is_homes(read_points(tmp_path / "new!" / name))


@pytest.mark.parametrize(("encoding", "option"), [("utf-8", None), ("gbk", "gbk")])
def test_shapefile_without_its_cpg(tmp_path, encoding, option):
    HOMES.assign(区="朝阳").to_file(tmp_path / "a.shp", encoding=encoding)
    (tmp_path / "a.cpg").unlink()
    assert read_points(tmp_path / "a.shp", encoding=option)["区"][0] == "朝阳"


def test_layer_that_should_be_utf8_and_is_not(tmp_path):
    (tmp_path / "a.geojson").write_bytes(HOMES.assign(town="Łódź").to_json(ensure_ascii=False).encode("cp1250"))
    with pytest.raises(ByroadError, match="--encoding"):
        read_points(tmp_path / "a.geojson")
    assert read_points(tmp_path / "a.geojson", encoding="cp1250")["town"][0] == "Łódź"


def test_keys_are_a_column_unless_they_only_count_the_rows(tmp_path):
    HOMES.assign(fid=[7, 90]).to_file(tmp_path / "a.gpkg")
    features = [feature | {"id": key} for feature, key in zip(HOMES.iterfeatures(), (7, 90), strict=True)]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert (
        read_points(tmp_path / "a.gpkg")["fid"].tolist()
        == read_points(tmp_path / "a.geojson")["id"].tolist()
        == [7, 90]
    )


def test_arcs_are_followed_in_layers_and_in_wkt(tmp_path):
    cells = pa.table({"geometry": [CIRCLE, None, shapely.Point(1, 2).wkb]})
    pyogrio.write_arrow(
        cells,
        tmp_path / "a.gpkg",
        geometry_name="geometry",
        geometry_type="Unknown",
        crs="EPSG:4326",
        layer_options={"SPATIAL_INDEX": "NO"},
    )
    (tmp_path / "a.csv").write_text(
        'a,wkt\n1,"CURVEPOLYGON (CIRCULARSTRING (0 1, 1 0, 0 -1, -1 0, 0 1))"\n2,\n3,POINT (1 2)\n'
    )
    for name in ("a.gpkg", "a.csv"):
        circle, nothing, point = read_points(tmp_path / name).geometry
        assert (circle.area, nothing, point) == (pytest.approx(3.14, abs=0.01), None, shapely.Point(1, 2))


def test_measured_shapes_raise_no_raw_warning(tmp_path):
    line = shapely.from_wkt("LINESTRING M (500000 5600000 0, 500100 5600000 100)")
    cells = pa.table({"geometry": [shapely.to_wkb(line, flavor="iso")]})
    pyogrio.write_arrow(
        cells, tmp_path / "a.gpkg", geometry_name="geometry", geometry_type="Measured LineString", crs="EPSG:32631"
    )
    assert read_points(tmp_path / "a.gpkg").length[0] == 100
    assert read_network(tmp_path / "a.gpkg").n_edges == 1


def test_parquet_with_its_own_geometry_type(tmp_path):
    class Wkb(pa.ExtensionType):
        def __arrow_ext_serialize__(self):
            return json.dumps({"crs": "EPSG:31370"}).encode()

        @classmethod
        def __arrow_ext_deserialize__(cls, storage, _):
            return cls(storage, "geoarrow.wkb")

    shapes = pa.ExtensionArray.from_storage(
        Wkb(pa.binary(), "geoarrow.wkb"), pa.array(HOMES.to_crs(31370).geometry.to_wkb())
    )
    pq.write_table(pa.table({"price": [1.5, 2.5], "shape": shapes}), tmp_path / "a.parquet", store_schema=False)
    assert_is_homes(read_points(tmp_path / "a.parquet").to_crs(4326))


@pytest.mark.parametrize("read", [read_points, read_network])
@pytest.mark.parametrize("name", ["a.vrt", "a.gpkg", "a.geojson", "a.geojson.gz", "a.gml.zip", "a.xml.zip"])
def test_virtual_layer_is_refused_under_any_name(tmp_path, read, name):
    HOMES.to_file(tmp_path / "other.gpkg")
    source = f"<SrcDataSource>{tmp_path / 'other.gpkg'}</SrcDataSource>"
    text = f'<OGRVRTDataSource><OGRVRTLayer name="other">{source}</OGRVRTLayer></OGRVRTDataSource>'.encode()
    path = tmp_path / name
    if path.suffix == ".zip":
        with ZipFile(path, "w") as archive:
            archive.writestr(path.stem, text)
    else:
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    with pytest.raises(ByroadError, match="refers to other files or a web service"):
        read(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", "<OGRWFSDataSource></OGRWFSDataSource>"),
        ("a.xml", '<?xml version="1.0"?><wfs:WFS_Capabilities/>'),
        ("a.json", '{"type": "gdal_streamed_alg"}'),
        ("a.moaw", "{}"),
    ],
)
def test_description_of_a_service_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ByroadError, match="refers to other files or a web service"):
        read_points(tmp_path / name)


def test_virtual_layer_beside_the_data_in_a_zip_does_no_harm(tmp_path):
    HOMES.to_file(tmp_path / "a.gpkg")
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.gpkg", "a.gpkg")
        archive.writestr("a.vrt", "<OGRVRTDataSource/>")
    assert_is_homes(read_points(tmp_path / "a.zip"))
    assert pyogrio.get_gdal_config_option("GML_DOWNLOAD_SCHEMA") is None


def test_table_of_roads_may_be_packed_with_bzip2(tmp_path):
    text = 'name,wkt\nMill Lane,"LINESTRING (4.41 51.21, 4.42 51.21)"\n'
    (tmp_path / "roads.csv.bz2").write_bytes(bz2.compress(text.encode()))
    assert read_network(tmp_path / "roads.csv.bz2").attributes["name"].tolist() == ["Mill Lane"]
