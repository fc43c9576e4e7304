"""`byroad map` with the default model on Seattle, beside an earlier release whose `src` folder BYROAD_BEFORE names."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import DATA, in_fresh_process, report

COMMAND = "from byroad.cli.app import main; main()"


def run():
    entry = json.loads((DATA / "datasets.json").read_text())["seattle"]
    releases = {"now": os.environ}
    if before := os.environ.get("BYROAD_BEFORE"):
        releases["before"] = os.environ | {"PYTHONPATH": before}
    columns = ["--target", "price", "--features", ",".join(entry["features"]), "--date", "date", "--group", "property"]
    seconds = {}
    with TemporaryDirectory() as folder:
        model, page = Path(folder, "seattle.byroad"), Path(folder, "map.html")
        for name, env in releases.items():
            fit = ["fit", DATA / entry["points"], "--roads", DATA / entry["roads"], *columns, "-o", model]
            in_fresh_process("-c", COMMAND, *fit, env=env)  # which also compiles the kernels
            seconds[name], _ = in_fresh_process("-c", COMMAND, "map", model, "-o", page, env=env)
    measured = f"{seconds['now']:.1f} s"
    if before:
        measured += f", {seconds['now'] / seconds['before']:.2f} of the earlier release's {seconds['before']:.1f} s"
    report("`byroad map` on Seattle, RoadBoost, exact", measured, "at most 0.25")
