"""What each part of RoadBoost adds: the error without it over the error with it, on five folds.

`python -m benchmarks.ablation [SET ...]` takes the street sets by default. Each cell costs five fits.
"""

import logging
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import cases, chosen_sets, heading, row
from byroad.models.boost.stage1 import first_stage, street_gp
from byroad.models.boost.stage2 import second_stage
from byroad.network.features.measures import measure_streets


def only_learners(*kept):
    """Weigh the residual trees, the networks and the plain trees as their prior does, or not at all."""
    return patch.multiple(second_stage, _PRIOR=second_stage._PRIOR * np.array(kept), _FIRMNESS=1e12)


WITHOUT = {
    "Square roots": patch.object(first_stage, "_POWER", 1e-3),
    "The kriged median": patch.object(street_gp, "_WINDOW", (0, 1)),
    "Roadside measures": patch.object(first_stage, "measure_roadside", measure_streets),
    "Trees": only_learners(0, 1, 1),
    "Networks": only_learners(1, 0, 1),
    "Plain trees": only_learners(1, 1, 0),
}


def main():
    heading("Set", "Task", "Over the best peer's", *WITHOUT)
    for name in chosen_sets("street"):
        case = cases(name)[-1]
        whole, ratios = case.mae(), []
        for removal in WITHOUT.values():
            with removal:
                ratios.append(f"{case.mae() / whole:.3f}")
        row(name, case.task, f"{whole / case.best_peer:.3f}", *ratios)


if __name__ == "__main__":
    logging.disable()
    main()
