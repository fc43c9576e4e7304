import re

import browsing
import numpy as np
import pytest
import toys
from sklearn.linear_model import Ridge

import byroad

HOSTILE = browsing.MARKUP
LONG = "東京都千代田区_" + "averylongnamewithnospaces" * 4
A4_WITHIN_MARGINS = 703  # pixels


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    network, homes = toys.town(200)
    homes.loc[0, "price"] = np.nan
    estimators = {HOSTILE: Ridge(), "Faulty": Ridge(alpha=-1)}
    comparison = byroad.compare(
        network,
        homes.rename(columns={"price": HOSTILE}),
        HOSTILE,
        models=["KNN-Power", "Median"],
        estimators=estimators,
        quick=True,
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    byroad.write_report(comparison, path)
    return comparison, path


@pytest.fixture(scope="module", params=["price", "measurement"])
def evaluated(request, tmp_path_factory):
    (network, known), new = toys.town(200), toys.town(80, seed=1)[1]
    model = byroad.RoadKNN(network, 8, "uniform").fit(known, known["price"].rename(LONG), kind=request.param)
    new = new.rename(columns={"price": LONG}).assign(**{HOSTILE: np.where(new.index % 2, HOSTILE, LONG)})
    evaluation, path = byroad.evaluate(model, new, by=HOSTILE), tmp_path_factory.mktemp("report") / "report.html"
    byroad.write_report(evaluation, path)
    return evaluation, path


def assert_it_fits_everywhere(page):
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    for width in 375, 768, 1280:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
    page.emulate_media(media="print")  # where nothing can be scrolled
    page.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == A4_WITHIN_MARGINS


def test_a_comparison_stands_alone_with_the_verdict_first(report, browser):
    comparison, path = report
    with browsing.visit(browser, path.as_uri()) as page:
        headings = page.locator("h2").all_inner_texts()
        assert headings[:3] == [comparison.verdict.model.headline, comparison.verdict.roads.headline, "Ranking"]
        assert page.locator("#ranking td:first-child").all_inner_texts() == list(comparison.table.index)
        assert page.locator("#ranking .span").count() == 3
        assert page.inner_text("h1") == f"Predicting {HOSTILE}"
        assert_it_fits_everywhere(page)


def test_an_evaluation_stands_alone_with_the_verdict_first_in_its_targets_words(evaluated, browser):
    evaluation, path = evaluated
    with browsing.visit(browser, path.as_uri()) as page:
        headlines, text = [answer.headline for answer in evaluation.verdict.values()], page.inner_text("main")
        assert page.locator("h2").all_inner_texts()[: len(headlines)] == headlines
        assert page.locator(".strata").first.locator("td:first-child").all_inner_texts() == [HOSTILE, LONG]
        assert f"fitted on {evaluation.model.fit_date_} by byroad {evaluation.model.release_}" in text
        assert bool(re.search(r"(?i)\b(price|sale|home|ratio)", text)) == evaluation.is_price
        assert_it_fits_everywhere(page)


@pytest.mark.parametrize("count", [1, 3])
def test_an_evaluation_of_very_few_rows_claims_nothing(town_knn, count, tmp_path):
    byroad.write_report(byroad.evaluate(town_knn, toys.town(count, seed=1)[1]), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "too few prices" in page
    assert "nan" not in re.sub(r"<img.*|<style>(?s:.*)</style>", "", page)


def test_the_report_tells_of_failures_and_of_rows_left_out(report):
    page = report[1].read_text(encoding="utf-8")
    assert "Faulty failed" in page
    assert "199 used of 200" in page
    assert "1 no target value" in page
    assert HOSTILE not in page
    assert "unknown" not in page


@pytest.mark.parametrize("values", [np.linspace(-1, 1, 40), np.zeros(40)], ids=["signed", "all zero"])
def test_a_target_that_is_no_price_gets_no_ratio_study(values, tmp_path):
    network, homes = toys.town(40)
    comparison = byroad.compare(
        network, homes.assign(level=values), "level", models=["KNN-Power", "Median"], quick=True
    )
    byroad.write_report(comparison, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Ranking" in page
    assert "Ratio study" not in page
