import browsing
import numpy as np
import pytest
import toys
from sklearn.linear_model import Ridge

import byroad

HOSTILE = "</script><b>$x^$"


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
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    byroad.write_report(comparison, path)
    return comparison, path


def test_the_report_stands_alone_with_the_verdict_first_and_fits_a_phone(report):
    comparison, path = report
    with browsing.chromium() as browser, browsing.visit(browser, path.as_uri(), viewport=browsing.PHONE) as page:
        headings = page.locator("h2").all_inner_texts()
        assert headings[:3] == [comparison.verdict.model.headline, comparison.verdict.roads.headline, "Ranking"]
        assert page.locator("#ranking td:first-child").all_inner_texts() == list(comparison.table.index)
        assert page.locator("#ranking .span").count() == 3
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
        assert page.evaluate("document.documentElement.scrollWidth") == browsing.PHONE["width"]
        assert page.inner_text("h1") == f"Predicting {HOSTILE}"


def test_the_report_tells_of_failures_and_of_rows_left_out(report):
    page = report[1].read_text(encoding="utf-8")
    assert "Faulty failed" in page
    assert "199 used of 200" in page
    assert "1 no target value" in page
    assert HOSTILE not in page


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
