import base64
import re
import zlib

import numpy as np
import pandas as pd
import pytest
import toys
from browsing import MARKUP, PHONE, firefox, visit

import byroad
from byroad.evaluation.task import prepare
from byroad.views.valuation.page import valuation_page
from byroad.views.valuation.text import in_words

TITLE = f"{MARKUP} 東京都千代田区永田町一丁目七番一号 " + "Donaudampfschifffahrtsgesellschaftsstraße" * 2
PLACE = toys.points((320, 290))
STREETS = [f"{name} {number}" for name in ("中央通り", "شارع النيل") for number in range(8)]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A valuation per unit of area with forty attributes, and long names for everything."""
    rng, homes = np.random.default_rng(0), toys.town(80)[1]
    homes = homes.assign(**{f"Качество_отделки_помещения_{at}": rng.integers(0, 9, 80) for at in range(39)})
    homes["parcel"] = [f"urn:kataster:flurstueck:DE-NW-05315-{row:06d}" for row in range(80)]
    roads = byroad.Network.from_lines(toys.roads(*toys.block_lines(), district_name="north", FULLNAME=STREETS))
    task = prepare(
        homes,
        "price",
        list(homes.columns.drop(["price", "parcel", "geometry"])),
        id="parcel",
        per="area",
        kind="price",
        unit="€",
    )
    explanation = byroad.explain(
        byroad.RoadBoost(roads).fit_training(task.gather(roads)), PLACE, attributes={"area": 80}
    )
    byroad.write_valuation(explanation, path := tmp_path_factory.mktemp("page") / "page.html", title=TITLE)
    return explanation, path.as_uri()


def sheets(pdf):
    """Firefox compresses its objects, and Chromium doesn't."""
    packed = re.findall(rb"/ObjStm.*?stream\n(.*?)\nendstream", pdf, re.DOTALL)
    return len(re.findall(rb"/Type /Page\b", b"".join([pdf, *map(zlib.decompress, packed)])))


def test_the_page_states_everything_fits_any_screen_and_prints_on_one_sheet(browser, crowded):
    explanation, url = crowded
    value = explanation.result["prediction"]
    with visit(browser, url) as page:
        assert page.inner_text("h1") == TITLE
        assert page.inner_text(".value") == f"{value:,.0f} € per area"
        assert f"for area 80: {80 * value:,.0f} €" in page.inner_text(".summary")
        assert "39 of 40 attributes" in page.inner_text(".summary")
        assert page.locator(".grid .id td").all_inner_texts()[1:] == explanation.comparables["id"].tolist()
        printed = " ".join(page.inner_text("main").split())
        for name, stated in explanation.attributes.items():
            assert f"{name} {stated:.0f}{'*' * (name != 'area')} " in printed
        names = page.locator("svg .name").all_text_contents()
        assert names
        assert set(names) <= set(STREETS)
        for width in (PHONE["width"], 768):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == width
        assert sheets(page.pdf(format="A4")) == sheets(page.pdf(format="Letter")) == 1


def test_firefox_prints_it_on_one_sheet(crowded):
    with firefox() as browser:
        browser.get(crowded[1])
        assert sheets(base64.b64decode(browser.print_page())) == 1


def test_a_short_list_of_neighbours_still_adds_up_to_the_prediction(town_knn):
    explanation = byroad.explain(town_knn, PLACE, 3)
    rest = town_knn.comparables(PLACE)[3:]
    mean = np.average(rest["value"], weights=rest["weight"])
    assert f"{rest['weight'].sum():.1%} of the weight, at a mean of {mean:,.0f}" in in_words(explanation, 5).method


def test_a_measurement_has_its_own_words_and_no_weights_that_are_not_the_models():
    roads, sites = toys.town(40)
    model = byroad.RoadLabelPropagation(roads).fit(sites.geometry, sites["area"], kind="measurement", unit="µg/m³")
    page = valuation_page(byroad.explain(model, PLACE)).partition("<body>")[2]
    assert "µg/m³" in page
    assert not re.search("valuation|property|comparable|weight", page, re.IGNORECASE)


def test_a_notebook_shows_the_value_and_the_grid(town_boost):
    explanation = byroad.explain(town_boost, PLACE, attributes={"area": 80})
    html = explanation._repr_html_()
    assert f"{explanation.result['prediction']:,.0f}" in repr(explanation)
    assert f"{explanation.comparables['adjusted_value'][4]:,.0f}" in html
    assert (html.count("(assumed)"), MARKUP in html) == (2, False)


def test_hundreds_of_attributes_go_to_an_annex_and_homes_go_by_their_own_names(browser, tmp_path):
    roads, homes = toys.town(40)
    columns = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (40, 200))).add_prefix("a_longish_attribute_")
    homes = homes.join(columns).assign(parcel=np.arange(40) % 38 + 526_301_100)
    model = byroad.RoadBoost(roads).fit_training(prepare(homes, "price", list(columns), group="parcel").gather(roads))
    explanation = byroad.explain(model, PLACE)
    byroad.write_valuation(explanation, path := tmp_path / "page.html")
    with visit(browser, path.as_uri()) as page:
        parcels = homes["parcel"][explanation.comparables["row"]].astype(str).tolist()
        assert page.locator(".grid .id").nth(1).locator("td").all_inner_texts()[1:] == parcels
        assert page.locator(".annex li").count() > 150
        assert sheets(page.pdf(format="Letter")) == 2
