"""Choose the field's parameters by maximum likelihood."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

from byroad.models.field.factor import Factor
from byroad.models.field.mesh import Mesh
from byroad.models.field.surface import Parameters
from byroad.support.arrays import Floats


def estimate(mesh: Mesh, values: Floats, design: Floats | None = None, noisiness: Floats | float = 1.0) -> Parameters:
    """Fit `values = design @ β + field + noise`; the design is a constant unless given."""
    n = len(values)
    design = np.ones((n, 1)) if design is None else design
    weights = np.ones(n) / noisiness
    columns = np.column_stack([design, values - values.mean()])
    spacing = max(mesh.split.length.sum() / n, 20)
    factor = Factor(mesh.precision(mesh.prior(1 / spacing), weights))

    def profile(point: Floats) -> tuple[float, Parameters]:
        kappa = np.exp(point[0]) / spacing
        ratio = np.exp(point[1] - (2 * mesh.smoothness - 1) * point[0])
        prior = mesh.prior(kappa) / ratio
        factor.update(mesh.on_pattern(prior))
        before = factor.log_determinant()
        factor.update(mesh.precision(prior, weights))
        weighted = weights[:, None] * columns
        gram = weighted.T @ (columns - factor.solve(mesh.gather(weighted))[mesh.row_node])
        noise = max((gram[-1, -1] - gram[-1, :-1] @ np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1])[0]) / n, 1e-100)
        return n * np.log(noise) + factor.log_determinant() - before, Parameters(
            float(kappa), float(ratio * noise), float(noise)
        )

    options = {"initial_tr_radius": 1.0, "final_tr_radius": 0.1}
    best = minimize(lambda p: profile(p)[0], [-2.0, -1.0], method="COBYQA", bounds=[(-8, 3), (-14, 7)], options=options)
    return profile(best.x)[1]
