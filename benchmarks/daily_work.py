"""A valuer's and an analyst's jobs with the default model, on a small and a large real register."""

import logging
import tempfile
from pathlib import Path

import byroad
from benchmarks.everything import Stopwatch, ask
from benchmarks.maps import connected, served
from benchmarks.timing import in_fresh_process, real_city, report

ROLL = 5000  # the most subjects for comparables


def measure(name):
    """Fit to the first four fifths of the sales, and ask about all of them or the rest."""
    timed, (roads, points, entry) = Stopwatch(), real_city(name)
    network = byroad.Network.from_lines(roads)
    points = points.sort_values("date", ignore_index=True).drop(columns=["lon", "lat"])
    known, new = points[: len(points) * 4 // 5], points[len(points) * 4 // 5 :]
    X, groups = known[[*entry["features"], "date", "geometry"]], known.get(entry["group"])
    model = timed("`fit`", byroad.RoadBoost(network).fit, X, known["price"], groups)
    timed("calibrating", lambda: model.calibration_)
    timed("`predict_table`, later sales", model.predict_table, new, above=500_000)
    timed("`predict_table`, the roll", model.predict_table, points, as_of="2017-01-01")
    timed("The same without own history", model.predict_table, points, as_of="2017-01-01", own_history=False)
    timed("The same for a year's mean", model.predict_table, points, as_of="2016-01-01/2016-12-31")
    timed("`price_index_at`, 1,000 rows", model.price_index_at, points[:1000])
    timed("`contributions`", model.contributions, new)
    timed("`feature_importances_`", lambda: model.feature_importances_)
    evaluation = timed("`evaluate`", byroad.evaluate, model, new, by=entry["features"][0])
    timed("`refit`", byroad.refit, model, new)
    timed("`nearest`, of 500", network.nearest, points, points[:500])
    timed("`distance_matrix`, 1,000 × 1,000", network.distance_matrix, points[:1000])
    timed("`spatial_weights`", byroad.spatial_weights, network, points)
    timed("`predict_table`, 5,000 segments", model.predict_table, roads[:5000][["geometry"]].assign(**model.typical_()))
    timed("`street_values`, by line", byroad.street_values, model, per_line=True, above=500_000)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        file, table = folder / "model.byroad", folder / "new.parquet"
        new[:ROLL].to_parquet(table)
        timed("`write_report`", byroad.write_report, evaluation, folder / "report.html")
        timed("`write_comparables`, CSV", byroad.write_comparables, model, table, folder / "out.csv")
        timed("`write_comparables`, with routes", byroad.write_comparables, model, table, folder / "out.gpkg")
        lon, lat = new[:1].get_coordinates().iloc[0]
        with served(model, file) as port, connected(port) as connection:
            timed.warm("`GET /valuation`", ask, connection, "GET", f"/valuation?lon={lon}&lat={lat}")
        for command, output in ("evaluate", "report.html"), ("comparables", "out.csv"), ("refit", "refitted.byroad"):
            timed(f"`byroad {command}`", in_fresh_process, "-m", "byroad", command, file, table, "-o", folder / output)
    return timed.seconds


def run():
    logging.disable()
    small, large = measure("ames"), measure("seattle_repeat")
    for name in small:
        report(name, f"{small[name]:.3g} s for Ames; {large[name]:.3g} s for Seattle's 43,313 sales")
