"""What the benchmarks share: the clock, the real data and the table that they print."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("BYROAD_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
ended = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(ended.stderr.decode() if ended.returncode else 0)
"""


def side_by_side(jobs, rounds=3):
    """Give each job's best time in seconds. The jobs take turns, so that drift hits them alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def in_fresh_process(*arguments, env=None):
    """Run Python with these arguments; give the seconds and the peak memory in GB."""
    # A child's peak starts from its parent's, so a small process stands in between.
    launch = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    seconds, peak = subprocess.run(launch, env=env, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9


def real_city(name):
    """Give a data set's roads, its points and its entry in the catalogue."""
    import geopandas as gpd
    import pandas as pd

    entry = json.loads((DATA / "datasets.json").read_text())[name]
    path = DATA / entry["points"]
    rows = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    if entry["date"]:
        rows[entry["date"]] = pd.to_datetime(rows[entry["date"]])
    points = gpd.GeoDataFrame(rows, geometry=gpd.points_from_xy(rows["lon"], rows["lat"]), crs=4326)
    return gpd.read_parquet(DATA / entry["roads"]), points, entry


def report(what, measured, target=""):
    """Print one row of a Markdown table."""
    print(f"| {what} | {measured} | {target} |", flush=True)
