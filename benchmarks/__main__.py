"""Run the named benchmarks, or the usual ones."""

import sys
from importlib import import_module

USUAL = ("knn", "reading", "streets", "models", "comparing", "maps", "everything")

for name in sys.argv[1:] or USUAL:
    print(f"\n### {name}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)
    import_module(f"benchmarks.{name}").run()
