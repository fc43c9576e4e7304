import time

import numpy as np
import pytest

import byroad
from byroad.predicting.map_options import MapOptions
from byroad.views.map.backgrounds import street_style
from byroad.views.map.tiles import fetch_mosaic

DAY = 86_400


def fetch_one(url):
    return fetch_mosaic(url, np.array([[1000.0, 1000], [1010, 1010]]), deepest_zoom=5).pixels


@pytest.mark.parametrize(
    ("rules", "days_later", "requests"),
    [
        (None, 6, 1),
        (None, 8, 2),
        ("no-cache", 0, 2),
        ("private, No-Store", 0, 2),
        ("max-age=0", 0, 2),
        ("public, max-age=90000", 1, 1),
        ("public, max-age=90000", 2, 2),
        ("max-age=soon", 6, 1),
    ],
)
def test_a_tile_is_kept_for_as_long_as_its_server_says(tiles, monkeypatch, rules, days_later, requests):
    tiles.headers = {"Cache-Control": rules} if rules else {}
    first, later = fetch_one(tiles.url("streets")), time.time() + days_later * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert (fetch_one(tiles.url("streets")) == first).all()
    assert len(tiles.asked) == requests


def test_the_picture_that_says_access_is_blocked_is_neither_drawn_nor_kept(tiles, tmp_path):
    tiles.headers = {"x-blocked": "Access denied.", "cache-control": "no-cache"}
    with pytest.raises(byroad.ByroadError, match="has blocked access"):
        fetch_one(tiles.url("streets"))
    assert not list(tmp_path.rglob("*.png"))


def test_leaflets_other_braces_are_filled_in_for_pictures_and_pages(tiles):
    url = tiles.url("streets").replace(".png", "{r}.png?server={s}")
    fetch_one(url)
    assert tiles.asked[0][0] == "/streets/5/16/15.png?server=a"
    style, _ = street_style(MapOptions(background="streets", tile_url=url))
    assert style["sources"]["tiles"]["tiles"] == [tiles.url("streets") + "?server=a"]


def test_braces_that_only_the_user_can_fill_in_are_refused(tiles):
    with pytest.raises(byroad.ByroadError, match="Fill in any other braces"):
        fetch_one(tiles.url("streets") + "?key={apikey}")
    assert not tiles.asked
