"""The checks on rows: how few ordinary ones they flag, and how the widened intervals cover."""

import json

import numpy as np

import byroad
from benchmarks.timing import DATA, real_city, report
from byroad.evaluation.task import prepare
from byroad.models.gathering import gather_training
from byroad.models.intervals import Estimate
from byroad.models.status import Familiar, RowChecks
from byroad.models.training import Places
from byroad.network.classes.roles import Kind
from byroad.support.arrays import sample_rows


def split(name):
    """Give the roads, the task, and a fifth of its homes or sites to hold out."""
    roads, points, entry = real_city(name)
    task = prepare(points, entry["target"], entry["features"], entry["date"], entry["group"])
    groups = np.arange(len(points)) if task.groups is None else task.groups.factorize()[0]
    return byroad.read_network(roads), task, np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 5 == 0


def every_gap_matters(places):
    """Stands in for a model, so that the share of `ok` is a lower bound for any."""
    return Estimate(places.table.isna().sum(axis=1).to_numpy(float), np.ones(len(places)))


def ordinary_rows(name, entry):
    network, task, held = split(name)
    groups = None if task.groups is None else task.groups[~held]
    training = gather_training(network, task.X[~held], task.y[~held], groups, task.stated)
    familiar = Familiar.from_training(training, training.others(sample_rows(len(training), 4000), 1).distances[:, 0])
    checks, places = RowChecks(training, entry["features"]), Places.locate(network, task.X[held])
    checks.refuse_unlike(places)
    nearest = training.index.nearest(places.locations, 1).distances[:, 0]
    share = 1 - checks.doubts(places, nearest, familiar, 1.0, every_gap_matters).flagged.mean()
    kind, wanted = training.schema.target.kind, "measurement" if entry["kind"] == "street" else "price"
    set_aside = sum(training.left_out.values())
    report(name, f"{share:.1%} ok; a {kind}; {set_aside} set aside", f"over 93%; a {wanted}; 0")


def covered(what, model, X, y):
    table = model.predict_table(X, allow_unlike=True)
    flagged, inside = (table["status"] != "ok").mean(), y.between(table["lower"], table["upper"]).mean()
    report(what, f"{inside:.0%} of {len(y):,} covered, {flagged:.0%} flagged", "about 90% covered")


def unknown_attributes(name, changes):
    network, task, held = split(name)
    model = byroad.RoadBoost(network).fit(task.X[~held], task.y[~held])
    for change in ({}, *changes):
        covered(f"{name}, {change or 'as it is'}", model, task.X[held].assign(**change), task.y[held])


def unsampled_streets(name):
    network, task, _ = split(name)
    is_local = network.edge_roles.kind[network.locate(task.X).edge] == Kind.LOCAL
    groups = None if task.groups is None else task.groups[~is_local]
    model = byroad.RoadBoost(network).fit(task.X[~is_local], task.y[~is_local], groups)
    covered(f"{name}, local streets from the others", model, task.X[is_local], task.y[is_local])


def ordinary():
    for name, entry in json.loads((DATA / "datasets.json").read_text()).items():
        ordinary_rows(name, entry)


def attributes():
    sizes = dict.fromkeys(["accommodates", "bedrooms", "beds", "bathrooms"], np.nan)
    unknown_attributes("antwerp", [sizes, {"room_type": "?", "property_type": "?"}])
    areas = dict.fromkeys(["gr_liv_area", "1st_flr_sf", "2nd_flr_sf", "total_bsmt_sf"], -999)
    unknown_attributes("ames", [{"gr_liv_area": np.nan}, {"overall_qual": np.nan}, areas, {"neighborhood": "?"}])


def streets():
    for name in ("cambridgeshire_traffic", "southwark_traffic", "southwark_speed", "brussels_no2", "brussels"):
        unsampled_streets(name)


def run():
    ordinary()
    attributes()
    streets()
