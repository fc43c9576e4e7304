"""What a report says of its data and its model, so that a reader can tell what was tested."""

from __future__ import annotations

from typing import Any

import numpy as np

from byroad.evaluation.evaluating.evaluation import Evaluation
from byroad.models.base import RoadRegressor
from byroad.models.training import Training
from byroad.support.formatting import cell, counted, metres, number, percent, tally


def of_training(training: Training) -> dict[str, str]:
    """Describe the rows and roads of a comparison."""
    network = training.network
    n_groups = int(training.groups.max()) + 1
    target = training.schema.target
    lowest, middle, highest = map(number, np.quantile(training.values, [0, 0.5, 1]))
    near, far = map(metres, np.quantile(training.locations.access, [0.5, 1]))
    largest = percent(network.piece_lengths.max() / network.piece_lengths.sum(), 1)
    return {
        "Target": f"{target.label}, a {target.kind} from {lowest} to {highest}, with a median of {middle}",
        **({"Unit": target.unit} if target.unit else {}),
        **_rows(len(training), training.n_rows, training.left_out, training.schema.where),
        "Homes" if target.is_price else "Sites": f"{n_groups:,}",
        "Attributes": ", ".join(map(str, training.places.table)) or "None: location alone",
        "From the road": f"{near} for the median row, and {far} at most",
        "Roads": f"{number(network.edge_length.sum() / 1000)} km in {network.n_edges:,} edges",
        "Connected": "All of it"
        if network.n_pieces == 1
        else f"{largest} of it, in the largest of {network.n_pieces:,} pieces",
        "Road classes": network.summary.scheme or "Not recognised, so every line counts as a street",
        "Road lines left out": tally(network.summary.dropped) or "None",
        "Distances": "Metres on the ground",
    }


def of_scored_rows(evaluation: Evaluation) -> dict[str, str]:
    """Describe the rows of an evaluation, and how they were predicted."""
    options, statuses = evaluation.options, evaluation.predictions["status"].value_counts()
    facts = _rows(len(evaluation.tested), evaluation.n_rows, evaluation.left_out, options["where"])
    facts["Trained on"] = counted(evaluation.trained_on, "row") if evaluation.trained_on else "None of them"
    facts["Statuses"] = tally(statuses.to_dict())
    if evaluation.model.date_:
        facts["Predicted as of"] = options["as_of"] or "Each row's own date"
    earlier = "A home's own earlier prices" if evaluation.is_price else "A site's own earlier readings"
    return facts | {earlier: "Counted, where the model has any" if options["own_history"] else "Not counted"}


def of_model(model: RoadRegressor[Any]) -> dict[str, str]:
    """Say which release and fit made the predictions, and from what."""
    schema, training = model.schema_, model.training_
    facts = {
        "Model": f"{type(model).__name__}, fitted on {cell(model.fit_date_)} by byroad {model.release_}",
        "Training rows": f"{len(training):,}" + (f", where {' and '.join(schema.where)}" if schema.where else ""),
        "Attributes": ", ".join(model.attributes_) or "None: location alone",
    }
    if schema.date:
        dates = training.places.table[schema.date]
        facts["Training dates"] = f"{cell(dates.min())} to {cell(dates.max())}"
    return facts


def _rows(used: int, given: int, left_out: dict[str, int], where: tuple[str, ...]) -> dict[str, str]:
    return {
        "Rows": f"{used:,} used of {given:,}",
        **({"Kept where": " and ".join(where)} if where else {}),
        "Rows left out": tally(left_out) or "None",
    }
