"""A stand-in for a tile server, on loopback."""

import io
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import toys
from PIL import Image


def lon_lat_of_pixels(zoom, x, y):
    steps = (np.arange(256) + 0.5) / 256
    lon, lat = (
        (x + steps) / 2**zoom * 360 - 180,
        np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * (y + steps) / 2**zoom)))),
    )
    return np.meshgrid(lon, lat)


def _terrain(lon, lat):
    """Sea in the north-west quarter from the toy town's middle, and level land elsewhere."""
    middle = toys.points((350, 350)).to_crs(4326).geometry[0]
    stored = np.where((lon < middle.x) & (lat > middle.y), -50, 30) + 32768
    return np.dstack([stored // 256, stored % 256, 0 * stored])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["User-Agent"]))
        kind, *numbers = self.path.split("?")[0].removesuffix(".png").strip("/").split("/")
        body = io.BytesIO(b"<html>Sign in</html>")
        if kind in ("terrain", "streets"):
            lon, lat = lon_lat_of_pixels(*map(int, numbers))
            pixels = _terrain(lon, lat) if kind == "terrain" else np.broadcast_to([0, 160, 0], (256, 256, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(body, "png")
        self.send_response(403 if kind == "forbidden" else 200)
        self.send_header("Access-Control-Allow-Origin", "*")
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.getvalue())

    def log_message(self, *_):
        pass


@contextmanager
def tile_server():
    """Give a server whose `url(kind)` serves "terrain", "streets", "forbidden" or "html", and `asked` its requests."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.asked, server.url = (
            [],
            lambda kind: f"http://127.0.0.1:{server.server_port}/{kind}/{{z}}/{{x}}/{{y}}.png",
        )
        server.headers = {}  # sent with every reply
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
