"""The paper's three steps as plain functions: estimate, project, and solve for the precision."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from genlace.data.limits import Limit
from genlace.errors import ConvergenceError, InputError
from genlace.numerics.latent import latent_matrix
from genlace.numerics.methods import PROJECTIONS, SOLVERS, Projection, Solver
from genlace.numerics.projection import clip_eigenvalues, is_semidefinite
from genlace.numerics.types import Floats, Mask
from genlace.parallel import serial_blas
from genlace.prepare.arguments import as_numbers, source_of

logger = logging.getLogger(__name__)

VARIABLES = Limit(20_000, "variables", "Keep fewer SNPs or measures, or use `scan`.")
LEVELS = Limit(1_000, "levels", "Round dosages to calls, or treat the column as continuous.")
_FEWEST_SUBJECTS = 3
_ASYMMETRY = 1e-6
_WIDEST_UNITS = 1e6


@serial_blas()
def latent_correlation(data: Any, ordinal: Any, *, bounded: bool = True) -> Any:
    """Estimate the correlations of the Gaussians behind ordinal and continuous columns.

    Parameters
    ----------
    data
        Subjects x variables, as a DataFrame or an array. Missing is NaN, and each pair uses the
        subjects who have both.
    ordinal
        The ordinal columns, such as genotype calls: their names or positions, or a Boolean mask.
        Only the order of their levels counts. The other columns are continuous.
    bounded
        Keep the covariance of two ordinal columns half a subject inside what their margins allow.
        ``False`` is the published estimator, which gives many unlinked rare variants -1.

    Returns
    -------
    DataFrame or ndarray
        Variables x variables, like ``data``. It need not be positive semidefinite: see
        `nearest_correlation`. A constant column gets correlations of 0.

    Examples
    --------
    >>> data = [[0, 2.1], [1, 2.6], [0, 2.4], [2, 2.5], [1, 2.2], [2, 3.0]]
    >>> latent_correlation(data, ordinal=[True, False]).round(2)
    array([[1.  , 0.91],
           [0.91, 1.  ]])
    """
    frame = _as_table(data, "data")
    source, values = source_of(frame, "data"), frame.to_numpy()
    if len(frame) < _FEWEST_SUBJECTS:
        raise InputError(
            f"{source} has {len(frame)} rows, and a correlation needs {_FEWEST_SUBJECTS} subjects. "
            "If subjects are in the columns, transpose it."
        )
    labels = data.columns if isinstance(data, pd.DataFrame) else pd.RangeIndex(frame.shape[1])
    mask = _ordinal_mask(ordinal, labels)
    _check_levels(values, mask, labels, source)
    constant = ~(np.fmax.reduce(values) > np.fmin.reduce(values))
    if constant.any():
        names = ", ".join(map(str, labels[constant][:10]))
        logger.warning("%d columns do not vary, so they get 0: %s", constant.sum(), names)
    return _labelled_like(latent_matrix(values, mask, bounded=bounded), data)


@serial_blas()
def nearest_correlation(matrix: Any, method: Projection = "clip") -> Any:
    """Make a correlation estimate positive semidefinite. One that already is comes back as it was.

    Parameters
    ----------
    matrix
        A symmetric DataFrame or array.
    method
        ``"clip"`` raises negative eigenvalues to zero and restores the diagonal. ``"max-norm"``
        is the paper's projection: it makes the largest change to any entry as small as it can be,
        within 0.001. As in the paper, the diagonal moves too.

    Examples
    --------
    >>> nearest_correlation([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]).round(2)
    array([[ 1. ,  0.5,  0.5],
           [ 0.5,  1. , -0.5],
           [ 0.5, -0.5,  1. ]])
    """
    check_choice("method", method, PROJECTIONS)
    return _labelled_like(PROJECTIONS[method](_as_symmetric(matrix)), matrix)


@serial_blas()
def precision_path(matrix: Any, penalties: Any, solver: Solver = "glasso") -> list[csr_array]:
    """Estimate a sparse precision matrix at each penalty.

    Parameters
    ----------
    matrix
        A correlation or covariance matrix. If it is not positive semidefinite, its eigenvalues are
        clipped first, with a warning.
    penalties
        Positive numbers, in any order. Larger ones give fewer edges.
    solver
        ``"glasso"`` is the graphical lasso with its diagonal unpenalised, ``"clime"`` constrained
        l1 minimisation, and ``"nodewise"`` a lasso of each variable on the others. Only the first
        is sure to be positive definite.

    Returns
    -------
    list of scipy.sparse.csr_array
        One symmetric matrix for each penalty, in the order given.

    Raises
    ------
    ConvergenceError
        If a fit does not meet its optimality conditions, or CLIME has no solution, as on a
        singular matrix at small penalties.

    Examples
    --------
    >>> [precision] = precision_path([[1, 0.6, 0.3], [0.6, 1, 0.6], [0.3, 0.6, 1]], [0.1])
    >>> precision.toarray().round(2)
    array([[ 1.33, -0.67,  0.  ],
           [-0.67,  1.67, -0.67],
           [ 0.  , -0.67,  1.33]])
    """
    check_choice("solver", solver, SOLVERS)
    sample = _as_symmetric(matrix)
    rising, places = np.unique(_as_penalties(penalties), return_inverse=True)
    if not is_semidefinite(sample):
        logger.warning("The matrix is not positive semidefinite, so its eigenvalues were clipped.")
        sample = clip_eigenvalues(sample)
    falling, precisions = rising[::-1].copy(), []
    for penalty, fit in zip(falling, SOLVERS[solver](sample, falling), strict=True):
        if fit is None:
            raise ConvergenceError(
                f"{solver} found no solution at penalty {penalty:g}: {_why_unsolved(sample)}"
            )
        precisions.append(fit.precision)
    return [precisions[-1 - place] for place in places]


def check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    """Refuse a value that is none of the choices, and list them."""
    if value not in list(choices):
        raise InputError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")


def _why_unsolved(matrix: Floats) -> str:
    if matrix.diagonal().max() > _WIDEST_UNITS * matrix.diagonal().min():
        return "the variances differ too widely for one penalty. Pass a correlation matrix."
    return (
        "the matrix is too close to singular for so small a penalty. Use larger penalties, drop "
        "near-duplicates, or add about 1 / sqrt(subjects) to the diagonal."
    )


def _as_table(data: Any, role: str) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        array = np.asarray(data)
        if array.ndim != 2:
            raise InputError(f"{role} has {array.ndim} dimensions. Give a table or a 2-D array.")
        data = pd.DataFrame(array, copy=False)
    VARIABLES.check(data.shape[1], source_of(data, role))
    return as_numbers(data, role)


def _labelled_like(matrix: Floats, given: Any) -> Any:
    if isinstance(given, pd.DataFrame):
        return pd.DataFrame(matrix, index=given.columns, columns=given.columns, copy=False)
    return matrix


def _ordinal_mask(ordinal: Any, labels: pd.Index) -> Mask:
    if isinstance(ordinal, bool | np.bool_ | None):
        return np.full(len(labels), bool(ordinal))
    chosen = pd.Index(list(ordinal) if pd.api.types.is_list_like(ordinal) else [ordinal])
    if chosen.dtype == bool:
        if len(chosen) != len(labels):
            raise InputError(
                f"ordinal has {len(chosen)} entries, but data has {len(labels)} columns. "
                "Give one True or False for each column."
            )
        by_name = isinstance(ordinal, pd.Series) and set(ordinal.index) == set(labels)
        return (ordinal[labels] if by_name else chosen).to_numpy()
    if chosen.has_duplicates:
        raise InputError(
            f"ordinal lists {chosen[chosen.duplicated()].tolist()[0]!r} twice. Name each column "
            "once; if it is a mask, write it as True and False."
        )
    if chosen.dtype.kind in "iu" and labels.dtype.kind not in "iu":
        labels = pd.RangeIndex(len(labels))
    if unknown := chosen[~chosen.isin(labels)].tolist():
        raise InputError(f"ordinal names {unknown[0]!r}, which is no column of data. Correct it.")
    return labels.isin(chosen)


def _check_levels(values: Floats, ordinal: Mask, labels: pd.Index, source: str) -> None:
    """Refuse what is surely no ordinal column: its cost grows with the square of its levels."""
    columns = np.flatnonzero(ordinal)
    levels = values[:, columns]
    suspect = (np.abs(levels - np.rint(levels)) > 0) | (np.abs(levels) >= LEVELS.most / 2)
    for column in columns[suspect.any(axis=0)]:
        LEVELS.check(pd.Series(values[:, column]).nunique(), f"{source}, column {labels[column]!r}")


def _as_symmetric(matrix: Any) -> Floats:
    frame = _as_table(matrix, "matrix")
    if frame.shape[0] != frame.shape[1]:
        raise InputError(
            f"matrix is {frame.shape[0]} x {frame.shape[1]}, not square. "
            "Pass a correlation matrix, such as the result of latent_correlation."
        )
    if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns):
        frame = frame.loc[matrix.columns]
    values, names = frame.to_numpy(), frame.columns
    if np.isnan(values).any():
        raise InputError(
            f"matrix, column {names[np.isnan(values).sum(axis=0).argmax()]!r}: it holds NaN. "
            "Drop that variable, which may be constant."
        )
    if values.diagonal().min() <= 0:
        raise InputError(
            f"matrix, column {names[values.diagonal().argmin()]!r}: its diagonal entry is "
            f"{values.diagonal().min():g}, but a variance is positive. Drop that variable."
        )
    symmetric = np.add(values, values.T, order="C") / 2
    if np.abs(values - symmetric).max() > _ASYMMETRY * values.diagonal().max():
        raise InputError("matrix is not symmetric. Pass a whole correlation or covariance matrix.")
    return symmetric


def _as_penalties(penalties: Any) -> Floats:
    numbers = pd.to_numeric(pd.Series(np.ravel(penalties)), errors="coerce").to_numpy(dtype=float)
    if not (numbers.size and np.all(np.isfinite(numbers) & (numbers > 0))):
        raise InputError("penalties must be one or more positive numbers, such as [0.3, 0.2, 0.1].")
    return numbers
