"""The page and the app, in a real browser."""

import io
import re

import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys
from browsing import MARKUP, PHONE, serving, settle, visit
from PIL import Image

import byroad
from byroad.views.server.app import create_app

MARGIN = 24  # pixels around the map at first


def on_screen(page, x, y):
    """Find a place of the 700 m toy town in the first view."""
    view, key = (page.locator(name).bounding_box() for name in ("#view", "#key"))
    left = key["x"] + key["width"] if view["width"] > 700 else 0
    pixels = (min(view["width"] - left, view["height"]) - 2 * MARGIN) / 700
    return (left + view["width"]) / 2 + (x - 350) * pixels, view["y"] + view["height"] / 2 - (y - 350) * pixels


def colours_at(page, *spots):
    with Image.open(io.BytesIO(page.screenshot())) as image:
        return [np.array(image.convert("RGB").getpixel((int(x), int(y)))) for x, y in spots]


def numbers_in(text):
    return [float(number.replace(",", "")) for number in re.findall(r"[\d,.]*\d", text)]


def test_the_file_draws_and_answers_the_mouse_with_no_network(browser, town_knn, tiles, tmp_path):
    path = tmp_path / "map.html"
    byroad.write_map(town_knn, path, title=MARKUP, background="terrain", tile_url=tiles.url("terrain"))
    tiles.asked.clear()
    streets = byroad.street_values(town_knn)
    piece = streets.iloc[streets.distance(toys.points((650, 300)).geometry[0]).argmin()]
    with visit(browser, path.as_uri()) as page:
        assert page.inner_text("h1") == MARKUP
        assert page.evaluate("JSON.parse(content.textContent).points") is None

        spots = [on_screen(page, x, y) for x, y in ((50, 100), (650, 300), (250, 450), (450, 250))]
        cheap, dear, sea, land = colours_at(page, *spots)
        assert dear.sum() < cheap.sum() < 600
        assert sea[2] > sea[0] + 10
        assert land.min() > 235

        page.mouse.move(*spots[1])
        expected = [piece["prediction"], 90, piece["lower"], piece["upper"]]
        assert numbers_in(page.inner_text("#tip")) == pytest.approx(expected, rel=0.005)
        page.mouse.move(*spots[3])
        assert page.is_hidden("#tip")

        page.click("text=Uncertainty")
        settle(page)
        assert "±" in page.inner_text(".legend:visible")
        assert np.abs(colours_at(page, spots[0])[0] - cheap).max() > 50

        page.mouse.move(*spots[1])
        page.mouse.down()
        page.mouse.move(spots[1][0] - 3, spots[1][1])  # a drag starts from its first step
        page.mouse.move(*spots[3])
        page.mouse.up()
        page.mouse.move(spots[3][0] + 3, spots[3][1])
        assert numbers_in(page.inner_text("#tip")) == pytest.approx(expected, rel=0.005)  # the street came along

        assert page.inner_text("#scale-bar") == "100 m"
        page.click("#zoom-in")
        assert page.inner_text("#scale-bar") == "50 m"
    assert not tiles.asked


def test_a_phone_shows_the_points_and_the_street_background(browser, town_knn, tiles, tmp_path):
    path = tmp_path / "map.html"
    byroad.write_map(town_knn, path, points=True, background="streets", tile_url=tiles.url("streets"))
    assert not tiles.asked
    home = town_knn.training_.locations.xy[0] - toys.ORIGIN
    with visit(browser, path.as_uri(), viewport=PHONE, has_touch=True) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("#view").bounding_box()["height"] > 0.6 * PHONE["height"]
        page.touchscreen.tap(*on_screen(page, *home))
        page.wait_for_selector("#tip >> text=Known value")
        assert numbers_in(page.inner_text("#tip")) == pytest.approx(town_knn.training_.values[:1], rel=1e-3)

        assert any(colours_at(page, on_screen(page, 350, 760))[0].argmax() == 1 for _ in range(100))  # green tiles
        assert "127.0.0.1" in page.inner_text("#credits")


def test_a_click_in_the_app_gives_the_librarys_valuation(browser, town_boost):
    with serving(create_app(town_boost, spacing=100)) as url, visit(browser, url) as page:
        with page.expect_response("**/explain") as answered:
            page.mouse.click(*on_screen(page, 650, 110))
        answer = answered.value.json()
        settle(page)
        clicked = gpd.GeoDataFrame(geometry=[shapely.Point(answer["lon"], answer["lat"])], crs=4326).to_crs(toys.CRS)
        assert clicked.distance(toys.points((650, 110)))[0] < 5
        value = town_boost.predict(clicked.assign(**town_boost.typical_()))[0]
        assert numbers_in(page.inner_text("#prediction")) == pytest.approx([value], rel=0.02)
        assert page.locator("#comparables li").count() == 5
        assert page.is_visible("#contributions >> text=location")

        with page.expect_response("**/explain"):
            page.fill("[data-attribute=area]", "60")
        settle(page)
        assert numbers_in(page.inner_text("#prediction"))[0] < 0.8 * value

        for part in ("h1", "#key summary", "#property", "#comparables"):
            assert MARKUP in page.text_content(part)
        assert page.locator("b:text('$x')").count() == 0
