"""From a prepared cohort to the findings of a graph analysis."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genlace.association.adjustment import adjust_measures
from genlace.association.null_model import NullModel
from genlace.association.shortlist import GENOME_WIDE_Z, shortlist
from genlace.data import Cohort, Findings
from genlace.data.limits import Limit
from genlace.estimators.graph import tables
from genlace.estimators.graph.bootstrap import Finder, Retest, bootstrap_stability
from genlace.estimators.graph.columns import MOST_LOCI_IN_PAIRS, Columns, gather_columns
from genlace.estimators.graph.derived import set_apart_derived
from genlace.estimators.graph.edges import edge_table
from genlace.estimators.graph.evidence import Evidence
from genlace.estimators.graph.groups import compare_groups
from genlace.estimators.graph.marginal import allow_for_spread, marginal_tests
from genlace.estimators.graph.options import GraphOptions
from genlace.estimators.graph.penalised_fit import PenalisedFit
from genlace.estimators.graph.summary import headline_numbers, plain_words
from genlace.estimators.graph.whole_brain import global_effects, whole_brain_scores
from genlace.prepare.features import drop_unusable_snps
from genlace.prepare.kinship import mixed_model_notes
from genlace.wording import first_few

logger = logging.getLogger(__name__)

MEASURES = Limit(5_000, "measures for a graph", "Average them into regions, or use `scan`.")
_FEWER_SNPS = "Choose fewer with --snps or --region, or use `scan`."
SNPS = Limit(50_000, "SNPs for a graph with no shortlist", _FEWER_SNPS)
LOCI = Limit(MOST_LOCI_IN_PAIRS, "loci for a graph among all of them", _FEWER_SNPS)
_MOST_PAIRS = 20_000_000
_MOST_CALLS = 150_000_000
_SHORTLIST = 3_000
_LONGEST_SHORTLIST = 15_000


def analyse(
    cohort: Cohort, options: GraphOptions, ordinal: str | Sequence[str] | None
) -> tuple[Findings, PenalisedFit]:
    """Analyse a cohort whose SNPs are not screened yet."""
    MEASURES.check(cohort.brain.shape[1], "The brain table")
    if options.preset is None:
        cohort = set_apart_derived(cohort)
    measures = adjust_measures(cohort.brain, cohort.design)
    whole = whole_brain_scores(measures, cohort)
    model_notes = mixed_model_notes(cohort.relatives)
    for note in model_notes:
        logger.info(note)
    model = NullModel.fit(cohort, np.hstack([measures, whole]))
    may_narrow = options.controls_fdr and measures.size > 0
    cohort, n_scanned = _choose_snps(cohort, model, may_narrow=may_narrow)

    calls, count = cohort.genotypes.read(), measures.shape[1]
    columns = gather_columns(cohort, calls, measures, ordinal=ordinal, in_loci=not options.preset)
    if not may_narrow:
        LOCI.check(columns.n_loci, cohort.genotypes.name)
    logger.info("Testing %s SNPs in %s loci.", f"{calls.shape[1]:,}", f"{columns.n_loci:,}")
    variables = columns.variables
    marginal, parts = marginal_tests(
        model, calls, cohort.genotypes.variants["chromosome"], variables
    )
    allow_for_spread(marginal, model, calls, cohort.brain.to_numpy(dtype=float))
    del model, calls
    evidence = Evidence(
        variables, parts, marginal[:, :count], columns.nodes, columns.n_loci, n_scanned
    )

    penalised = PenalisedFit.of(columns, evidence, cohort, options)
    links, link_notes = _links(evidence, penalised, options)
    found = {}
    if cohort.group is not None:
        links, found["groups"] = compare_groups(links, columns, cohort.group)
    edges = edge_table(links, columns, evidence, with_rivals=options.controls_fdr)
    effects = global_effects(
        variables, parts, marginal[:, count:], whole.columns, cohort, n_scanned
    )
    tests = tables.pair_table(columns, evidence)
    found |= {
        "edges": edges,
        "tests": tests,
        "global": tables.global_table(effects, columns),
        "nodes": tables.node_table(columns, edges),
        "neighbours": tables.neighbour_table(links, columns),
        "path": penalised.graph.path,
        "features": tables.feature_table(cohort, columns),
        "subjects": cohort.subjects,
        "qq": tables.qq_table(tests.iloc[:0] if n_scanned else tests),
        "genotype_means": tables.means_table(edges, columns, cohort),
    }
    numbers = headline_numbers(found, evidence, cohort, options) | {
        "penalty": penalised.graph.penalty
    }
    notes = [*cohort.notes, *model_notes, *_notes(columns, n_scanned)]
    notes += penalised.notes + link_notes
    summary = plain_words(numbers, edges)
    return Findings("graph", summary, numbers, found, penalised.arrays, notes), penalised


def _choose_snps(
    cohort: Cohort, model: NullModel, *, may_narrow: bool
) -> tuple[Cohort, int | None]:
    """Every usable SNP if that fits in memory. Else the strongest, and how many there were."""
    (subjects, snps), measures = cohort.genotypes.shape, max(cohort.brain.shape[1], 1)
    most = min(SNPS.most, _MOST_PAIRS // measures, _MOST_CALLS // subjects)
    if not may_narrow:
        SNPS.check(snps, cohort.genotypes.name)
    if snps <= most or not may_narrow:
        return drop_unusable_snps(cohort), None
    chosen = shortlist(cohort, model, min(most, _SHORTLIST), min(most, _LONGEST_SHORTLIST))
    usable = chosen.cohort.genotypes
    notes = cohort.notes
    if lost := np.count_nonzero(np.delete(chosen.strength, chosen.snps) > GENOME_WIDE_Z):
        notes += (f"{lost:,} genome-wide significant SNPs did not fit in. `scan` lists them all.",)
    narrowed = replace(chosen.cohort, genotypes=usable.select(snps=chosen.snps), notes=notes)
    return narrowed, usable.shape[1] if chosen.snps.size < usable.shape[1] else None


def _links(
    evidence: Evidence, penalised: PenalisedFit, options: GraphOptions
) -> tuple[pd.DataFrame, list[str]]:
    find: Finder
    if options.controls_fdr:
        links, find = evidence.links(options.fdr), Retest(evidence, options.fdr)
    else:
        links, find = penalised.links(evidence), penalised.refit
    if not options.bootstraps:
        return links, []
    shares, failed = bootstrap_stability(links, evidence, find, options.bootstraps, options.seed)
    note = f"Stability comes from {options.bootstraps:,} bootstrap samples; {failed:,} failed."
    return links.assign(stability=shares), [note]


def _notes(columns: Columns, n_scanned: int | None) -> list[str]:
    n_snps, notes = columns.variables.n_snps, []
    if n_scanned:
        notes.append(
            f"All {n_scanned:,} usable SNPs were scanned, and the {n_snps:,} with the strongest "
            "marginal tests entered the graph. The false discovery rate counts every scanned test."
        )
    if (paired := int((columns.nodes < n_snps).sum())) < columns.n_loci:
        notes.append(
            f"Links between SNPs were looked for among {paired:,} evenly spaced loci of the "
            f"{columns.n_loci:,}. Every locus was tested against the measures."
        )
    if (ratings := columns.names[n_snps:][columns.ordinal[n_snps:]]).size:
        notes.append(f"Treated as ordinal: {first_few(ratings.tolist(), 10)}.")
    return notes
