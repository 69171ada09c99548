"""Traits under which every SNP of the even chromosomes is null, yet structure confounds it."""

import numpy as np
import pandas as pd

from genlace.numerics.regression import standardise


def polygenic_null_traits(genotypes, count, seed, heritability=0.5):
    """Subjects x traits caused by all SNPs of the odd chromosomes, and a mask of the null SNPs."""
    rng = np.random.default_rng(seed)
    number = pd.to_numeric(genotypes.variants["chromosome"], errors="coerce").to_numpy()
    causal = standardise(genotypes.read(number % 2 == 1))
    genetic = standardise(causal @ rng.standard_normal((causal.shape[1], count), np.float32))
    noise = rng.standard_normal(genetic.shape)
    traits = np.sqrt(heritability) * genetic + np.sqrt(1 - heritability) * noise
    return pd.DataFrame(traits, index=genotypes.subjects).add_prefix("trait_"), number % 2 == 0
