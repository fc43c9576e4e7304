"""Run the named benchmarks, or the usual ones."""

import sys
from importlib import import_module

from benchmarks.timing import DATA, report

USUAL = (
    "knn",
    "distances",
    "reading",
    "streets",
    "models",
    "comparing",
    "maps",
    "boost",
    "segments",
    "valuations",
    "daily_work",
    "everything",
)

for name in sys.argv[1:] or USUAL:
    print(f"\n### {name}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)
    benchmark = import_module(f"benchmarks.{name}")
    try:
        benchmark.run()
    except ModuleNotFoundError as error:
        report(name, f"the rest is skipped: it needs {error.name}, which `make bench` installs")
    except FileNotFoundError:
        if DATA.is_dir():
            raise
        report(name, "the rest is skipped: it needs the real cities, whose folder BYROAD_DATA names")
