"""The page of a genome-wide scan."""

import pandas as pd

from genlace.data.findings import scan_links
from genlace.plot.genome import manhattan, qq
from genlace.report.biology import enrichment_methods, enrichment_section
from genlace.report.blocks import Account, Fact, Fold, Picture, Section, Table, Text
from genlace.report.evidence import (
    MANHATTAN_READING,
    QQ_READING,
    adjustment_methods,
    explain_inflation,
    genotype_picture,
    inflation_caution,
    with_annotation,
)
from genlace.report.panels import grid
from genlace.report.regions import atlas_methods, where
from genlace.report.tables import MOST_ROWS, table
from genlace.report.wording import fact, percent, sentences, software
from genlace.results import Result
from genlace.wording import counted

_STATISTICS = {
    "latent": "the latent correlation of a Gaussian copula model (Zhang et al., 2021)",
    "distance": "distance correlation (Székely et al., 2007)",
    "linear": "linear regression",
}
_MOST_HITS = 2_000


def account(result: Result) -> Account:
    headline = result.headline
    inflation = headline["inflation_factor"]
    return Account(
        "Genome-wide scan of the brain",
        facts=[
            fact(headline["n_loci"], "locus", "loci", f" at FDR {percent(headline['fdr'])}"),
            fact(len(scan_links(result)), "SNP-measure pair"),
            fact(headline["n_subjects"], "subject"),
            fact(headline["n_snps"], "SNP"),
            fact(headline["n_measures"], "measure"),
            None if inflation is None else Fact(f"{inflation:.2f}", "inflation factor"),
        ],
        cautions=[inflation_caution(inflation, headline["n_snps"])],
        sections=[
            _loci(result),
            _scores(result),
            Section("In the brain", where(result)),
            enrichment_section(result),
            _diagnostics(result),
        ],
        methods=_methods(result),
    )


def _loci(result: Result) -> Section:
    passes = result.loci["q_value"] <= result.headline["fdr"]
    short = _locus_table(
        result,
        result.loci[~passes],
        "A strong locus gives so many pairs that lone ones pass beside them. These loci do not "
        "pass when each counts once, and many may be false.",
    )
    hits = table(
        "Pairs that pass",
        _placed(result.hits),
        [
            *("snp", "chromosome", "position", "counted_allele", "allele_frequency", "measure"),
            *("n", "correlation", "beta", "standard_error", "neg_log10_p", "q_value", "locus"),
        ],
        reading="One true signal gives many pairs, through the SNPs around it.",
        file="hits.tsv",
        most=_MOST_HITS,
    )
    return Section(
        "Loci",
        [
            Picture(
                "manhattan",
                "Evidence along the genome",
                MANHATTAN_READING,
                grid([lambda ax: manhattan(result, ax)]),
                2.6,
            ),
            _locus_table(
                result,
                result.loci[passes],
                "Each locus with its strongest pair. The lead SNP marks the locus and need not be "
                "the cause.",
            ),
            short and Fold(f"Loci that fall short ({(~passes).sum():,})", [short]),
            hits and Fold(f"Every pair that passes ({len(result.hits):,})", [hits]),
            genotype_picture(result),
        ],
    )


def _locus_table(result: Result, loci: pd.DataFrame, reading: str) -> Table | None:
    return table(
        "Loci",
        with_annotation(result, _placed(loci.head(MOST_ROWS)), "lead_snp", "measure"),
        [
            *("locus", "lead_snp", "chromosome", "position", "genes", "measure"),
            *("network", "neg_log10_p", "q_value", "n_snps", "n_measures"),
        ],
        reading=reading,
        file="loci.tsv",
        titles={"measure": "Strongest measure"},
        total=len(loci),
    )


def _placed(pairs: pd.DataFrame) -> pd.DataFrame:
    """Blank the positions of 0, which stand for unknown."""
    return pairs.assign(position=pairs["position"].where(pairs["position"] > 0))


def _scores(result: Result) -> Section:
    scores = result.tables.get("scores")
    if scores is None:
        return Section("Polygenic scores", [])
    listing = table(
        "Each score against each measure",
        scores.sort_values("neg_log10_p", ascending=False),
        ["score", "measure", "n", "correlation", "beta", "standard_error", "p_value", "q_value"],
        reading="Beta is per standard deviation of the score. Scores have their own false "
        "discovery rate.",
        file="scores.tsv",
    )
    return Section("Polygenic scores", [listing])


def _diagnostics(result: Result) -> Section:
    inflation, n_snps = result.headline["inflation_factor"], result.headline["n_snps"]
    return Section(
        "Diagnostics",
        [
            None if inflation is None else Text(explain_inflation(inflation, n_snps)),
            Picture(
                "qq",
                "All p-values against chance",
                QQ_READING,
                grid([lambda ax: qq(result, ax)], 2),
                2.9,
            ),
            table(
                "Each measure",
                result.measures.sort_values("neg_log10_p", ascending=False),
                reading="A measure whose own inflation factor stands out deserves a look.",
                file="measures.tsv",
            ),
        ],
    )


def _methods(result: Result) -> list[str]:
    headline = result.headline
    return [
        sentences(
            f"We tested each of {counted(headline['n_snps'], 'SNP')} against each of "
            f"{counted(headline['n_measures'], 'brain measure')} in "
            f"{counted(headline['n_subjects'], 'subject')} by "
            f"{_STATISTICS[headline['statistic']]}, with {software(result)}.",
            atlas_methods(result),
            adjustment_methods(result),
            f"The false discovery rate was held at {percent(headline['fdr'])} over all "
            f"{counted(headline['n_tests'], 'test')} (Benjamini and Hochberg, 1995). SNPs that "
            "passed were clumped by linkage disequilibrium around the strongest, and a locus was "
            "counted if it passed when each locus stood as one discovery.",
            headline["n_scores"]
            and f"We tested {counted(headline['n_scores'], 'polygenic score')} in the same way, "
            "with a false discovery rate apart from the SNPs'.",
        ),
        enrichment_methods(result),
    ]
