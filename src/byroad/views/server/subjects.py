"""Turn the places of a request into the rows that the library takes."""

from collections.abc import Sequence
from dataclasses import replace
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from byroad.models.base import RoadRegressor
from byroad.models.time.period import Period
from byroad.models.training import Places
from byroad.network.crs import WGS84, reproject
from byroad.network.diagnose import check_misses
from byroad.network.search.snap import snap
from byroad.predicting.explain import Explanation, explain
from byroad.predicting.map_options import MapOptions
from byroad.predicting.place_attributes import MapAttributes
from byroad.predicting.street_pieces import as_on_map
from byroad.predicting.subject import last_known, read_changes, with_changes
from byroad.views.server.schema import ExplainRequest, Place, PredictRequest, Question


class Subjects:
    """What a request leaves out comes from the server's options. Nothing here changes, so threads need no lock."""

    def __init__(self, model: RoadRegressor[Any], options: MapOptions) -> None:
        self.model, self.options = model, options
        self.typical = MapAttributes.of(model, options.attributes)

    def predict(self, request: PredictRequest) -> tuple[pd.DataFrame, list[list[str]]]:
        """Give `predict_table`, and what was assumed of each place."""
        places, assumed = self._locate(request.points)
        dated = np.array([each.date is not None for each in request.points], bool)

        def predict(some: Places, are_dated: bool) -> pd.DataFrame:
            asked = self._as_asked(some, request, are_dated)
            level = request.level or self.options.level
            return self.model.predict_table(asked, level, statistic=request.statistic, above=self._above(request))

        if self.options.as_of is None or dated.all() or not dated.any():
            return predict(places, bool(dated.any())), assumed
        # The server's date is only a default, so it can't be the `as_of` of places that have their own.
        tables = predict(places[np.flatnonzero(dated)], True), predict(places[np.flatnonzero(~dated)], False)
        return pd.concat(tables).sort_index(), assumed

    def explain(self, request: ExplainRequest) -> Explanation:
        """Value one place, which goes by its group's name."""
        places, (assumed,) = self._locate([request], request.on_street)
        if request.group is not None:
            schema = self.model.schema_
            index = pd.Index([request.group], name=schema.home or "id")
            places = replace(places, table=places.table.set_axis(index))
        subject = self._as_asked(places, request, request.date is not None)
        level = request.level or self.options.level
        explanation = explain(self.model, subject, request.n, level=level, above=self._above(request))
        return replace(explanation, assumed=tuple(assumed))

    def _locate(self, asked: Sequence[Place], on_street: bool = False) -> tuple[Places, list[list[str]]]:
        """Give the places with all their attributes, and for each the names of those that were assumed."""
        model, groups = self.model, [each.group for each in asked]
        network = model.training_.network
        degrees = np.reshape([(each.lon, each.lat) for each in asked], (-1, 2))
        locations = snap(network, reproject(degrees, WGS84, network.crs))  # a GeoSeries would take a quarter longer
        missed = degrees[~locations.on_network]
        check_misses(network, missed, WGS84, len(missed), len(asked))
        if on_street and locations.on_network.all():
            locations = as_on_map(model.training_, locations, self.options.spacing)
        labels = None if set(groups) <= {None} else pd.Series(groups, dtype=object)
        own = np.full(len(asked), -1) if on_street and labels is None else None  # a street is no one's home
        places = Places(locations, self.typical.at(locations), groups=labels, own=own)
        changes = [read_changes(model, each.attributes) for each in asked]
        table = with_changes(places.table, list(map(or_, last_known(model, places), changes)))
        if model.date_ is not None:
            table = table.assign(**{model.date_: pd.to_datetime([each.date for each in asked])})
        assumed = [[name for name in model.attributes_ if name not in each] for each in changes]
        return replace(places, table=table), assumed

    def _above(self, question: Question) -> float | None:
        return self.options.above if question.above is None else question.above

    def _as_asked(self, places: Places, question: Question, is_dated: bool) -> Places:
        as_of = question.as_of or (None if is_dated else self.options.as_of)
        return replace(places, as_of=None if as_of is None else Period.of(as_of), own_history=question.own_history)
