"""Distance CCA and linear CCA as scikit-learn estimators."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from genlace.data import Genotypes
from genlace.data.notebook import ShowsFindings
from genlace.errors import InputError
from genlace.estimators.cca.analysis import Plan, analyse
from genlace.estimators.cca.groups import Grouping, group_measures, group_snps
from genlace.estimators.cca.sides import SIDES
from genlace.parallel import serial_blas
from genlace.prepare.arguments import label_inputs
from genlace.prepare.cohort import prepare_cohort

type Test = Literal["held-out", "refit"]

_WHOLE_NUMBERS = {
    "n_components": (1, 50),
    "n_permutations": (1, 1_000_000),
    "window": (1, 1_000_000),
    "flank": (0, 100_000_000),
    "pcs": (0, 100),
}
_OPTIONAL = ("window", "pcs")
_CHOICES = {"test": ("held-out", "refit"), "preset": (None, "paper"), "exact": (None, True, False)}
_PLANNED = ("n_components", "n_permutations", "test", "alpha", "preset", "exact", "sparse")


class _Canonical(ShowsFindings, BaseEstimator):
    _method: ClassVar[str]
    window: int | None
    flank: int
    pcs: int | None
    random_state: Any

    @serial_blas()
    def fit(
        self,
        X: Any,
        Y: Any,
        *,
        x_groups: Any = None,
        y_groups: Any = None,
        covariates: Any = None,
        adjust: str | Sequence[str] | None = None,
        site: Any = None,
        family: Any = None,
    ) -> Self:
        """Find the features that depend on each other, and test them.

        Parameters
        ----------
        X : Genotypes, DataFrame or array, subjects x columns
            Allele counts or dosages, or any other numbers. Missing is NaN.
        Y : DataFrame or array, subjects x columns
            Brain measures. Labelled inputs are matched by subject ID.
        x_groups, y_groups : sequence, Series or dict, optional
            Columns that form one feature: a label for each column, or a dictionary from each group
            to its columns, which may overlap. ``x_groups`` may also be the table that `read_genes`
            gives, and then SNPs in no gene are dropped.
        covariates : DataFrame or array, optional
            Text columns are categories.
        adjust : str or sequence of str, optional
            Adjust for these covariates only. The default is all.
        site, family : str, Series or array, optional
            A covariate's name, or a label for each subject.
        """
        plan = self._plan()
        if Y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Give the brain measures."
            )
        inputs = label_inputs(X, Y, covariates, site=site, family=family)
        assert inputs.brain is not None
        genetic = group_snps(inputs.genotypes, x_groups, self.window, self.flank)
        brain = group_measures(inputs.brain.columns, y_groups)
        cohort = prepare_cohort(
            inputs.genotypes,
            inputs.brain,
            inputs.covariates,
            adjust=adjust,
            pcs=0 if plan.preset and self.pcs is None else self.pcs,
            **{"site": site, "family": family, **inputs.series},
        )
        self.findings_ = analyse(cohort, genetic, brain, plan, _seed(self.random_state))
        self.components_ = self.findings_.tables["components"]
        first = self.components_.iloc[0]
        self.correlation_ = float(first["training_correlation" if plan.preset else "correlation"])
        self.p_value_ = float(first["p_value"])
        self.x_weights_, self.x_stability_ = self._by_feature(SIDES[0], genetic, X, x_groups)
        self.y_weights_, self.y_stability_ = self._by_feature(SIDES[1], brain, Y, y_groups)
        self.n_features_in_ = inputs.genotypes.shape[1]
        if isinstance(X, pd.DataFrame | Genotypes):
            self.feature_names_in_ = inputs.genotypes.variants["id"].to_numpy(dtype=object)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _plan(self) -> Plan:
        given = self.get_params()
        for name, (low, high) in _WHOLE_NUMBERS.items():
            value = given[name]
            usable = isinstance(value, Integral) and low <= int(value) <= high
            if not usable and not (value is None and name in _OPTIONAL):
                raise InputError(
                    f"{name} is {value!r}. Give a whole number from {low} to {high:,}."
                )
        for name, choices in _CHOICES.items():
            if name in given and given[name] not in choices:
                raise InputError(f"{name} is {given[name]!r}. Choose from {choices}.")
        if not (isinstance(given["alpha"], Real) and 0 < float(given["alpha"]) < 1):
            raise InputError(f"alpha is {given['alpha']!r}. Give a number between 0 and 1.")
        options = {name: given[name] for name in _PLANNED if name in given}
        return Plan(
            method=self._method, compare_linear=given.get("compare_linear", False), **options
        )

    def _by_feature(self, side: str, grouping: Grouping, given: Any, groups: Any) -> list[Any]:
        """Weights and stability in the order of the input, with 0 for a dropped feature."""
        features = grouping.members.drop_duplicates("feature")
        labels = pd.Index(features["label"], name="feature")
        if isinstance(given, pd.DataFrame) and groups is None and len(labels) == given.shape[1]:
            labels = given.columns
        rows = self.findings_.tables["weights"].query("side == @side")
        frames = [
            rows.pivot(index="feature", columns="component", values=column)
            .reindex(features["feature"], fill_value=0.0)
            .set_axis(labels)
            for column in ("weight", "stability")
        ]
        labelled = isinstance(given, pd.DataFrame | pd.Series | Genotypes)
        return frames if labelled else [frame.to_numpy(copy=True) for frame in frames]


class DistanceCCA(_Canonical):
    """Distance canonical correlation analysis: which features depend on each other, in any shape.

    Each feature is a column or a group of columns, and stands for its distances between subjects.
    Sparse, non-negative weights are tuned and fitted on two thirds of the subjects and tested on
    the rest, twelve times. The reported features are those that follow the other side's mean
    weights. A component that is not significant gets none.

    Parameters
    ----------
    n_components
        Components to look for. They share no feature.
    n_permutations
        Permutations of each split. The smallest p-value is about 3 / ``n_permutations``.
    test
        ``"refit"`` repeats the whole fit for each permutation. It is exact where the default is
        cautious, and far slower.
    alpha
        Features are claimed for components whose p-value is at most this.
    window
        Group SNPs in windows of this many neighbours. Without ``x_groups``, the default is windows
        of at least 10 for over 2,000 SNPs that have positions, and otherwise single columns.
    flank
        Bases to add on each side of a gene, when ``x_groups`` is a table of genes.
    pcs
        Ancestry components to adjust for. The default chooses from the data.
    exact
        Use every pair of subjects, or low-rank factors whose cost is linear in the subjects.
        The default chooses by size.
    compare_linear
        Put sparse linear CCA through the same splits, for ``findings_.tables["linear"]``.
    preset
        ``"paper"`` gives the published dense weights, training correlation and t-test, which
        control no error rate.
    random_state
        Seed or generator for the splits and permutations.

    Attributes
    ----------
    x_weights_, y_weights_ : DataFrame or array, features x components
        Exactly 0 where not selected. Groups are in the order in which they first appear.
    x_stability_, y_stability_ : DataFrame or array, features x components
        The share of splits that selected each feature.
    correlation_, p_value_ : float
        The first component's squared distance correlation in held-out subjects, and its p-value.
    components_ : DataFrame
        The same for every component.
    findings_ : Findings
        Every table of the result folder, with a summary in words.

    Examples
    --------
    >>> from genlace.simulate.factors import factor_design
    >>> study = factor_design("nonlinear", n_subjects=500, n_features=20, n_true=8)
    >>> model = DistanceCCA(n_permutations=999).fit(study.genotypes, study.brain)
    >>> model.p_value_ < 0.01, int((model.y_weights_[1] > 0).sum())
    (True, 8)
    """

    _method = "distance"

    def __init__(
        self,
        n_components: int = 1,
        *,
        n_permutations: int = 9999,
        test: Test = "held-out",
        alpha: float = 0.05,
        window: int | None = None,
        flank: int = 0,
        pcs: int | None = None,
        exact: bool | None = None,
        compare_linear: bool = True,
        preset: Literal["paper"] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.n_permutations, self.test = n_components, n_permutations, test
        self.alpha, self.window, self.flank, self.pcs = alpha, window, flank, pcs
        self.exact, self.compare_linear, self.preset = exact, compare_linear, preset
        self.random_state = random_state


class LinearCCA(_Canonical):
    """Linear canonical correlation analysis, through the splits and tests of `DistanceCCA`.

    It has the same attributes, with signed weights and Pearson's correlation. A group of columns
    stands for its first principal component.

    Parameters
    ----------
    sparse
        Keep the features that stand out from noise. Otherwise all get weights, with a tuned ridge.
    n_components, n_permutations, test, alpha, window, flank, pcs, random_state
        As for `DistanceCCA`.
    """

    _method = "linear"

    def __init__(
        self,
        n_components: int = 1,
        *,
        sparse: bool = True,
        n_permutations: int = 9999,
        test: Test = "held-out",
        alpha: float = 0.05,
        window: int | None = None,
        flank: int = 0,
        pcs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.n_permutations, self.test = n_components, n_permutations, test
        self.alpha, self.window, self.flank, self.pcs = alpha, window, flank, pcs
        self.sparse, self.random_state = sparse, random_state


def _seed(random_state: Any) -> int:
    return int(np.random.default_rng(random_state).integers(2**32))
