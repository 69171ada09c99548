"""How the latent correlation grows with subjects, variables, gaps, ties, labels and threads."""

import numpy as np
import pandas as pd

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_call


def timed(n, p, name="genlace", *, missing=0.0, digits=15, container=np.asarray, **timing):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((n, p)).round(digits)
    ordinal = np.arange(p) < p * 426 / 690
    frequencies = rng.uniform(0.05, 0.5, ordinal.sum())
    values[:, ordinal] = rng.binomial(2, frequencies, (n, len(frequencies)))
    values[rng.random(values.shape) < missing] = np.nan
    data = container(values)
    return time_call(lambda: genlace.latent_correlation(data, ordinal), name, **timing)


def sorting_growth(n):
    return 10 * (np.log(10 * n) / np.log(n)) ** 2


def rows():
    base, long = timed(200, 690, "200 x 690"), timed(2000, 690, "2,000 x 690")
    wide = timed(200, 6900, "one thread", runs=3, warm=False)
    comparisons = {
        "10 x the subjects": (long, base, sorting_growth(200)),
        "10 x those subjects": (timed(20_000, 690, runs=1, warm=False), long, sorting_growth(2000)),
        "10 x the variables": (wide, base, 100),
        "10% missing": (timed(2000, 690, missing=0.1), long, 3),
        "measures tied to one decimal": (timed(2000, 690, digits=1), long, None),
        "a DataFrame": (timed(200, 690, container=pd.DataFrame), base, None),
        "50 subjects": (timed(50, 690), base, None),
    }
    for change, (ours, baseline, most) in comparisons.items():
        yield Row(f"Latent correlation, {change}", ours, baseline=baseline, most_growth=most)
    shared = timed(200, 6900, runs=3, warm=False, threads=2)
    yield Row("Latent correlation, 200 x 6,900", shared, wide, target=1.7)
