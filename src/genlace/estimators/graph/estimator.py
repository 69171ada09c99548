"""The latent Gaussian copula graph as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from genlace.data.notebook import ShowsFindings
from genlace.estimators.graph.analysis import analyse
from genlace.estimators.graph.options import GraphOptions
from genlace.parallel import serial_blas
from genlace.prepare.cohort import prepare_cohort


class LatentGraph(ShowsFindings, BaseEstimator):
    """Find the direct links between SNPs and brain measures, and within each side.

    Parameters
    ----------
    fdr
        False discovery rate, within each kind of link.
    preset
        ``"paper"`` runs the published method: the unbounded estimator, no loci and no ancestry
        components, the max-norm projection, and every edge of the graphical lasso that HBIC
        chooses. It controls no error rate.
    selection
        Which links to report. ``"fdr"``, the default, tests each pair. ``"hbic"``, ``"ebic"``,
        ``"stability"`` and ``"penalty"`` keep the edges of a penalised graph.
    solver, projection, penalty
        The penalised graph's solver, its projection (by default ``"clip"``) and a fixed penalty.
    correlation
        ``"pearson"`` gives the paper's baseline: a penalised graph of Pearson correlations.
    ordinal
        Measures to treat as ordinal, besides those with at most seven values.
    adjust
        The covariates to adjust for. The default is all, and ``"none"`` is none.
    pcs
        Ancestry components to adjust for. The default chooses from the data.
    bands
        Cuts a numeric ``group`` into bands of completed years, such as ``"8-11,13-16"``.
    bootstraps
        Resamples for each link's ``stability``.
    random_state
        Seed of the bootstraps and of stability selection. Nothing else is random.

    Attributes
    ----------
    edges_ : DataFrame
        The reported network, as in ``edges.tsv``.
    nodes_, tests_, global_ : DataFrame
        Degrees; every SNP-measure pair; each locus against the whole brain.
    correlation_, precision_ : DataFrame
        The latent correlation of the measures and one SNP for each locus, before projection, and
        the precision matrix of their penalised graph.
    path_ : DataFrame
        That graph's size and criteria at each penalty.
    findings_ : Findings
        Every table, with the finding in plain words as ``summary``.

    Examples
    --------
    >>> from genlace.simulate import paper_design
    >>> cohort = paper_design("mixed", n_subjects=500, n_variables=20)
    >>> graph = LatentGraph(fdr=0.05).fit(cohort.genotypes, cohort.brain)
    >>> graph.edges_.columns[:4].tolist()
    ['source', 'target', 'kind', 'partial_correlation']
    """

    def __init__(
        self,
        fdr: float = 0.05,
        *,
        preset: Literal["paper"] | None = None,
        selection: Literal["fdr", "hbic", "ebic", "stability", "penalty"] | None = None,
        solver: Literal["glasso", "clime", "nodewise"] = "glasso",
        projection: Literal["clip", "max-norm"] | None = None,
        penalty: float | None = None,
        correlation: Literal["latent", "pearson"] = "latent",
        ordinal: str | Sequence[str] | None = None,
        adjust: str | Sequence[str] | None = None,
        pcs: int | None = None,
        bands: str | None = None,
        bootstraps: int = 0,
        random_state: int = 0,
    ) -> None:
        self.fdr = fdr
        self.preset = preset
        self.selection = selection
        self.solver = solver
        self.projection = projection
        self.penalty = penalty
        self.correlation = correlation
        self.ordinal = ordinal
        self.adjust = adjust
        self.pcs = pcs
        self.bands = bands
        self.bootstraps = bootstraps
        self.random_state = random_state

    @serial_blas()
    def fit(
        self,
        genotypes: Any,
        brain: Any = None,
        covariates: Any = None,
        *,
        site: Any = None,
        family: Any = None,
        group: Any = None,
    ) -> Self:
        """Match subjects by ID, check and adjust the data, and test every pair.

        Parameters
        ----------
        genotypes
            The result of `read_genotypes`, or subjects x SNPs as a DataFrame or an array.
        brain
            Subjects x measures. None fits the all-ordinal model.
        covariates
            Subjects x covariates. Text columns are categories.
        site, family, group
            Each is the name of a covariate, a Series or an array.
        """
        options = GraphOptions.resolve(self.get_params())
        cohort = prepare_cohort(
            genotypes,
            brain,
            covariates,
            adjust=self.adjust,
            site=site,
            family=family,
            group=group,
            bands=self.bands,
            pcs=0 if self.preset and self.pcs is None else self.pcs,
            screen_snps=False,
        )
        self.n_features_in_ = cohort.genotypes.shape[1]
        self.findings_, penalised = analyse(cohort, options, self.ordinal)
        tables = self.findings_.tables
        self.edges_, self.nodes_, self.path_ = tables["edges"], tables["nodes"], tables["path"]
        self.tests_, self.global_ = tables["tests"], tables["global"]
        self.correlation_, self.precision_ = penalised.correlation, penalised.precision
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
