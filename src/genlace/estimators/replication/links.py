"""Test the links of a graph or a scan in a second cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from genlace.association.null_model import NullModel
from genlace.association.streaming import plan_blocks
from genlace.data import Cohort, Findings
from genlace.estimators.scan.plan import measures_for, statistic_of
from genlace.estimators.scan.statistics import Linear, StatisticName
from genlace.numerics.regression import orthonormal_basis, residuals, standardise
from genlace.numerics.tails import p_of_neg_log10
from genlace.numerics.types import Floats
from genlace.prepare.scores import is_score

_SUBJECTS_PER_NEIGHBOUR = 10
_RESULTS = ["n", "correlation", "ci_low", "ci_high", "p_value"]


def links_of(discovery: Findings) -> pd.DataFrame:
    """``snp``, ``measure``, ``discovery_correlation`` and ``discovery_p_value`` of each link."""
    if discovery.kind == "graph":
        edges = discovery.tables["edges"].query("kind == 'snp-brain'")
        links = edges[["source", "target", "partial_correlation", "p_value"]]
    else:
        hits = discovery.tables["hits"].drop_duplicates(["locus", "measure"])
        links = hits[["snp", "measure", "correlation", "p_value"]]
    names = ["snp", "measure", "discovery_correlation", "discovery_p_value"]
    return links.set_axis(names, axis=1).reset_index(drop=True)


def retest(links: pd.DataFrame, discovery: Findings, cohort: Cohort) -> pd.DataFrame:
    """Test links whose ``tested_snp`` and ``measure`` the cohort has. ``sign`` aligns alleles."""
    name: StatisticName = discovery.headline["statistic"] if discovery.kind == "scan" else "latent"
    measures = pd.Index(links["measure"].unique())
    values = pd.DataFrame(measures_for(cohort, name), columns=cohort.brain.columns)
    if discovery.kind == "graph":
        values = _given_neighbours(values, measures, discovery.tables["edges"])
    model = NullModel.fit(cohort, values[measures].to_numpy())
    snps = pd.Index(cohort.genotypes.variants["id"]).get_indexer(links["tested_snp"])
    columns, scores = measures.get_indexer(links["measure"]), is_score(cohort.genotypes)
    statistics = {
        False: statistic_of(name, model, replace(cohort, brain=cohort.brain[measures])),
        True: Linear(model),
    }
    found = pd.DataFrame(np.nan, index=links.index, columns=_RESULTS)
    for scored, statistic in statistics.items():
        for block in plan_blocks(cohort, np.unique(snps[scores[snps] == scored])):
            own = np.isin(snps, block.snps)
            pairs = np.searchsorted(block.snps, snps[own]), columns[own]
            wanted = np.zeros((block.snps.size, measures.size), bool)
            wanted[pairs] = True
            tested = statistic.test(cohort.genotypes.read(block.snps), block.chromosome, wanted)
            correlation, linear = tested.correlation[pairs], tested.linear[pairs]
            if name == "distance" and not scored:
                low = high = np.full(correlation.size, np.nan)
                p_value = p_of_neg_log10(statistic.neg_log10_p(tested.strength[pairs]))
            else:
                signs = links["sign"].to_numpy()[own]
                correlation = signs * correlation
                low, high = _interval(correlation, signs * linear.correlation, linear.degrees)
                agrees = correlation * links["discovery_correlation"].to_numpy()[own] > 0
                p_value = np.where(agrees, linear.p_value / 2, ndtr(np.abs(linear.z)))
            found.loc[own] = np.column_stack([tested.n[pairs], correlation, low, high, p_value])
    return found


def _given_neighbours(
    values: pd.DataFrame, measures: pd.Index, edges: pd.DataFrame
) -> pd.DataFrame:
    """Each measure less its neighbours in the first graph, so that the direct link is retested."""
    among = edges.query("kind == 'brain-brain'")
    both = pd.concat([among, among.rename(columns={"source": "target", "target": "source"})])
    both = both[both["target"].isin(values.columns)]
    both = both.sort_values("partial_correlation", key=abs, ascending=False, kind="stable")
    most, direct = len(values) // _SUBJECTS_PER_NEIGHBOUR, {}
    for measure in measures:
        neighbours = values[both["target"][both["source"] == measure][:most]].to_numpy()
        basis = orthonormal_basis(standardise(neighbours))
        direct[measure] = residuals(values[[measure]].to_numpy(), basis)[:, 0]
    return pd.DataFrame(direct)


def _interval(correlation: Floats, observed: Floats, degrees: Floats) -> Floats:
    """Fisher's 95% interval of the ``observed`` correlation, on the scale of ``correlation``."""
    reach = np.array([[-1.96], [1.96]]) / np.sqrt(degrees - 1)
    ends = np.tanh(np.arctanh(observed * (1 - 1e-12)) + reach)
    return np.clip(ends * correlation / np.where(observed == 0, np.nan, observed), -1, 1)
