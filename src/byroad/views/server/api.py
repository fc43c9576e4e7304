"""The JSON API. It converts requests and answers, and the library does the rest."""

from typing import Any

from fastapi import APIRouter

from byroad.predicting.subject import known_range, subject_columns
from byroad.support.formatting import jsonable, plain
from byroad.views.server import schema
from byroad.views.server.subjects import Subjects

_REFUSALS = {400: "An unknown Host, or an unreadable body.", 413: "The body is too large.", 422: "A bad request."}


def api_routes(subjects: Subjects) -> APIRouter:
    """Give the endpoints."""
    model = subjects.model
    router = APIRouter(
        responses={code: {"model": schema.Refusal, "description": why} for code, why in _REFUSALS.items()}
    )

    @router.get("/model", response_model=schema.ModelResponse, operation_id="model")
    def describe_model() -> Any:
        """Say what the model predicts, and which attributes it takes."""
        columns = {
            name: {"kind": each.kind, "unit": each.unit, "levels": each.levels, "range": known_range(each)}
            for name, each in subject_columns(model).items()
        }
        facts = {
            "estimator": type(model).__name__,
            "target": model.training_.target,
            "kind": model.schema_.target.kind,
            "unit": model.schema_.target.unit,
            "rows": len(model.training_),
            "release": model.release_,
            "fitted": model.fit_date_,
            "attributes": model.typical_() | subjects.typical.fixed,
            "columns": columns,
        }
        return jsonable(facts)

    @router.post(
        "/predict", response_model=schema.PredictResponse, response_model_exclude_unset=True, operation_id="predict"
    )
    def predict_points(request: schema.PredictRequest) -> dict[str, Any]:
        """Value places, each with an interval, a status and its reason."""
        table, assumed = subjects.predict(request)
        names, rows = list(table), zip(table.to_numpy().tolist(), assumed, strict=True)
        return {"predictions": [dict(zip(names, map(plain, row), strict=True), assumed=own) for row, own in rows]}

    @router.post(
        "/explain", response_model=schema.ExplainResponse, response_model_exclude_unset=True, operation_id="explain"
    )
    def explain_point(request: schema.ExplainRequest) -> dict[str, Any]:
        """Value one place, and give what the value is made of and the comparables with their routes."""
        return subjects.explain(request).to_json()

    return router
