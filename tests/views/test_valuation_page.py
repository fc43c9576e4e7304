import re

import toys
from browsing import MARKUP, PHONE, visit

import byroad


def test_the_page_fits_a_phone_and_prints_on_one_sheet(browser, tmp_path):
    roads, homes = toys.town(60)
    model = byroad.RoadKNN(roads).fit(homes.assign(note=MARKUP), homes["price"].rename(MARKUP))
    explanation = byroad.explain(model, toys.points((320, 290)))
    byroad.write_valuation(explanation, tmp_path / "page.html")
    with visit(browser, (tmp_path / "page.html").as_uri(), viewport=PHONE) as page:
        assert MARKUP in page.inner_text(".summary")
        assert page.inner_text(".big") == f"{explanation.result['prediction']:,.0f}"
        assert page.locator("svg .number").count() == 5
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
