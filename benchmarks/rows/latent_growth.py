"""How the latent correlation grows with subjects, variables, missing values and threads."""

import numpy as np

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call


def timed(n_subjects, n_variables, name="genlace", *, missing=0.0, runs=3, threads=1):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((n_subjects, n_variables))
    ordinal = np.arange(n_variables) < n_variables * 426 / 690
    frequencies = rng.uniform(0.05, 0.5, ordinal.sum())
    values[:, ordinal] = rng.binomial(2, frequencies, (n_subjects, len(frequencies)))
    values[rng.random(values.shape) < missing] = np.nan
    return time_call(
        lambda: genlace.latent_correlation(values, ordinal),
        name,
        runs=runs,
        threads=threads,
        warm=runs > 1,
    )


def rows():
    base = timed(200, 690, "200 x 690")
    long = timed(2000, 690, "2,000 x 690, complete")
    wide = timed(200, 6900, "one thread", runs=1)
    sorting = 10 * (np.log(2000) / np.log(200)) ** 2
    yield Row("Latent correlation, 10 x the subjects", long, baseline=base, most_growth=sorting)
    yield Row("Latent correlation, 10 x the variables", wide, baseline=base, most_growth=100)
    gapped = timed(2000, 690, missing=0.1)
    yield Row("Latent correlation, 10% missing", gapped, baseline=long, most_growth=3)
    yield Row(
        "Latent correlation, 200 x 6,900", timed(200, 6900, runs=1, threads=2), wide, target=1.7
    )
