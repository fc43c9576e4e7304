"""Real traffic counts as a layer of segments, against the same counts at those segments' middles."""

import geopandas as gpd
import numpy as np
import shapely
from sklearn.model_selection import GroupKFold

import byroad
from benchmarks.timing import real_city, report
from byroad.network.shapes import edge_shapes

CITIES = ("seattle_traffic", "southwark_traffic")
FOLDS = 3
SURVEY_GAP = 5  # metres


def run():
    for city in CITIES:
        roads, counts, entry = real_city(city)
        network = byroad.Network.from_lines(roads)
        edges = network.locate(counts).edge
        lines = gpd.GeoSeries(edge_shapes(network)[edges], crs=network.crs)
        turn = np.random.default_rng(0).uniform(0, 2 * np.pi, network.n_edges)[edges]
        gaps = SURVEY_GAP * np.column_stack([np.cos(turn), np.sin(turn)])
        redrawn = lines.simplify(2)
        redrawn = redrawn.transform(lambda xy: xy + np.repeat(gaps, shapely.get_num_coordinates(redrawn), axis=0))  # noqa: B023
        layers = {
            "middles": lines.interpolate(0.5, normalized=True),
            "lines": lines,
            f"lines drawn {SURVEY_GAP} m off": redrawn,
        }
        values = counts[entry["target"]].to_numpy()
        errors = {name: held_out_error(network, shapes, values, edges) for name, shapes in layers.items()}
        for name in list(layers)[1:]:
            on_own_edge = np.mean(network.locate(layers[name]).edge == edges)
            measured = f"{errors[name] / errors['middles']:.3f}; {on_own_edge:.1%} matched to their own edge"
            report(f"{city}: MAE on {name}, over that on middles ({errors['middles']:,.0f})", measured, "about 1")


def held_out_error(network, shapes, values, groups):
    errors = []
    for seen, unseen in GroupKFold(FOLDS).split(values, groups=groups):
        model = byroad.RoadBoost(network).fit(shapes.iloc[seen], values[seen], groups[seen])
        errors.append(np.abs(model.predict(shapes.iloc[unseen]) - values[unseen]))
    return np.concatenate(errors).mean()
