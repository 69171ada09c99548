"""Test the links of a graph or a scan in a second cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from genlace.association.null_model import NullModel
from genlace.association.pairs import PairTests
from genlace.association.streaming import plan_blocks
from genlace.data import Cohort, Findings
from genlace.data.findings import scan_links
from genlace.estimators.replication.direct import direct_tests
from genlace.estimators.scan.plan import measures_for, statistic_of
from genlace.estimators.scan.statistics import Linear, StatisticName
from genlace.numerics.tails import Z_95, p_of_neg_log10
from genlace.numerics.types import Floats
from genlace.prepare.scores import is_score

_RESULTS = ["n", "correlation", "ci_low", "ci_high", "p_value"]


def links_of(discovery: Findings) -> pd.DataFrame:
    """``snp``, ``measure``, ``discovery_correlation`` and ``discovery_p_value`` of each link."""
    if discovery.kind == "graph":
        edges = discovery.tables["edges"].query("kind == 'snp-brain'")
        links = edges[["source", "target", "partial_correlation", "p_value"]]
    else:
        hits = scan_links(discovery).drop_duplicates(["locus", "measure"])
        links = hits[["snp", "measure", "correlation", "p_value"]]
    names = ["snp", "measure", "discovery_correlation", "discovery_p_value"]
    return links.set_axis(names, axis=1).reset_index(drop=True)


def retest_direct(links: pd.DataFrame, neighbours: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """As `retest_marginal`, given each link's ``neighbours`` under their names in the cohort."""
    held = {link: list(names) for link, names in neighbours.groupby(["source", "target"])["tested"]}
    ends = links[["snp", "tested_snp", "measure"]].itertuples(index=False)
    named = [[tested, measure, *held.get((snp, measure), [])] for snp, tested, measure in ends]
    tests = direct_tests(named, cohort)
    found = np.column_stack([tests.n, *_one_sided(links, tests.correlation, tests)])
    return pd.DataFrame(found, links.index, _RESULTS)


def retest_marginal(links: pd.DataFrame, name: StatisticName, cohort: Cohort) -> pd.DataFrame:
    """Test links whose ``tested_snp`` and ``measure`` the cohort has. ``sign`` aligns alleles."""
    measures = pd.Index(links["measure"].unique())
    values = measures_for(cohort, name)[:, cohort.brain.columns.get_indexer(measures)]
    cohort = replace(cohort, brain=cohort.brain[measures])
    model = NullModel.fit(cohort, values)
    snps = pd.Index(cohort.genotypes.variants["id"]).get_indexer(links["tested_snp"])
    columns, scores = measures.get_indexer(links["measure"]), is_score(cohort.genotypes)
    statistics = {False: statistic_of(name, model, cohort), True: Linear(model)}
    found = pd.DataFrame(np.nan, index=links.index, columns=_RESULTS)
    for scored, statistic in statistics.items():
        for block in plan_blocks(cohort, np.unique(snps[scores[snps] == scored])):
            own = np.isin(snps, block.snps)
            pairs = np.searchsorted(block.snps, snps[own]), columns[own]
            wanted = np.zeros((block.snps.size, measures.size), bool)
            wanted[pairs] = True
            tested = statistic.test(cohort.genotypes.read(block.snps), block.chromosome, wanted)
            correlation = tested.correlation[pairs]
            if name == "distance" and not scored:
                unknown = np.full(correlation.size, np.nan)
                p_value = p_of_neg_log10(statistic.neg_log10_p(tested.strength[pairs]))
                results = [correlation, unknown, unknown, p_value]
            else:
                results = _one_sided(links[own], correlation, tested.linear[pairs])
            found.loc[own] = np.column_stack([tested.n[pairs], *results])
    return found


def _one_sided(links: pd.DataFrame, correlation: Floats, linear: PairTests) -> list[Floats]:
    """The aligned correlation, its interval, and its p-value in the direction first found."""
    signs = links["sign"].to_numpy()
    correlation = signs * correlation
    low, high = _interval(correlation, signs * linear.correlation, linear.degrees)
    agrees = correlation * links["discovery_correlation"].to_numpy() > 0
    return [correlation, low, high, np.where(agrees, linear.p_value / 2, ndtr(np.abs(linear.z)))]


def _interval(correlation: Floats, observed: Floats, degrees: Floats) -> Floats:
    """Fisher's 95% interval of the ``observed`` correlation, on the scale of ``correlation``."""
    reach = np.array([[-Z_95], [Z_95]]) / np.sqrt(degrees - 1)
    ends = np.tanh(np.arctanh(observed * (1 - 1e-12)) + reach)
    return np.clip(ends * correlation / np.where(observed == 0, np.nan, observed), -1, 1)
