"""The street map as a local web app, with the JSON API behind it."""

import socket
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import ValidationError

from byroad.models.base import RoadRegressor
from byroad.network.crs import WGS84, reproject
from byroad.predicting.map_options import Background, MapOptions, Method, Show
from byroad.predicting.street_values import MOST_PAGE_PIECES, value_streets
from byroad.predicting.subject import known_range
from byroad.support.errors import ByroadError
from byroad.support.formatting import jsonable
from byroad.support.progress import log
from byroad.views.map.page import map_page
from byroad.views.map.street_map import compose_map
from byroad.views.server.api import api_routes
from byroad.views.server.form import attribute_fields, request_from
from byroad.views.server.guard import Guard, refuse_bad_input
from byroad.views.server.schema import ExplainRequest
from byroad.views.server.subjects import Subjects
from byroad.views.valuation.page import valuation_page
from byroad.views.valuation.words import id_name, unit_of, words_for

_CITY_EDGES = 200_000  # a larger network's map waits for its first visitor, as programs may want the API alone


def create_app(
    model: RoadRegressor[Any],
    allowed_hosts: Iterable[str] = (),
    *,
    spacing: float | None = None,
    method: Method = "exact",
    attributes: Mapping[str, Any] | None = None,
    as_of: Any = None,
    level: float = 0.9,
    bbox: Sequence[float] | None = None,
    above: float | None = None,
    show: Show | None = None,
    points: bool = False,
    background: Background = "none",
    tile_url: str | None = None,
    title: str | None = None,
    credit: str | None = None,
) -> FastAPI:
    """Give the ASGI app, with the model warmed up.

    `allowed_hosts` are names that a request's Host header may give, besides localhost and IP addresses.
    The keywords are those of `write_map`. `attributes`, `as_of`, `level` and `above` are the API's defaults too.
    """
    options = MapOptions(
        spacing=spacing,
        method=method,
        attributes=attributes,
        as_of=as_of,
        level=level,
        bbox=bbox,
        above=above,
        show=show,
        points=points,
        background=background,
        tile_url=tile_url,
        title=title,
        credit=credit,
    )
    subjects = Subjects(model, options)
    _warm_up(subjects)
    # FastAPI's documentation pages would load their scripts from the internet.
    app = FastAPI(title="byroad", version=version("byroad"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, names=allowed_hosts)
    for fault in (ByroadError, RequestValidationError, ValidationError):
        app.add_exception_handler(fault, refuse_bad_input)
    app.include_router(api_routes(subjects))
    page = cache(lambda: _app_page(subjects).encode())
    drawing = threading.Lock()  # so that two first visitors don't both draw it

    @app.get("/valuation", include_in_schema=False)
    def show_valuation(request: Request) -> HTMLResponse:
        asked = request_from(request.query_params)
        return HTMLResponse(valuation_page(subjects.explain(asked), title=request.query_params.get("title")))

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


def _app_page(subjects: Subjects) -> str:
    model, options, schema = subjects.model, subjects.options, subjects.model.schema_
    return map_page(
        compose_map(model, value_streets(model, options, MOST_PAGE_PIECES, subjects.typical)),
        "app.html",
        words=words_for(schema.target),
        target=schema.target,
        unit=unit_of(schema.target),
        fields=attribute_fields(model, model.typical_() | subjects.typical.fixed),
        dates=model.date_ and jsonable(known_range(schema[model.date_])),
        group=schema.home,
        id_name=id_name(model),
    )


def _warm_up(subjects: Subjects) -> None:
    """Calibrate, compile and index now, so that no request waits for it and no two race to do it."""
    training = subjects.model.training_
    lon, lat = reproject(training.locations.xy[:1], training.network.crs, WGS84)[0].tolist()
    subjects.explain(ExplainRequest.model_validate({"lon": lon, "lat": lat})).to_json()
