"""Regions that many loci act on, and loci that act on many regions."""

import pandas as pd

from genlace.data import Findings
from genlace.interpret.features import analysed, describe, direct_links

_LEAST_DEGREE = 3
_OF_SNPS = ["chromosome", "position", "genes", "nearest_gene"]
_OF_REGIONS = ["x", "y", "z", "anatomy", "network"]


def hub_table(findings: Findings, *, paper: bool = False) -> pd.DataFrame:
    """Nodes whose SNP-brain degree is two standard deviations above the mean of their side.

    In a sparse graph any one link passes that rule, so a hub also needs three links, unless
    ``paper`` asks for the published rule.
    """
    links = direct_links(findings).drop_duplicates(["locus", "measure"])
    n_loci = analysed(findings, "snp")["locus"].nunique()
    least = 1 if paper else _LEAST_DEGREE
    links["lead_snp"] = links["locus"].map(leads := _usual_leads(links)).astype("str")
    regions = _hubs_of(links, "measure", "lead_snp", len(analysed(findings, "measure")), least)
    loci = _hubs_of(links, "locus", "measure", n_loci, least)
    hubs = pd.concat(
        [
            regions.assign(kind="measure", lead_snp=""),
            loci.assign(kind="snp", lead_snp=loci["node"].map(leads)),
        ],
        ignore_index=True,
    ).astype({"kind": "str", "lead_snp": "str"})
    described = hubs["lead_snp"].where(hubs["kind"] == "snp", hubs["node"])
    about = describe(findings, described, hubs["kind"], [*_OF_SNPS, *_OF_REGIONS])
    return pd.concat(
        [hubs[["node", "kind", "degree", "lead_snp"]], about, hubs["partners"]], axis=1
    )


def _usual_leads(links: pd.DataFrame) -> pd.Series:
    """A locus may have another lead SNP for each measure. This is the one that leads most."""
    leads = links.groupby(["locus", "snp"]).size().sort_values(ascending=False, kind="stable")
    return leads.reset_index().drop_duplicates("locus").set_index("locus")["snp"]


def _hubs_of(links: pd.DataFrame, side: str, other: str, n_nodes: int, least: int) -> pd.DataFrame:
    partners = links.sort_values(other).groupby(side)[other]
    degrees = partners.size()
    everyone = pd.Series([*degrees, *[0] * (n_nodes - len(degrees))], dtype=float)
    threshold = everyone.mean() + 2 * everyone.std()
    table = pd.DataFrame({"degree": degrees, "partners": partners.agg(",".join).astype("str")})
    table = table[(degrees >= max(threshold, least)) & (everyone.std() > 0)]
    return table.sort_values("degree", ascending=False, kind="stable").reset_index(names="node")
