"""The page of a replication in a second cohort."""

from genlace.plot.effects import replication
from genlace.report.blocks import Account, Fact, Picture, Section, Text
from genlace.report.evidence import adjustment_methods
from genlace.report.panels import grid
from genlace.report.tables import table
from genlace.report.wording import fact, percent, sentences, software
from genlace.results import Result
from genlace.wording import counted


def account(result: Result) -> Account:
    headline, links = result.headline, result.replication
    unit = "component" if headline["discovery_kind"] == "dcca" else "link"
    tested, same = headline["n_tested"], headline["n_same_sign"]
    untested = links["reason"] != ""
    picture = Picture(
        "replication",
        f"Each {unit} in both cohorts",
        sentences(
            "The dashed line is equal strength.",
            unit == "link"
            and "Bars are 95% intervals. Links picked for their strength tend to shrink in a new "
            "cohort, so true ones fall between the dashed line and 0.",
        ),
        grid([lambda ax: replication(result, ax)], 2),
        3.2,
    )
    return Account(
        "Replication in a second cohort",
        facts=[
            Fact(
                f"{headline['n_replicated']:,} of {tested:,}",
                f"{unit}s replicated at FDR {percent(headline['fdr'])}",
            ),
            None if same is None else Fact(f"{same:,} of {tested:,}", "with the same sign"),
            Fact(f"{untested.sum():,}", "could not be tested") if untested.any() else None,
            fact(headline["n_subjects"], "subject", after=" in the second cohort"),
        ],
        sections=[
            Section(
                "Replication",
                [
                    Text(
                        f"A {unit} that does not replicate may be false, or too weak for the "
                        "second cohort to show."
                    )
                    if headline["n_replicated"] < tested
                    else None,
                    picture if tested else None,
                    table(
                        f"The {unit}s that were tested",
                        links[~untested],
                        [
                            *("component", "snp", "measure", "counted_allele", "alleles"),
                            *("discovery_correlation", "n", "correlation", "ci_low", "ci_high"),
                            *(
                                "p_value",
                                "q_value",
                                "replicated",
                                "genetic_coverage",
                                "brain_coverage",
                            ),
                        ],
                        file="replication.tsv",
                        titles={"correlation": "Second r"},
                    ),
                    table(
                        "Not tested",
                        links[untested],
                        ["component", "snp", "measure", "reason"],
                        file="replication.tsv",
                    ),
                ],
            )
        ],
        methods=[_methods(result, unit)],
    )


def _methods(result: Result, unit: str) -> str:
    headline = result.headline
    if unit == "component":
        test = "The weights were frozen (Hu et al., 2019), and tested by permutation."
    elif headline["n_same_sign"] is None:
        test = "Each link was tested by distance correlation (Székely et al., 2007)."
    else:
        test = "Alleles were aligned, and each test was one-sided, in the direction first found."
    return sentences(
        f"Of {counted(headline['n_links'], unit)} in the first cohort, {headline['n_tested']:,} "
        f"could be tested in a second cohort of {counted(headline['n_subjects'], 'subject')}, with "
        f"{software(result)}.",
        test,
        adjustment_methods(result),
        f"The false discovery rate was held at {percent(headline['fdr'])} over those tests "
        "(Benjamini and Hochberg, 1995).",
    )
