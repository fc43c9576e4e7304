"""RoadBoost's error with eight columns of noise, each constant within a site, over its error without them.

`python -m benchmarks.noise_columns [SET ...]` takes the street sets by default. The target is at most 1.02.
"""

import logging
from dataclasses import replace

import numpy as np

from benchmarks.accuracy import cases, chosen_sets, heading, row


def with_noise(case):
    """Add six columns of numbers and two of categories."""
    rng, n_sites = np.random.default_rng(0), case.groups.max() + 1
    columns = [*rng.normal(size=(6, n_sites)), rng.choice(list("abc"), n_sites), rng.choice(list("abcdefgh"), n_sites)]
    return replace(
        case, points=case.points.assign(**{f"noise_{at}": each[case.groups] for at, each in enumerate(columns)})
    )


def main():
    heading("Set", "Task", "Over the best peer's", "With noise, over without")
    for name in chosen_sets("street"):
        case = cases(name)[-1]
        clean = case.mae()
        row(name, case.task, f"{clean / case.best_peer:.3f}", f"{with_noise(case).mae() / clean:.3f}")


if __name__ == "__main__":
    logging.disable()
    main()
