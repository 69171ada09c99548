"""The methods of a graph, from the settings that it ran with."""

from genlace.report.biology import enrichment_methods
from genlace.report.evidence import adjustment_methods
from genlace.report.regions import atlas_methods
from genlace.report.wording import listed, percent, sentences, software
from genlace.results import Result
from genlace.wording import counted

SELECTIONS = {
    "hbic": "chosen by the high-dimensional BIC",
    "ebic": "chosen by the extended BIC",
    "stability": "chosen by stability selection",
    "fixed": "at a fixed penalty",
}
_SOLVERS = {
    "glasso": "the graphical lasso (Friedman et al., 2008)",
    "clime": "CLIME (Cai et al., 2011)",
    "nodewise": "nodewise regression (Meinshausen and Bühlmann, 2006)",
}
_PROJECTIONS = {"clip": "by clipping its eigenvalues", "max-norm": "in the maximum norm"}


def methods(result: Result) -> list[str]:
    headline = result.headline
    measures, scanned = headline["n_measures"], headline["n_snps_scanned"]
    model = (
        "a Gaussian graphical model on Pearson correlations"
        if headline["correlation"] == "pearson"
        else "a latent Gaussian copula graphical model (Zhang et al., 2021)"
    )
    cohort = sentences(
        f"We related {counted(headline['n_snps'], 'SNP')} "
        f"{f'and {counted(measures, "brain measure")}' if measures else 'to each other'} in "
        f"{counted(headline['n_subjects'], 'subject')} by {model}, with {software(result)}.",
        scanned > headline["n_snps"]
        and f"Those SNPs were the strongest in a scan of {scanned:,}, all of which counted in the "
        "correction for multiple tests.",
        atlas_methods(result),
        adjustment_methods(result),
        headline["n_loci"] < headline["n_snps"]
        and f"Without reference to the brain, the SNPs were clumped by linkage disequilibrium "
        f"into {counted(headline['n_loci'], 'locus', 'loci')}.",
    )
    fit = sentences(
        _tested(result) if headline["controls_fdr"] else _penalised(result),
        headline["bootstraps"]
        and f"A link's stability is the share of {counted(headline['bootstraps'], 'resample')} "
        "that reported it.",
        headline["groups"]
        and f"Each link's slope was compared between the groups ({listed(headline['groups'])}).",
        measures
        and "Each pair was also tested given the covariates alone. A link without such marginal "
        "support of the same sign was set apart as conditional only. Global effects were tested "
        "against the measures' leading principal components and against all measures at once.",
    )
    return [
        cohort,
        fit,
        sentences(headline["snp_brain_edges"] and hub_rule(result), enrichment_methods(result)),
    ]


def hub_rule(result: Result) -> str:
    floor = "" if result.headline["hub_rule"] == "paper" else ", and at least three, counting loci"
    return (
        "A hub is a SNP or measure whose number of SNP-brain links is at least two standard "
        f"deviations above the mean of its side{floor}."
    )


def _tested(result: Result) -> str:
    return (
        "Each pair was tested for a partial correlation, given the covariates and the measure's "
        "neighbours in the graph or, within one side, the neighbours of both. "
        "The tests were combined over each locus (Simes, 1986), and the false "
        f"discovery rate was held at {percent(result.headline['fdr'])} within each kind of link "
        "(Benjamini and Hochberg, 1995), with more weight on the pairs next to a clear SNP-brain "
        "link."
    )


def _penalised(result: Result) -> str:
    headline = result.headline
    penalty = "" if headline["penalty"] is None else f" (penalty {headline['penalty']:.3g})"
    return (
        "The correlation matrix was projected to a positive semidefinite one "
        f"{_PROJECTIONS[headline['projection']]}, and its inverse was estimated by "
        f"{_SOLVERS[headline['solver']]}. We report every link of the graph "
        f"{SELECTIONS[headline['selection']]}{penalty}, which controls no error rate."
    )
