"""The app, in real browsers."""

import re

import geopandas as gpd
import pandas as pd
import pytest
import toys
from browsing import MARKUP, PHONE, firefox, serving, settle, visit

import byroad
from byroad.evaluation.task import prepare

HOME = toys.points((650, 150))
LON, LAT = HOME.to_crs(4326).get_coordinates().iloc[0].round(6)
AT_HOME = f"/?lon={LON}&lat={LAT}"
IN_VIEW = """const box = document.getElementById(id).getBoundingClientRect();
return box.height > 0 && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)?.id === id"""


@pytest.fixture(scope="module")
def url(town_boost):
    with serving(byroad.create_app(town_boost, spacing=100)) as address:
        yield address


def number_in(text):
    return float(re.search(r"[\d,]*\d", text)[0].replace(",", ""))


def value_of(model, **changes):
    home = gpd.GeoDataFrame(geometry=gpd.points_from_xy([LON], [LAT]), crs=4326)
    return pytest.approx(model.predict(home.assign(**model.typical_() | changes))[0], abs=0.51)


def fill(page, selector, text):
    page.fill(selector, text)
    settle(page)


def test_edits_are_checked_valued_kept_in_view_and_in_the_address_and_printed(browser, url, town_boost):
    with visit(browser, url, viewport=PHONE) as page:
        fill(page, "[name=lon]", f"{LON}")
        fill(page, "[name=lat]", f"{LAT}")
        assert number_in(page.inner_text("#prediction")) == value_of(town_boost)
        assert page.inner_text("#basis") == "3 of 3 attributes assumed"
        assert page.locator("#comparables li").count() == 5
        assert page.is_visible("#contributions >> text=location")

        for field, text in (("[data-attribute=area]", "20-00"), ("#date", "2020-02-30")):
            fill(page, field, text)
            assert page.inner_text(f"{field} + small").startswith("Write a")
            assert page.is_hidden("#prediction")
            fill(page, field, "")
        assert page.inner_text("[data-attribute=area] + small") == "Known: 50 to 199"
        fill(page, "[data-attribute=area]", "-500")
        assert page.inner_text("[data-attribute=area] + small") == "Outside the known 50 to 199"
        assert "area" in page.inner_text("#status")

        page.fill("#date", "2020-03-01")
        page.fill("[name=title]", MARKUP)
        page.select_option("[data-attribute=garden]", "no")
        page.fill("[data-attribute=area]", "60")
        assert page.is_visible("#working")
        settle(page)
        page.reload()
        settle(page)
        expected = value_of(town_boost, area=60, garden=False, sold="2020-03-01")
        assert number_in(page.inner_text("#prediction")) == expected
        assert MARKUP in page.text_content("#property")
        assert page.locator("b:text('$x')").count() == 0

        for width in (PHONE["width"], 800):
            page.set_viewport_size({"width": width, "height": PHONE["height"]})
            page.locator("#contributions").scroll_into_view_if_needed()
            assert page.evaluate(f"(id) => {{ {IN_VIEW} }}", "prediction")
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.locator("#view").bounding_box()["height"] > 250

        with page.expect_popup() as opened:
            page.click("#print")
        assert opened.value.inner_text("h1") == MARKUP
        assert number_in(opened.value.inner_text(".big")) == expected


def test_a_place_is_chosen_by_mouse_or_keyboard_and_a_street_has_one_value(browser, url):
    with visit(browser, url) as page:
        view = page.locator("#view").bounding_box()
        scale = (min(view["width"], view["height"]) - 48) / 700
        page.mouse.move(x := view["x"] + view["width"] / 2 + 250 * scale, y := view["y"] + view["height"] / 2)
        tip = number_in(page.inner_text("#tip strong"))
        with page.expect_response("**/explain"):
            page.mouse.click(x, y)
        settle(page)
        assert float(f"{number_in(page.inner_text('#prediction')):.3g}") == tip

        clicked = float(page.input_value("[name=lat]"))
        page.focus("#map canvas")
        page.keyboard.press("ArrowUp")
        settle(page)
        assert page.is_visible("#sight")
        with page.expect_response("**/explain"):
            page.keyboard.press("Enter")
        assert float(page.input_value("[name=lat]")) > clicked


def test_firefox_values_a_typed_place(url, town_boost):
    with firefox() as browser:
        from selenium.webdriver.support.ui import WebDriverWait

        def shows(name, start=""):
            return WebDriverWait(browser, 90).until(
                lambda _: re.match(f"{start}.+", browser.find_element("id", name).text)
            )[0]

        browser.get(f"{url}{AT_HOME}&set.area=60")
        assert number_in(shows("prediction")) == value_of(town_boost, area=60)
        assert browser.execute_script(f"const id = 'prediction'; {IN_VIEW}")
        browser.find_element("id", "date").send_keys("2020-02-30")
        assert "As of" in shows("problem", "Correct")


def test_today_is_a_date_and_a_mistyped_id_is_not_passed_over(browser):
    roads, homes = toys.town(40)
    homes = homes.assign(sold=pd.date_range("2020-01-01", periods=40, freq="W"), parcel=range(40))
    model = byroad.RoadBoost(roads).fit_training(prepare(homes, "price", date="sold", id="parcel").gather(roads))
    app = byroad.create_app(model, spacing=100)
    with serving(app) as url, visit(browser, f"{url}{AT_HOME}&group=77&as_of=today") as page:
        assert page.inner_text("#basis") == "Nothing is on record for 77 here"
        assert "sold: after" in page.inner_text("#status")
