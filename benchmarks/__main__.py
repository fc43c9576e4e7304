"""Run the named benchmarks, or all but the country-sized one."""

import sys
from importlib import import_module

USUAL = ("knn", "reading", "models", "comparing", "maps", "everything")

for name in sys.argv[1:] or USUAL:
    print(f"\n### {name}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)
    import_module(f"benchmarks.{name}").run()
