"""The JSON API. It converts requests and answers, and the library does the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import geopandas as gpd
import pandas as pd
from fastapi import APIRouter

from byroad.models.base import RoadRegressor
from byroad.models.training import Places
from byroad.network.crs import WGS84
from byroad.predicting.explain import explain
from byroad.predicting.map_options import MapOptions
from byroad.predicting.subject import subject_attributes, with_changes
from byroad.support.columns import match_name
from byroad.support.dates import parse_dates
from byroad.support.formatting import plain
from byroad.views.server import schema


def api_routes(model: RoadRegressor[Any], options: MapOptions) -> APIRouter:
    """Give the endpoints. Requests share the model, which no prediction changes, so they need no lock."""
    training, typical = model.training_, subject_attributes(model, options.attributes)
    date_column = getattr(model, "date_", None)
    refusals = {400: "An unknown Host, or an unreadable body.", 413: "The body is too large.", 422: "A bad request."}
    router = APIRouter(
        responses={code: {"model": schema.Refusal, "description": why} for code, why in refusals.items()}
    )

    def locate(asked: Sequence[schema.Place]) -> Places:
        points = gpd.GeoSeries.from_xy([each.lon for each in asked], [each.lat for each in asked], crs=WGS84)
        table = pd.DataFrame([with_changes(typical, each.attributes) for each in asked], points.index, list(typical))
        if date_column is not None:
            table[date_column] = parse_dates([each.date for each in asked])
        return replace(Places.locate(training.network, points, options.as_of), table=table)

    def assumed(place: schema.Place) -> dict[str, list[str]]:
        return {"assumed": [name for name in typical if not match_name(name, place.attributes)]}

    @router.get("/model", response_model=schema.ModelResponse, operation_id="model")
    def describe_model() -> dict[str, Any]:
        """Say what the model predicts, and which attributes it takes."""
        attributes = {name: plain(value) for name, value in typical.items()}
        estimator = type(model).__name__
        return {"estimator": estimator, "target": training.target, "rows": len(training), "attributes": attributes}

    @router.post("/predict", response_model=schema.PredictResponse, operation_id="predict")
    def predict_points(request: schema.PredictRequest) -> dict[str, Any]:
        """Value places, each with an interval and a status."""
        table = model.predict_table(locate(request.points), request.level, statistic=request.statistic)
        rows = zip(table.to_numpy().tolist(), request.points, strict=True)
        names = list(table)
        return {"predictions": [dict(zip(names, map(plain, row), strict=True)) | assumed(each) for row, each in rows]}

    @router.post("/explain", response_model=schema.ExplainResponse, operation_id="explain")
    def explain_point(request: schema.ExplainRequest) -> dict[str, Any]:
        """Value one place, and give what the value is made of and the comparables with their routes."""
        return explain(model, locate([request]), request.n, level=request.level).to_json() | assumed(request)

    return router
