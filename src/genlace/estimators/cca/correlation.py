"""Distance correlation and its test, for pairs of columns and for sets."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from genlace.association.resampling import permutation_p
from genlace.data import Genotypes
from genlace.errors import InputError
from genlace.estimators.cca.fixed import fixed_test
from genlace.numerics.canonical import Weights
from genlace.numerics.distance import column_products, set_products
from genlace.numerics.distance_features import Features
from genlace.numerics.distance_tails import pair_log_p, t_test_log_p
from genlace.numerics.tails import SMALLEST_P
from genlace.numerics.types import Floats
from genlace.parallel import serial_blas
from genlace.prepare.alignment import align
from genlace.prepare.arguments import as_numbers

_FEWEST_SUBJECTS = 4


class DistanceTest(NamedTuple):
    """Each member has the form that `distance_correlation` gives."""

    correlation: Any
    """Squared and U-centred."""
    p_value: Any


@serial_blas()
def distance_correlation(
    X: Any, Y: Any = None, *, squared: bool = True, unbiased: bool = True, sets: bool = False
) -> Any:
    """The distance correlation of every column of X with every column of Y.

    It is 0 only under independence. Each pair uses the subjects that have both columns. A constant
    column gives 0, and a pair with fewer than four subjects NaN.

    Parameters
    ----------
    X, Y : DataFrame, Genotypes or array, subjects x columns
        Labelled inputs are matched by subject ID. Y defaults to X.
    squared
        Otherwise the root, with 0 for a negative value.
    unbiased
        U-centre the distances, so that the value is near 0 under independence and may be negative.
        Otherwise double-centre them, as in the original definition.
    sets
        Give one value for all of X against all of Y, from the subjects that have every column.

    Returns
    -------
    DataFrame or array, columns of X x columns of Y
        A one-dimensional input loses its axis, so two give a float.

    Examples
    --------
    >>> x = np.arange(-10, 11)
    >>> round(distance_correlation(x, x**2), 3)
    0.12
    """
    x, y, shape = _paired(X, Y)
    products = (
        set_products(*_complete(x, y), unbiased=unbiased)
        if sets
        else column_products(x, y, unbiased=unbiased)
    )
    values = products.correlation(unbiased=unbiased)
    values = values if squared else np.sqrt(np.maximum(values, 0))
    return float(values) if sets else shape(values)


@serial_blas()
def distance_test(
    X: Any,
    Y: Any,
    *,
    sets: bool = False,
    n_permutations: int | None = None,
    preset: Literal["paper"] | None = None,
    random_state: Any = 0,
) -> DistanceTest:
    """Test the independence of every column of X with every column of Y, or of the two sets.

    Subjects must be unrelated, and nothing is adjusted for. For a cohort with covariates, sites or
    families use `scan` or `DistanceCCA`.

    Parameters
    ----------
    X, Y, sets
        As for `distance_correlation`.
    n_permutations
        Permute this often; sets default to 999. By default, columns get a tail from the spectra
        of their kernels, which reaches far smaller p-values. That test is of the columns' normal
        scores, so that outliers cannot break it; allele counts stay as they are.
    preset
        ``"paper"`` uses the published t-test, which is valid only for sets of many columns.
    random_state
        Seed or generator for the permutations.

    Examples
    --------
    >>> distance_test(np.arange(25), np.arange(25), n_permutations=99).p_value
    0.01
    """
    if preset not in (None, "paper"):
        raise InputError(f"preset is {preset!r}. Give 'paper', or leave it out.")
    if n_permutations is not None and n_permutations < 1:
        raise InputError(f"n_permutations is {n_permutations}. Give at least 1.")
    x, y, shape = _paired(X, Y)
    x, y = _complete(x, y) if sets else (x, y)
    products = (set_products if sets else column_products)(x, y)
    correlation, seed = (
        products.correlation(),
        int(np.random.default_rng(random_state).integers(2**32)),
    )
    if preset:
        p = np.exp(t_test_log_p(correlation, products.n))
    elif sets:
        p = np.array(_permuted(x, y, n_permutations or 999, seed))
    elif n_permutations:
        p = np.full(correlation.shape, np.nan)
        for j, k in np.argwhere(~np.isnan(correlation)):
            p[j, k] = _permuted(*_complete(x[:, [j]], y[:, [k]]), n_permutations, seed)
    else:
        p = np.exp(pair_log_p(x, y))
    return DistanceTest(*map(float if sets else shape, (correlation, np.maximum(p, SMALLEST_P))))


def _permuted(x: Floats, y: Floats, n_permutations: int, seed: int) -> float:
    centred = [side - side.mean(axis=0) for side in (x, y)]
    features = [Features.of(side / (side.std() or 1), np.array(side.shape[1:])) for side in centred]
    alike, alone = np.zeros(len(x), int), np.arange(len(x))
    weights = Weights(np.ones(1), np.ones(1))
    return float(permutation_p(*fixed_test(features, weights, alike, alone, n_permutations, seed)))


def _complete(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    kept = ~(np.isnan(x).any(axis=1) | np.isnan(y).any(axis=1))
    if kept.sum() < _FEWEST_SUBJECTS:
        raise InputError(
            f"{kept.sum()} subjects have every column of X and Y, and {_FEWEST_SUBJECTS} are "
            "needed. Drop the columns with most missing values."
        )
    return x[kept], y[kept]


def _paired(X: Any, Y: Any) -> tuple[Floats, Floats, Any]:
    """Both as float arrays with the same subjects, and what gives a result the inputs' form."""
    given = [X] if Y is None else [X, Y]
    given = [item.to_frame() if isinstance(item, Genotypes) else item for item in given]
    labelled = [isinstance(item, pd.DataFrame | pd.Series) for item in given]
    if labelled == [True, True] and not given[0].index.equals(given[1].index):
        given = list(align(*given))
    arrays = [_as_array(item, role) for item, role in zip(given, "XY", strict=False)]
    x, y = arrays[0], arrays[-1]
    if len(x) != len(y) or len(x) < _FEWEST_SUBJECTS:
        raise InputError(
            f"X has {len(x)} rows and Y has {len(y)}. Rows must be the same subjects, and at least "
            f"{_FEWEST_SUBJECTS}."
        )
    first, second = given[0], given[-1]

    def shape(values: Floats) -> Any:
        rows, columns = (slice(None) if np.ndim(side) == 2 else 0 for side in (first, second))
        if not any(labelled) or rows == columns == 0:
            return values[rows, columns] if slice(None) in (rows, columns) else float(values[0, 0])
        labels = (getattr(side, "columns", None) for side in (first, second))
        return pd.DataFrame(values, *labels).iloc[rows, columns]

    return x, y, shape


def _as_array(values: Any, role: str) -> Floats:
    if np.ndim(values) not in (1, 2):
        raise InputError(
            f"{role} has {np.ndim(values)} dimensions. Give a subjects x columns table."
        )
    return as_numbers(pd.DataFrame(values, copy=False), role).to_numpy()
