"""The default model's four jobs, side by side with release 0.1.0, which is taken from the git history.

`python -m benchmarks.boost fit map seattle` runs only some of the jobs or cities.
"""

import compileall
import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import DATA, in_fresh_process, report

BEFORE = "f645730"
ROOT = Path(__file__).resolve().parents[1]
CITIES, JOBS = ("seattle", "seattle_repeat"), ("fit", "predict", "map", "compile")
ROWS = 40_000

COMMAND = "from byroad.cli.app import main; main()"
PREDICT = f"""
import sys, time, numpy, byroad
model, points = byroad.load(sys.argv[1]), byroad.read_points(sys.argv[2])
points = points.sample({ROWS}, replace=True, random_state=0)
points.geometry = points.translate(2e-4, 1e-4)  # next door to the training rows
model.predict_table(points[:20_000])
wall, processor = time.perf_counter(), time.process_time()
model.predict_table(points)
print(time.perf_counter() - wall, time.process_time() - processor)
"""


def run(wanted=()):
    cities, jobs = ([each for each in known if each in wanted] or known for known in (CITIES, JOBS))
    with TemporaryDirectory() as name:
        folder = Path(name)
        if not extract(folder / "before"):
            report("RoadBoost beside 0.1.0", f"skipped: it needs git, and commit {BEFORE} in the history")
            return
        releases = [Release(folder / "before" / "src", folder / "old"), Release(ROOT / "src", folder / "new")]
        cold = [release.first_steps() for release in releases]  # which leaves the kernels compiled
        if "compile" in jobs:
            compiling = [first - release.first_steps() for first, release in zip(cold, releases, strict=True)]
            compare("A first run's compiling: fit, predict, explain and map", compiling, 1.0)
        for city in cities if set(jobs) != {"compile"} else ():
            compare(f"{city}: `byroad fit`", [release.fit(city) for release in releases], 0.5)
            if "predict" in jobs:
                compare(f"{city}: `predict_table`, {ROWS:,} rows", [each.predict(city) for each in releases], 0.25)
            if "map" in jobs:
                compare(f"{city}: `byroad map`, exact", [release.map() for release in releases], 0.25)


def extract(folder):
    try:
        packed = subprocess.run(["git", "archive", BEFORE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return False
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
    return True


def compare(what, seconds, target):
    (before, processor_before), (now, processor) = seconds
    ratios = f"{now / before:.2f} of {before:.1f} s ({processor / processor_before:.2f} in processor time)"
    report(what, f"{now:.1f} s, {ratios}", f"at most {target}")


class Release:
    """One source tree with its own files and kernels. Each job gives its seconds by the clock and by the processor."""

    def __init__(self, source, folder):
        folder.mkdir()
        self.folder, self.model = folder, folder / "model.byroad"
        self.env = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(folder / "kernels")}
        compileall.compile_dir(source, quiet=1)  # as pip does

    def command(self, *arguments):
        before = os.times()
        seconds, _ = in_fresh_process("-c", COMMAND, *arguments, env=self.env)
        after = os.times()
        used = after.children_user + after.children_system - before.children_user - before.children_system
        return np.array([seconds, used])

    def fit(self, city):
        entry = json.loads((DATA / "datasets.json").read_text())[city]
        columns = ["--target", entry["target"], "--features", ",".join(entry["features"])]
        columns += ["--date", entry["date"], "--group", entry["group"]]
        return self.command("fit", DATA / entry["points"], "--roads", DATA / entry["roads"], *columns, "-o", self.model)

    def predict(self, city):
        command = [sys.executable, "-c", PREDICT, self.model, DATA / city / "points.csv"]
        return np.array(subprocess.run(command, env=self.env, capture_output=True, check=True).stdout.split(), float)

    def map(self):
        return self.command("map", self.model, "-o", self.folder / "map.html")

    def first_steps(self):
        """Use a few sales on real roads, so that compiling is most of the time."""
        sales = self.folder / "sales.csv"
        sales.write_text("".join((DATA / "ames" / "points.csv").read_text().splitlines(keepends=True)[:301]))
        columns = ["--target", "price", "--features", "gr_liv_area,year_built,neighborhood", "--date", "date"]
        return (
            self.command("fit", sales, "--roads", DATA / "ames" / "roads.parquet", *columns, "-o", self.model)
            + self.command("predict", self.model, sales, "-o", self.folder / "valued.csv")
            + self.command("explain", self.model, "--at", "-93.62,42.05", "-o", self.folder / "one.html")
            + self.command("map", self.model, "--spacing", 50, "-o", self.folder / "map.html")
        )


if __name__ == "__main__":
    run(sys.argv[1:])
