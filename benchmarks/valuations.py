"""Comparables for held-out Ames homes, the time that a whole roll takes, and the API's with RoadBoost."""

import tempfile
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

import byroad
from benchmarks.timing import real_city, report, side_by_side

ROLL = 10_000
REQUESTS = 40


def run():
    roads, points, entry = real_city("ames")
    is_new = np.random.default_rng(0).random(len(points)) < 0.2
    homes = points[[*entry["features"], entry["date"], "geometry"]]
    model = byroad.RoadBoost(byroad.Network.from_lines(roads)).fit(homes[~is_new], points["price"][~is_new])
    quality(model, homes[is_new], points["price"][is_new])
    with tempfile.TemporaryDirectory() as folder:
        whole_roll(model, homes[is_new], Path(folder))
    requests(model, homes[is_new])


def quality(model, homes, prices):
    found = model.comparables(homes, routes=False)
    large = ((found["adjusted_value"] / found["value"] - 1).abs() > 0.25).groupby(found["query"]).any()
    report("Held-out Ames homes with a comparable adjusted by over 25% net", f"{large.mean():.1%}", "under 10%")
    report("Their comparables' median distance by road", f"{found['road_distance'].median():.0f} m")
    indicated = (found["weight"] * found["adjusted_value"]).groupby(found["query"]).sum()
    errors = (indicated - prices).abs().mean(), np.abs(model.predict(homes) - prices).mean()
    report("MAE of the comparables' weighted mean, and of the model", "{:,.0f} and {:,.0f}".format(*errors))


def whole_roll(model, homes, folder):
    model.predict_table(homes)  # a saved model is calibrated already
    roll = pd.concat([homes] * (ROLL // len(homes) + 1), ignore_index=True)[:ROLL]
    roll.to_parquet(points := folder / "roll.parquet")
    jobs = {
        ending: lambda ending=ending: byroad.write_comparables(model, points, folder / f"out.{ending}")
        for ending in ("csv", "gpkg")
    }
    for ending, seconds in side_by_side(jobs, rounds=1).items():
        report(
            f"`write_comparables`, {ROLL:,} homes with 77 attributes, .{ending}", f"{1000 * seconds / ROLL:.2f} ms each"
        )


def requests(model, homes):
    from anyio.from_thread import start_blocking_portal

    lon, lat = homes.get_coordinates().iloc[0]
    app, place = byroad.create_app(model, bbox=[lon, lat, lon + 0.01, lat + 0.01]), {"lon": lon, "lat": lat}
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    with start_blocking_portal() as portal:
        jobs = {
            path: lambda path=path, body=body: portal.call(lambda: client.post(path, json=body)).raise_for_status()
            for path, body in {"/predict": {"points": [place]}, "/explain": place}.items()
        }
        for path, seconds in side_by_side(jobs, REQUESTS).items():
            report(f"One `{path}`, RoadBoost on Ames", f"{1000 * seconds:.0f} ms")
