import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest
import toys
from browsing import MARKUP, serving

from byroad import ByroadError, RoadBoost, explain
from byroad.predicting.map_options import MapOptions
from byroad.views.server.app import create_app, listen
from byroad.views.server.guard import MOST_BODY_BYTES
from byroad.views.server.schema import MOST_POINTS, ExplainRequest
from byroad.views.server.subjects import Subjects

HOMES = toys.points((120, 310), (640, 90), (5000, 0))
PLACES = [{"lon": point.x, "lat": point.y} for point in HOMES.to_crs(4326).geometry]
JSON = {"Content-Type": "application/json"}


def connected(url):
    return httpx.Client(base_url=url, timeout=60, trust_env=False)


@pytest.fixture(scope="module")
def client(town_boost):
    app = create_app(town_boost, ["maps.example"], spacing=100)
    with serving(app) as url, connected(url) as opened:
        yield opened


def test_predict_gives_the_librarys_table(client, town_boost):
    points = [place | {"attributes": {"area": 80, "garden": None}, "date": "2020-03-01"} for place in PLACES]
    answer = pd.DataFrame(client.post("/predict", json={"points": points, "level": 0.8}).json()["predictions"])
    homes = HOMES.assign(**town_boost.typical_() | {"area": 80, "garden": None, "sold": pd.Timestamp("2020-03-01")})
    expected = town_boost.predict_table(homes, 0.8)
    pd.testing.assert_frame_equal(answer.drop(columns="assumed"), expected, check_dtype=False, rtol=1e-6)
    assert answer["status"].iloc[-1] == "off_network"
    assert set(answer["assumed"][0]) == set(town_boost.attributes_) - {"area", "garden"}


def test_explain_agrees_with_predict_and_routes_start_at_the_place(client):
    explained = client.post("/explain", json=PLACES[0] | {"n": 3}).json()
    predicted = client.post("/predict", json={"points": PLACES[:1]}).json()["predictions"][0]
    assert {name: explained[name] for name in predicted} == predicted
    starts = [each["route"][0] for each in explained["comparables"]]
    assert starts == 3 * [pytest.approx(list(PLACES[0].values()), abs=1e-6)]


def test_the_servers_options_are_defaults_that_a_request_overrides(town_boost):
    options = {"level": 0.5, "as_of": "2020-02-01", "above": 2e5, "attributes": {"area": 90}, "spacing": 1000}
    homes = HOMES[:2].assign(**town_boost.typical_() | {"area": 90})
    points = [PLACES[0], PLACES[1] | {"date": "2020-09-01"}]
    with serving(create_app(town_boost, **options)) as url, connected(url) as client:

        def check(request, expected):
            answer = pd.DataFrame(client.post("/predict", json={"points": points} | request).json()["predictions"])
            pd.testing.assert_frame_equal(answer[list(expected)], expected, check_dtype=False, rtol=1e-6)

        dated = homes.assign(sold=pd.to_datetime(["2020-02-01", "2020-09-01"]))
        check({}, town_boost.predict_table(dated, 0.5, above=2e5))
        asked = {"level": 0.8, "as_of": "2020-05-01/2020-07-31", "above": 0}
        check(asked, town_boost.predict_table(homes, **asked))
        assert client.post("/explain", json=PLACES[0]).json()["level"] == 0.5


def test_a_known_home_is_assumed_to_be_as_it_last_was():
    roads, homes = toys.town(40)
    earlier = homes[:1].assign(area=55.0, sold=pd.Timestamp("2019-12-01"))
    sales = pd.concat([homes.assign(sold=pd.date_range("2020-01-01", periods=40, freq="W")), earlier])
    model = RoadBoost(roads).fit(sales.drop(columns="price"), sales["price"], groups=sales.index)
    place = dict(zip(("lon", "lat"), homes.to_crs(4326).get_coordinates().iloc[0], strict=True))
    subjects = Subjects(model, MapOptions())
    known, stranger = (subjects.explain(ExplainRequest(**place, group=group)) for group in ("0", "new"))
    assert (known.attributes, known.assumed, len(known.history)) == ({"area": homes["area"][0]}, ("area",), 2)
    assert (stranger.attributes, len(stranger.history)) == (model.typical_(), 0)
    assert explain(model, homes.geometry[:1], groups=[0]).attributes == known.attributes


def test_an_impossible_value_gets_its_reason_and_a_fault_names_its_point(client):
    answer = client.post("/explain", json=PLACES[0] | {"attributes": {"area": -500}}).json()
    assert (answer["status"], answer["reason"].partition(":")[0]) == ("extrapolated", "area")
    assert client.post("/predict", json={"points": [PLACES[0], {"lon": 3}]}).json() == {
        "detail": "Point 2: 'lat' is missing."
    }
    assert client.get("/valuation", params={"lon": "east", "lat": 50}).status_code == 422


def test_a_place_off_the_network_or_no_place_is_no_error(client):
    explained = client.post("/explain", json=PLACES[2]).json()
    assert (explained["status"], explained["prediction"], explained["comparables"]) == ("off_network", None, [])
    assert client.post("/predict", json={"points": []}).json() == {"predictions": []}


def test_the_schema_and_the_model_are_described(client, town_boost):
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/explain", "/model"}
    assert client.get("/model").json()["attributes"] == town_boost.typical_()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"lat": 91}, "'lat' must be less than or equal to 90."),
        ({"lon": float("nan")}, "lon"),
        ({"lon": True}, "lon"),
        ({"area": 80}, "no field 'area'"),
        ({"attributes": {"aera": 80}}, "Did you mean 'area'"),
        ({"attributes": {"area": "large"}}, "must be a number"),
        ({"attributes": {"area": 10**400}}, "area"),
        ({"attributes": {"\ud800": 1}}, "Unicode"),
        ({"attributes": {MARKUP: "\ud800"}}, "Unicode"),
        ({"date": "31/12/2020"}, "date"),
        ({"level": 90}, "level"),
        ({"n": 10**6}, "n"),
        ({"lon": PLACES[0]["lat"], "lat": PLACES[0]["lon"]}, "swapped"),
    ],
)
def test_a_bad_request_gets_its_reason(client, changes, reason):
    reply = client.post("/explain", content=json.dumps(PLACES[0] | changes), headers=JSON)
    assert reply.status_code == 422
    assert reason in reply.json()["detail"]


@pytest.mark.parametrize("body", [b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000], ids=["empty", "cut", "bytes", "deep"])
def test_a_body_that_is_no_json_is_refused(client, body):
    assert client.post("/predict", content=body, headers=JSON).status_code in (400, 422)


def test_oversized_requests_are_refused_with_or_without_a_length(client):
    body = b" " * (MOST_BODY_BYTES + 1)
    for content in (body, iter([body])):
        assert client.post("/predict", content=content, headers=JSON).status_code == 413
    reply = client.post("/predict", json={"points": PLACES[:1] * (MOST_POINTS + 1)})
    assert reply.status_code == 422
    assert str(MOST_POINTS) in reply.text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("Maps.Example", 200),
        ("other.example", 400),
        ("127.0.0.1.other.example", 400),
        ("[", 400),
    ],
)
def test_only_known_host_names_are_served(client, host, status):
    assert client.get("/model", headers={"Host": host}).status_code == status


def test_concurrent_clients_get_the_answers_of_one(client):
    def ask(number):
        return client.post("/explain", json=PLACES[number % 2]).raise_for_status().json()

    alone = [ask(0), ask(1)]
    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(ask, range(16))) == alone * 8


def test_a_busy_port_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(ByroadError, match="another --port"):
        listen(*taken.getsockname())
