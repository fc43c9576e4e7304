"""Every request goes to a mock on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from commands import run
from road_files import GEOD, City, at, places

import byroad
from byroad import ByroadError
from byroad.io.roads import overpass

REPLY = City.toy({1: (0, 0), 2: (1, 0), 3: (1, 1)}, [1, 2], [2, 3]).reply()
WHOLE = 200, json.dumps(REPLY), {}
HOMES = places((0, 0), (1, 1))


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.asked.append((form["data"][0], self.headers["User-Agent"]))
        status, body, headers = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Serves its `replies` in turn, and notes what it was `asked` and the `pauses` between."""
    with HTTPServer(("127.0.0.1", 0), Mock) as mock:
        mock.replies, mock.asked, mock.pauses = [], [], []
        mock.url = f"http://127.0.0.1:{mock.server_port}/api/interpreter"
        monkeypatch.setattr(overpass, "PUBLIC_SERVER", "no public server in tests")
        monkeypatch.setattr(overpass, "time", SimpleNamespace(sleep=mock.pauses.append))
        monkeypatch.setenv("BYROAD_OVERPASS_URL", mock.url)
        monkeypatch.setenv("BYROAD_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=mock.serve_forever, args=(0.005,)).start()
        yield mock
        mock.shutdown()


def download(**options):
    return byroad.read_network("osm", around=HOMES, **options)


def test_the_query_names_byroad_and_covers_the_points_with_the_margin(server):
    server.replies = [WHOLE]
    assert download(margin=3000).n_edges == 2
    [(query, agent)] = server.asked
    assert agent.startswith("byroad/")
    box = re.fullmatch(
        r'\[out:json]\[timeout:\d+];\(way\["highway"]\((.*?)\);>;way\["route"="ferry"]\(\1\);>;\);out;', query
    )[1]
    south, west, north, east = map(float, box.split(","))
    (left, low), (right, high) = at(0, 0), at(1, 1)
    spare = GEOD.inv(
        [left, left, right, right], [low, low, high, high], [left, west, right, east], [south, low, north, high]
    )
    assert all(3000 <= side < 4200 for side in spare[2])


def test_a_second_call_is_served_from_the_cache_but_another_area_is_not(server):
    server.replies = [WHOLE, WHOLE]
    assert download().n_edges == download(mode="walk").n_edges == 2
    assert len(server.asked) == 1
    download(margin=5000)
    assert len(server.asked) == 2


def test_a_damaged_cache_is_downloaded_again(server, tmp_path):
    server.replies = [WHOLE, WHOLE]
    download()
    [cached] = tmp_path.rglob("*.json.gz")
    cached.write_bytes(cached.read_bytes()[:50])
    assert download().n_edges == 2


def test_a_cache_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(ByroadError, match="BYROAD_CACHE"):
        download()


def test_a_busy_server_is_asked_again_after_at_least_30_seconds(server):
    server.replies = [(429, "", {"Retry-After": 2}), (504, "<html>", {}), (429, "", {"Retry-After": 75}), WHOLE]
    assert download().n_edges == 2
    assert server.pauses == [30, 30, 75]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([(406, "<html>Not Acceptable</html>", {})], "406.*--overpass-url"),
        ([(429, "", {})] * 4, "429"),
        ([(504, "", {})] * 4, "too busy"),
        ([(500, "", {})], "error 500"),
        ([(200, json.dumps(REPLY | {"remark": "runtime error: Query timed out"}), {})], "incomplete.*timed out"),
        ([(200, "<html>Error</html>", {})], "not Overpass JSON"),
        ([(200, WHOLE[1][:100], {})], "cut off"),
        ([(200, WHOLE[1][:100], {"Content-Length": 999})], "broke off"),
        ([(200, '{"elements": []}', {})], "no roads around the points.*swapped"),
    ],
)
def test_a_failed_download_is_explained_and_not_cached(replies, message, server, tmp_path):
    server.replies = list(replies)
    with pytest.raises(ByroadError, match=message):
        download()
    assert len(server.asked) == len(replies)
    assert not list((tmp_path / "cache" / "overpass").iterdir())


def test_too_large_an_area_is_refused_without_asking(server):
    with pytest.raises(ByroadError, match=r"limit of 5,000 km².*\.osm\.pbf"):
        download(margin=40_000)
    assert not server.asked


def test_too_large_a_reply_is_broken_off(server, monkeypatch):
    server.replies = [WHOLE]
    monkeypatch.setattr(overpass, "MOST_REPLY_BYTES", 100)
    with pytest.raises(ByroadError, match="download is over the limit"):
        download()


@pytest.mark.parametrize("url", ["127.0.0.1/api", "http://[127.0.0.1"])
def test_a_mistyped_server_is_explained(url):
    with pytest.raises(ByroadError, match="--overpass-url"):
        download(overpass_url=url)


def test_the_command_downloads_from_the_server_that_it_is_given(server, tmp_path, monkeypatch):
    server.replies = [WHOLE]
    monkeypatch.delenv("BYROAD_OVERPASS_URL")
    HOMES.get_coordinates().to_csv(tmp_path / "homes.csv", index=False)
    outcome = run("graph", "osm", "--points", tmp_path / "homes.csv", "--overpass-url", server.url)
    assert "Fit for use" in outcome.out
    assert "© OpenStreetMap contributors" in outcome.err
