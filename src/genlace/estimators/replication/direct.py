"""The graph's own test in a second cohort, given the columns that the first test was given."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genlace.association.adjustment import adjust_measures
from genlace.association.null_model import NullModel
from genlace.association.pairs import PairTests
from genlace.data import Cohort
from genlace.estimators.graph.columns import gather_columns
from genlace.estimators.graph.marginal import marginal_tests
from genlace.numerics.forward import NONE, padded


def direct_tests(links: list[list[str]], cohort: Cohort) -> PairTests:
    """Test each link, given as the names of its SNP, its measure, and what to hold fixed."""
    needed = cohort.brain.columns.isin({name for link in links for name in link})
    measures = adjust_measures(cohort.brain, cohort.design)[:, needed]
    cohort, calls = replace(cohort, brain=cohort.brain.loc[:, needed]), cohort.genotypes.read()
    columns = gather_columns(cohort, calls, measures, ordinal=None, in_loci=False)
    variables, names = columns.variables, pd.Index(columns.names)
    places = padded([names.get_indexer(link) for link in links])
    pairs, given = places[:, :2], places[:, 2:]
    snps, targets = pairs[:, 0], pairs[:, 1] - variables.n_snps
    # With the latent correction, two tags of one cause would each explain the other away.
    as_measured = variables.share_chromosome(snps, given)

    model, chromosomes = NullModel.fit(cohort, measures), cohort.genotypes.variants["chromosome"]
    marginal, parts = marginal_tests(model, calls, chromosomes, variables)
    tests = marginal[snps, targets]
    for part in parts:
        own = np.isin(snps, part.snps)
        scores = replace(part, snps=np.arange(variables.n_snps)).variables(variables)
        found = scores.test(pairs[own], given[own], as_measured[own])
        tests.correlation[own], tests.z[own] = found.correlation, found.z
        if part.gains is not None:
            tests.z[own] *= part.gains[np.searchsorted(part.snps, snps[own]), targets[own]]
    degrees = tests.degrees - (given != NONE).sum(axis=1)
    return replace(tests, degrees=np.where(np.isnan(tests.z), np.nan, degrees))
