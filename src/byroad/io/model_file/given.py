"""What the user gave: all that it takes to fit a model again.

The fields of these classes, and of the schema's, are the keys of `given.json`. They are documented and held
by a test. To change one, raise the format and add a step to `upgrade.py`.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd
from pyproj import CRS

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Schema
from byroad.models.gathering import gather_training, without_suspects
from byroad.models.training import Places, Training
from byroad.network.build.pipeline import BuildSummary
from byroad.network.classes.roles import Roles
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Floats, Ints
from byroad.support.progress import log, quietly

_GRAPH = [each.name for each in fields(Network) if each.init and each.name != "roles"]


@dataclass(frozen=True, eq=False)
class Roads:
    """The graph as it was built, so that new rules for reading roads never move a saved model."""

    crs: CRS
    source_crs: CRS
    xy: Floats
    edge_first: Ints
    edge_last: Ints
    edge_nodes: Ints
    edge_row: Ints
    attributes: pd.DataFrame
    max_access: float
    frontage: Ints
    kind: Ints
    level: Ints
    summary: BuildSummary
    copies: Ints | None = None

    @classmethod
    def of(cls, network: Network) -> Roads:
        graph, roles = {name: getattr(network, name) for name in _GRAPH}, network.roles
        return cls(**graph, frontage=roles.frontage, kind=roles.kind, level=roles.level)

    def network(self) -> Network:
        graph = {name: getattr(self, name) for name in _GRAPH}
        return Network(**graph, roles=Roles(self.frontage, self.kind, self.level))


@dataclass(frozen=True, eq=False)
class Rows:
    """The training rows, where they were attached to the roads."""

    table: pd.DataFrame  # its index has the ids
    values: Floats
    groups: pd.Series | None
    xy: Floats
    edge: Ints
    offset: Floats
    access: Floats
    numbers: Ints  # each row's place in the user's table
    n_given: int
    left_out: dict[str, int]
    homes: Ints | None = None  # the groups as the fit numbered them, with any that it found among the rows

    @classmethod
    def of(cls, training: Training) -> Rows:
        return cls(
            table=training.places.table,
            values=training.values,
            groups=training.places.groups,
            xy=training.locations.xy,
            edge=training.locations.edge,
            offset=training.locations.offset,
            access=training.locations.access,
            numbers=training.rows,
            n_given=training.n_rows,
            left_out=training.left_out,
            homes=training.groups,
        )

    @property
    def locations(self) -> Locations:
        return Locations(self.xy, self.edge, self.offset, self.access)

    def training(self, network: Network, schema: Schema) -> Training:
        """Give these very rows in the same groups, and in this order, on which ties between neighbours depend."""
        places = Places(self.locations, self.table, groups=self.groups)
        training = gather_training(network, places, self.values, self.groups, replace(schema, keep_suspects=True))
        training = training.subset(training.positions)
        training = training if self.homes is None else training.grouped(self.homes)
        schema = replace(training.schema, keep_suspects=schema.keep_suspects)
        return replace(training, rows=self.numbers, n_rows=self.n_given, left_out=self.left_out, schema=schema)


@dataclass(frozen=True, eq=False)
class Given:
    """`options` are the estimator's arguments; `chosen` has the values that tuning gave those left at "auto"."""

    roads: Roads
    rows: Rows
    schema: Schema
    options: dict[str, Any]
    chosen: dict[str, Any]

    @classmethod
    def of(cls, model: RoadRegressor[Any]) -> Given:
        options = {name: value for name, value in model.get_params(deep=False).items() if name != "network"}
        chosen = {name: each for name, each in model.chosen_params().items() if name in options}
        training = model.training_
        return cls(Roads.of(training.network), Rows.of(training), training.schema, options, chosen)

    def fit(self, estimator: type[RoadRegressor[Any]], network: Network) -> RoadRegressor[Any]:
        """Fit the model again with the settings that it chose before."""
        model = estimator(network, **self.options | self.chosen)
        training = self.rows.training(network, self.schema)
        with quietly():
            n_suspects = len(training) - len(without_suspects(training))
        if n_suspects:
            log.warning(
                f"{n_suspects:,} of the model's rows hold nominal prices or missing-value codes. They stay, so that it "
                "predicts as before. To set them aside, give `byroad refit` its table again."
            )
        model.fit_training(training).set_params(**self.options)
        return model
