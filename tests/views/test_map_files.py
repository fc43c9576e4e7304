import re
from dataclasses import replace
from xml.etree import ElementTree

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
import pytest
import toys
from browsing import MARKUP
from PIL import Image

import byroad
from byroad.models.training import Places
from byroad.predicting.map_options import MapOptions
from byroad.predicting.street_pieces import as_on_map
from byroad.predicting.street_values import value_streets
from byroad.views.drawing import save_figure, styled_figure
from byroad.views.map.colours import Scale
from byroad.views.map.street_map import compose_map

SEA = (222, 235, 245)


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB").reduce(2), int)


def words_in_svg(path):
    """Matplotlib draws letters as shapes, and keeps each text in a comment."""
    ElementTree.parse(path)
    return " ".join(re.findall("<!-- (.*?) -->", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".parquet"])
def test_a_layer_holds_the_street_values(town_knn, tmp_path, suffix):
    byroad.write_map(town_knn, path := tmp_path / f"map{suffix}", spacing=50)
    layer = gpd.read_parquet(path) if suffix == ".parquet" else gpd.read_file(path)
    streets = byroad.street_values(town_knn, 50)
    assert layer["prediction"].to_numpy() == pytest.approx(streets["prediction"].to_numpy())
    assert layer.to_crs(toys.CRS).hausdorff_distance(streets).max() < 0.02


def test_a_picture_is_darker_where_values_are_higher(town_knn, tmp_path):
    byroad.write_map(town_knn, tmp_path / "map.png")
    pixels = pixels_of(tmp_path / "map.png")[300:-100]
    west, east = (half[half.min(axis=2) < 100].mean() for half in np.array_split(pixels, 2, axis=1))
    assert east < west - 20


def test_a_picture_states_its_property_legend_and_credits(town_boost, tmp_path):
    byroad.write_map(town_boost, tmp_path / "map.svg", spacing=100, attributes={"area": 77}, credit="Sales: the town")
    words = words_in_svg(tmp_path / "map.svg")
    for expected in ("Predicted price &lt;/script&gt;", "area 77", "as of 2020-10-26", "Sales: the town"):
        assert expected in words


def test_openstreetmap_roads_are_credited_and_unknown_streets_fade(tmp_path):
    roads = toys.roads([(0, 0), (900, 0)], highway=["residential"])
    homes = toys.points(*[(x, 5) for x in range(0, 100, 10)])
    model = byroad.RoadKNN(byroad.Network.from_lines(roads)).fit(homes, np.arange(10))
    byroad.write_map(model, tmp_path / "map.svg")
    words = words_in_svg(tmp_path / "map.svg")
    assert "© OpenStreetMap contributors" in words
    assert "Faded: extrapolated" in words


@pytest.mark.parametrize(("suffix", "start"), [(".pdf", b"%PDF"), (".html", b"<!doctype")])
def test_one_row_with_no_interval_still_makes_a_map(tmp_path, suffix, start):
    model = byroad.RoadKNN(toys.network([(0, 0), (30, 0)])).fit(toys.points((5, 5)), [0])
    byroad.write_map(model, path := tmp_path / f"map{suffix}", show="uncertainty", points=True, title=MARKUP)
    assert path.read_bytes().startswith(start)


def test_terrain_lies_where_it_belongs_and_is_fetched_once(town_knn, tiles, tmp_path):
    for _ in range(2):
        byroad.write_map(town_knn, tmp_path / "map.png", background="terrain", tile_url=tiles.url("terrain"))
    rows, columns = np.nonzero((pixels_of(tmp_path / "map.png") == SEA).all(axis=2))
    assert np.quantile(columns, 0.999) == pytest.approx(540, abs=8)  # the middle of the picture
    assert np.quantile(rows, 0.999) - np.quantile(rows, 0.001) == pytest.approx(492, abs=8)  # half of the map
    assert rows.min() < 300
    paths, agents = zip(*tiles.asked, strict=True)
    assert len(set(paths)) == len(paths) <= 49
    assert all(agent.startswith("byroad/") for agent in agents)


@pytest.mark.parametrize(("kind", "message"), [("forbidden", "answered 403"), ("html", "no picture")])
def test_a_failing_tile_server_is_named_without_its_key(town_knn, tiles, tmp_path, kind, message):
    (path := tmp_path / "map.png").write_text("earlier")
    with pytest.raises(byroad.ByroadError, match=message) as refusal:
        byroad.write_map(town_knn, path, background="streets", tile_url=tiles.url(kind) + "?key=secret")
    assert "secret" not in str(refusal.value)
    assert len(tiles.asked) == 1
    assert path.read_text() == "earlier"


def test_rows_at_one_place_are_one_dot_with_their_mean():
    model = byroad.RoadKNN(toys.network([(0, 0), (90, 0)])).fit(toys.points((5, 5), (70, 5), (5, 5)), [10, 7, 30])
    shown = compose_map(model, value_streets(model, MapOptions(points=True))).points
    assert (shown.values.tolist(), shown.counts.tolist()) == ([20, 7], [2, 1])


def test_a_map_of_one_district_carries_no_rows_of_the_others(town_knn):
    options = MapOptions(points=True, bbox=toys.points((-10, -10), (150, 150)).to_crs(4326).total_bounds)
    shown = compose_map(town_knn, value_streets(town_knn, options)).points
    assert 0 < (shown.xy - toys.ORIGIN).max() < 250


def test_long_and_chinese_names_stay_inside_the_picture(tmp_path, caplog):
    with styled_figure(1, 1):
        if not any("CJK" in name for name in matplotlib.rcParams["font.family"]):
            pytest.skip("no Noto CJK font is installed")
    name = "二酸化窒素の年平均濃度" * 9
    model = byroad.RoadKNN(toys.network([(0, 0), (90, 0)])).fit(toys.points((5, 5)), pd.Series([3], name=name))
    shown = byroad.write_map(model, tmp_path / "map.png", credit="W" * 300)
    assert "No installed font" not in caplog.text
    assert pixels_of(tmp_path / "map.png")[:, -40:].min() == 255
    assert shown._repr_html_().startswith(f'<img alt="{name}')


def test_letters_that_no_font_has_get_one_warning(tmp_path, caplog, recwarn):
    with styled_figure(1, 1) as figure:
        figure.text(0, 0, "\U000f0001\U000f0002")
        save_figure(figure, tmp_path / "boxes.pdf", 50)
    assert caplog.text.count("No installed font") == 1
    assert not recwarn


@pytest.mark.parametrize("size", [1e-5, 0.13, 7, 1234.5, 3e9])
def test_a_legends_labels_have_room(size):
    labels = Scale.spanning(size * np.linspace(1, 1.02, 99), "", "uncertainty", as_share=True).labels
    shown = [at for at, label in enumerate(labels) if label]
    assert len(shown) > 1
    assert max(map(len, labels)) < 6 * np.diff(shown).min()  # a seventh of the legend holds six letters


def test_a_map_states_its_period_and_gives_the_mean_over_it(town_boost):
    period, training = ("2020-03-01", "2020-05-31"), town_boost.training_
    shown = byroad.write_map(town_boost, spacing=100, as_of=period)
    assert "mean over 2020-03-01 to 2020-05-31" in compose_map(town_boost, shown.values).words.subtitle
    middles = as_on_map(training, training.network.locate(shown.values.to_frame()), 100)
    places = replace(Places.locate(training.network, middles, period), table=shown.values.attributes.at(middles))
    assert shown.values.table["prediction"].to_numpy() == pytest.approx(town_boost.predict(places))
