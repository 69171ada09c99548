"""The parts of a graph's page that qualify its links: what they hide, and how sound they are."""

from functools import partial

import pandas as pd

from genlace.interpret.features import describe
from genlace.plot.genome import manhattan, qq
from genlace.plot.links import penalty_path
from genlace.report.blocks import Block, Fold, Heading, Picture, Section, Text
from genlace.report.evidence import (
    MANHATTAN_READING,
    QQ_READING,
    explain_inflation,
    with_annotation,
)
from genlace.report.panels import grid
from genlace.report.tables import table
from genlace.report.wording import percent, sentences
from genlace.results import Result
from genlace.wording import counted

_NEAREST = 10
_MOST_MARGINAL = 1_000
_PLACE = ["snp", "chromosome", "position", "genes"]


def nearest_misses(result: Result) -> list[Block | None]:
    """What stands in place of the links when there are none."""
    headline = result.headline
    nearest = _one_per_locus(result, result.tests.nsmallest(100 * _NEAREST, "p_value"), "p_value")
    listing = table(
        "The closest pairs",
        with_annotation(result, nearest.head(_NEAREST), "snp", "measure"),
        [*_PLACE, "measure", "partial_correlation", "p_value", "q_value", "n"],
        reading="These are no findings. Among so many pairs, chance alone gives a list like this.",
        file="tests.tsv.gz",
    )
    return [
        Text(
            sentences(
                "An empty result does not show that there are no links.",
                _power(result),
                f"Each of {counted(len(result.tests), 'pair')} had to pay for the others: more "
                "subjects, fewer SNPs (--snps), a polygenic score (--score) or measures averaged "
                "by network (--average-networks) all lower the bar.",
                (headline["marginal_links"] or headline["global_loci"])
                and "The tests that allow for covariates only did find effects: see Wider effects.",
            )
        ),
        listing and Fold("The pairs that came closest", [listing]),
    ]


def hidden_effects(result: Result) -> Section:
    level = result.headline["fdr"]
    at_level = f"at a false discovery rate of {percent(level)}"
    passed = result.tests[result.tests["marginal_q_value"] <= level]
    marginal = _one_per_locus(result, passed, "marginal_p_value")
    wide = result.global_[result.global_["q_value"] <= level].sort_values("p_value")
    # A multiple correlation is large by chance, and would be misread beside the others.
    wide["correlation"] = wide["correlation"].mask(wide["test"] == "all measures")
    return Section(
        "Wider effects",
        [
            Text(
                "A direct link is what remains when everything else is allowed for, so a SNP that "
                "shifts many measures together may have none. The two tests here allow only for "
                "covariates, ancestry and kinship."
            ),
            Heading("Global effects"),
            table(
                "Loci linked to the measures as a whole",
                with_annotation(result, wide, "snp", "test"),
                [*_PLACE, "test", "correlation", "p_value", "q_value"],
                reading="Each locus is tested against the leading principal components of the "
                "measures, against all measures at once, and against any whole-brain summary. A "
                "strong link to a few regions can pass too.",
                file="global.tsv",
                titles={"test": "Against"},
            )
            or Text(f"No locus is linked to the measures as a whole, {at_level}."),
            Heading("Marginal links"),
            Picture(
                "manhattan",
                "Marginal evidence along the genome",
                MANHATTAN_READING,
                grid([lambda ax: manhattan(result, ax)]),
                2.2,
            ),
            table(
                "Marginal links",
                with_annotation(result, marginal.head(_MOST_MARGINAL), "snp", "measure"),
                [
                    *(*_PLACE, "measure", "marginal_correlation", "marginal_p_value"),
                    *("marginal_q_value", "q_value"),
                ],
                reading="The strongest SNP of each locus and measure. A pair without a small "
                "direct q may be linked through another measure.",
                file="tests.tsv.gz",
                titles={"q_value": "Direct q"},
                total=len(marginal),
            )
            or Text(f"No pair has a marginal link, {at_level}."),
        ],
    )


def diagnostics(result: Result) -> Section:
    headline = result.headline
    blocks: list[Block | None] = []
    if (inflation := headline.get("marginal_inflation")) is not None:
        direct = headline["inflation"]
        also = (
            direct is not None
            and f"That is for the marginal tests; the direct ones give {direct:.2f}."
        )
        blocks.append(Text(sentences(explain_inflation(inflation, separate_tests(result)), also)))
    if headline["controls_fdr"] and headline["snp_brain_edges"] and (power := _power(result)):
        blocks.append(Text(power))
    if len(result.tables.get("qq", ())):
        panels = [partial(qq, result, series=name) for name in result.qq["series"].unique()]
        reading = QQ_READING
        if headline["n_snps_scanned"] > headline["n_snps"]:
            reading = (
                "These SNPs were chosen for their small p-values, so they lie above the diagonal "
                "even by chance. Run genlace scan to judge confounding."
            )
        blocks.append(Picture("qq", "P-values against chance", reading, grid(panels, 2), 2.6))
    if not headline["controls_fdr"] and len(result.tables["path"]) > 1:
        reading = (
            "A smaller penalty gives more links. The criterion weighs fit against their number, "
            "and the marked graph was chosen. A choice at either end means that the best penalty "
            "may lie beyond it."
        )
        draw = grid([partial(penalty_path, result)], 2)
        blocks.append(Picture("penalty_path", "The penalised graph", reading, draw, 2.2))
    return Section("Diagnostics", blocks)


def separate_tests(result: Result) -> float:
    """Roughly how many independent tests there are, since measures are correlated too."""
    loci = result.headline["n_loci"] * result.headline["n_snps_scanned"] / result.headline["n_snps"]
    return float(loci * result.headline["n_measures"] ** 0.5)


def _power(result: Result) -> str:
    if (size := result.headline.get("detectable_correlation")) is None:
        return ""
    return (
        f"With {counted(result.headline['n_subjects'], 'subject')}, a lone link needs a partial "
        f"correlation of about {size:.2f}, or {size**2:.1%} of a measure's remaining variance, to "
        "be found four times in five. Weaker ones will mostly have been missed."
    )


def _one_per_locus(result: Result, tests: pd.DataFrame, by: str) -> pd.DataFrame:
    tests = tests.dropna(subset=by).sort_values(by, kind="stable", ignore_index=True)
    tests["locus"] = describe(result, tests["snp"], "snp", ["locus"])["locus"]
    return tests.drop_duplicates(["locus", "measure"])
