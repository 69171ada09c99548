"""Brain measures with effects planted on real genotypes."""

import numpy as np
import pandas as pd

from genlace.numerics.regression import standardise
from genlace.simulate import paper_design


def plant(genotypes, seed, *, direct, n_measures=50, n_links=10, effect=0.4):
    """Measures and their true links: Y = E + G B Sigma if ``direct``, and else Y = E + G B.

    The noise E has the small-world graph of the paper's design.
    """
    rng = np.random.default_rng(seed)
    world = paper_design("discrete", 2, n_measures, seed=seed)
    sigma, names = world.correlation.to_numpy(), np.array([f"region{k}" for k in range(n_measures)])
    snps = rng.choice(genotypes.shape[1], n_links, replace=False)
    targets = rng.choice(n_measures, n_links, replace=False)
    shift = np.zeros((genotypes.shape[0], n_measures))
    shift[:, targets] = standardise(genotypes.read(snps)) * effect * rng.choice([-1, 1], n_links)
    noise = rng.standard_normal(shift.shape) @ np.linalg.cholesky(sigma).T
    values = noise + (shift @ sigma if direct else shift)
    first, second = np.nonzero(np.triu(world.precision, k=1))
    truth = pd.DataFrame(
        {
            "source": [*genotypes.variants["id"].iloc[snps], *names[first]],
            "target": [*names[targets], *names[second]],
            "kind": ["snp-brain"] * n_links + ["brain-brain"] * first.size,
        }
    )
    return pd.DataFrame(values, index=genotypes.subjects, columns=names), truth
