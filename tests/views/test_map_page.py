"""The page and the app, in a real browser."""

import io
import re

import numpy as np
import pytest
import toys
from browsing import MARKUP, PHONE, settle, visit
from PIL import Image

import byroad

MARGIN = 24  # pixels around the map at first


def on_screen(page, x, y):
    """Find a place of the 700 m toy town in the first view."""
    view, key = (page.locator(name).bounding_box() for name in ("#view", "#key"))
    left = key["x"] + key["width"] if view["width"] > 1060 else 0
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
        half_width = 50 * (piece["upper"] - piece["lower"]) / piece["prediction"]
        expected = [half_width, *expected]
        assert numbers_in(page.inner_text("#tip")) == pytest.approx(expected, rel=0.005)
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


def test_where_carriageways_overlap_the_tip_gives_the_value_whose_colour_shows(browser, tmp_path):
    network = toys.network(*toys.block_lines(2, 700), [(0, 350), (700, 350)], [(0, 352), (700, 352)])
    counts = toys.points((350, 349), (350, 353), (350, 0), (350, 700))
    model = byroad.RoadKNN(network, n_neighbors=1, weights="uniform").fit(counts, [10, 90, 10, 90])
    byroad.write_map(model, path := tmp_path / "map.html", above=50, show="value")
    with visit(browser, path.as_uri()) as page:
        low, high, both = (on_screen(page, 350, y) for y in (0, 700, 350))
        colours = colours_at(page, low, high, both)
        assert np.abs(colours[2] - colours[1]).max() < 30 < np.abs(colours[2] - colours[0]).max()
        page.mouse.move(*both)
        assert page.inner_text("#tip strong") == "90"
        page.click("text=Chance")
        page.mouse.move(*both)
        assert page.inner_text("#tip strong").endswith("% chance of over 50")


def test_the_key_folds_and_covers_no_narrow_map_and_paper_keeps_the_scale(browser, town_knn, tmp_path):
    byroad.write_map(town_knn, path := tmp_path / "map.html", spacing=100)
    with visit(browser, path.as_uri(), viewport={"width": 1000, "height": 600}) as page:
        key, view, bar = (page.locator(name).bounding_box() for name in ("#key", "#view", "#scale-bar"))
        assert key["y"] + key["height"] <= view["y"] + 1

        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        canvas, printed_bar = (page.locator(name).bounding_box() for name in ("#map canvas", "#scale-bar"))
        shrunk = [
            canvas["width"] / view["width"],
            canvas["height"] / view["height"],
            printed_bar["width"] / bar["width"],
        ]
        assert shrunk == pytest.approx([0.69] * 3, abs=0.01)

        page.emulate_media(media="screen")
        page.click("#fold")
        assert page.is_hidden("#switch")
        assert page.locator("#key").bounding_box()["height"] < 50


def test_a_notebook_shows_the_page_without_a_file(browser, town_knn, tmp_path):
    cell = byroad.write_map(town_knn, spacing=100, title=MARKUP)._repr_html_()
    (path := tmp_path / "notebook.html").write_text(f"<!doctype html><meta charset=utf-8>{cell}", "utf-8")
    with visit(browser, path.as_uri()) as page:
        settle(page.frames[1])
        assert page.frames[1].inner_text("h1") == MARKUP
        assert page.frames[1].is_hidden("#notice")
