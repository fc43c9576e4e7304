"""The street map as a local web app, with the JSON API behind it."""

import socket
import threading
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any

import numpy as np
import pandas as pd
import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from byroad.models.base import RoadRegressor
from byroad.predicting.explain import explain
from byroad.predicting.map_options import MapOptions
from byroad.predicting.street_values import MOST_PAGE_PIECES, value_streets
from byroad.predicting.subject import subject_attributes, subject_places
from byroad.support.errors import ByroadError
from byroad.support.formatting import plain
from byroad.support.progress import log
from byroad.views.map.page import map_page
from byroad.views.map.street_map import compose_map
from byroad.views.server.api import api_routes
from byroad.views.server.guard import Guard, refuse_bad_input

_CITY_EDGES = 200_000  # a larger network's map waits for its first visitor, as programs may want the API alone
_MOST_CHOICES = 300


def create_app(model: RoadRegressor[Any], allowed_hosts: Iterable[str] = (), **options: Any) -> FastAPI:
    """Give the ASGI app, with the model warmed up.

    Args:
        model: A fitted estimator.
        allowed_hosts: Names that a request's Host header may give, besides localhost and IP addresses.
        **options: Those of `write_map`, for the page's map.
    """
    chosen, drawing = MapOptions(**options), threading.Lock()
    _warm_up(model, chosen)
    # FastAPI's documentation pages would load their scripts from the internet.
    app = FastAPI(title="byroad", version=version("byroad"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, names=allowed_hosts)
    app.add_exception_handler(ByroadError, refuse_bad_input)
    app.add_exception_handler(RequestValidationError, refuse_bad_input)
    app.include_router(api_routes(model, chosen))

    @cache
    def page() -> bytes:
        values = value_streets(model, chosen, MOST_PAGE_PIECES)
        fields = [_field(model, name, value) for name, value in values.attributes.items()]
        has_dates = getattr(model, "date_", None) is not None
        return map_page(compose_map(model, values, chosen), "app.html", fields=fields, has_dates=has_dates).encode()

    @app.get("/", include_in_schema=False)
    def show_page() -> HTMLResponse:
        with drawing:
            return HTMLResponse(page())

    if model.training_.network.n_edges <= _CITY_EDGES:
        page()
    return app


def listen(host: str, port: int) -> socket.socket:
    """Take the port. Doing so first makes a busy one known before the slow warming up."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise ByroadError(f"Can't listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    if not ip_address(listener.getsockname()[0]).is_loopback:
        log.warning("There is no login: whoever can reach this port can read the training rows as comparables.")
    return listener


def address_of(listener: socket.socket) -> str:
    """Give the URL that reaches a listening socket from this machine."""
    host, port, *_ = listener.getsockname()
    name = "localhost" if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def web_server(app: FastAPI) -> uvicorn.Server:
    """Give the server; `run([listener])` starts it, and Ctrl-C or `should_exit` stops it."""
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))


def _warm_up(model: RoadRegressor[Any], options: MapOptions) -> None:
    """Calibrate, compile and index now, so that no request waits for it and no two race to do it."""
    training, attributes = model.training_, subject_attributes(model, options.attributes)
    place = subject_places(training.network, training.locations[:1], attributes, options.as_of)
    explain(model, place, level=options.level).to_json()


def _field(model: RoadRegressor[Any], name: str, value: Any) -> dict[str, Any]:
    """Describe the form's input for one attribute."""
    column, choices = model.training_.places.table[name], []
    if isinstance(value, bool | np.bool_):
        value, choices = "yes" if value else "no", ["yes", "no"]
    elif isinstance(value, str):
        choices = sorted({value, *map(str, column.value_counts().index[:_MOST_CHOICES])})
    kind = "date" if isinstance(value, pd.Timestamp) else "number" if column.dtype.kind in "fiu" else "text"
    return {"name": name, "value": plain(value), "choices": choices, "kind": kind}
