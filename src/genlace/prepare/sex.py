"""Tell the sexes apart by chromosome X, whose SNPs vary twice as much in males."""

import numpy as np
import pandas as pd

from genlace.data import Genotypes, SnpNorms
from genlace.numerics.regression import orthonormal_basis

_NAME = "sex (from chromosome X)"
_MOST_SNPS = 500
# With fewer, many a female has no heterozygous call either.
_FEWEST_SNPS = 20
_LEAST_FREQUENCY = 0.05
_SHARE_OF_FEMALE_RATE = 0.2
_KNOWN_ALREADY = 0.9
# Inbred lines of either sex have almost no heterozygous calls.
_INBRED = 0.5


def sex_from_x(genotypes: Genotypes, design: pd.DataFrame, norms: SnpNorms) -> pd.DataFrame:
    """A column for the design, if SNPs on X are analysed and ``design`` does not hold sex yet."""
    nothing = design.iloc[:, :0]
    if norms.inbreeding > _INBRED or not (genotypes.variants["chromosome"] == "X").any():
        return nothing
    genome = genotypes.with_all_snps()
    snps = np.flatnonzero(genome.variants["chromosome"] == "X")
    calls = np.ma.masked_invalid(genome.read(snps[:: -(-snps.size // _MOST_SNPS)]))
    calls = calls[:, (np.abs(calls.mean(axis=0) / 2 - 0.5) < 0.5 - _LEAST_FREQUENCY).filled(False)]
    if calls.shape[1] < _FEWEST_SNPS:
        return nothing
    heterozygous = np.ma.filled((np.abs(calls - 1) < 0.25).mean(axis=1), np.nan)
    male = heterozygous < _SHARE_OF_FEMALE_RATE * np.nanquantile(heterozygous, 0.95)
    centred = male - male.mean()
    explained = ((orthonormal_basis(design.to_numpy(dtype=float)).T @ centred) ** 2).sum()
    if explained >= _KNOWN_ALREADY * (centred**2).sum():
        return nothing
    return nothing.assign(**{_NAME: male})
