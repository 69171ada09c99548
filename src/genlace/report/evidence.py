"""What the pages of a graph and of a scan share: links by genotype, and calibration."""

import math
from functools import partial

import pandas as pd

from genlace.data.findings import scan_links
from genlace.interpret.features import describe
from genlace.plot.effects import genotype_effect
from genlace.prepare.freesurfer_names import describe_freesurfer
from genlace.report.blocks import Caution, Picture
from genlace.report.panels import grid, rows_of
from genlace.report.wording import listed, sentences
from genlace.results import Result

QQ_READING = (
    "Tests without an effect follow the diagonal, mostly within the grey band. Real links rise "
    "above it at the right end only. A rise along the whole line points to confounding."
)

MANHATTAN_READING = (
    "Each point is a SNP with its strongest measure. Those in colour pass the false discovery "
    "rate. The dashed line is the stricter Bonferroni threshold."
)

_MOST_LINKS_DRAWN = 6
_LINKS_ACROSS = 3
_INFLATED = 1.1
_DEFLATED = 0.9
# Two standard errors of the inflation factor, times the root of the number of tests.
_CHANCE_REACH = 4.7


def genotype_picture(result: Result) -> Picture | None:
    groups = result.tables.get("genotype_means", ())
    if len(groups) and result.kind == "scan":
        groups = groups[groups["snp"].isin(scan_links(result)["snp"])]
    if not len(groups):
        return None
    links = groups[["snp", "measure"]].drop_duplicates().head(_MOST_LINKS_DRAWN)
    panels = [
        partial(genotype_effect, result, snp=snp, measure=measure)
        for snp, measure in links.itertuples(index=False)
    ]
    linear = result.headline.get("statistic") == "linear"
    units = "its own units" if linear else "standard deviations"
    return Picture(
        "genotype_effects",
        "The strongest links, by genotype",
        f"The mean of the adjusted measure, in {units}, with its 95% interval. Copies "
        "of the counted allele rise from left to right. A genotype with fewer than five subjects "
        "is left out. Links that are picked for their strength look stronger here than they will "
        "in another cohort.",
        grid(panels, _LINKS_ACROSS),
        1.9 * rows_of(len(panels), _LINKS_ACROSS),
    )


def explain_inflation(factor: float, n_tests: float = math.inf) -> str:
    if _DEFLATED <= factor <= _INFLATED:
        verdict = "So there is no sign of confounding by ancestry, relatives or sites."
    elif _by_chance(factor, n_tests):
        verdict = "With so few independent tests, chance alone can move it this far."
    elif factor > _INFLATED:
        verdict = (
            "The tests are stronger than chance throughout. Many small true effects do that, and "
            "so do ancestry, relatives or sites that were not adjusted for."
        )
    else:
        verdict = "The tests are cautious, which costs power and adds no false links."
    return (
        f"The genomic inflation factor is {factor:.2f}. It is the median test statistic over the "
        f"median that chance gives, and should be near 1. {verdict}"
    )


def inflation_caution(factor: float | None, n_tests: float) -> Caution | None:
    if factor is None or factor <= _INFLATED or _by_chance(factor, n_tests):
        return None
    return Caution(
        f"The inflation factor is {factor:.2f}.",
        "Unless the measures are highly heritable or the SNPs were chosen for them, check that "
        "sites, families and ancestry are adjusted for before trusting the weaker links.",
    )


def _by_chance(factor: float, n_tests: float) -> bool:
    return abs(factor - 1) * math.sqrt(n_tests) < _CHANCE_REACH


def with_annotation(result: Result, links: pd.DataFrame, snp: str, measure: str) -> pd.DataFrame:
    """``links`` with the ``gene`` of each SNP, and the network and anatomy of each measure."""
    links = links.reset_index(drop=True)
    about = describe(result, links[snp], "snp", ["genes", "nearest_gene"])
    near = about["nearest_gene"].where(about["nearest_gene"] == "", "near " + about["nearest_gene"])
    genes = about["genes"].where(about["genes"] != "", near)
    regions = describe(result, links[measure], "measure", ["network", "anatomy"])
    # A FreeSurfer name says its anatomy already, and the table is wide enough.
    repeated = regions["anatomy"] == [describe_freesurfer(name)[1] for name in links[measure]]
    regions["anatomy"] = regions["anatomy"].mask(repeated, "")
    return links.assign(genes=genes, **regions)


def adjustment_methods(result: Result) -> str:
    adjusted_for = result.headline.get("adjusted_for")
    return sentences(
        f"We adjusted for {listed(adjusted_for)}." if adjusted_for else "No covariates were used.",
        result.headline.get("mixed_model")
        and "Relatives were allowed for by a linear mixed model, whose kinship left out the "
        "chromosome of the tested SNP.",
    )
