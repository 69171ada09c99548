"""Clump a scan's hits into loci, and count each locus once."""

import numpy as np
import pandas as pd

from genlace.data import Cohort
from genlace.numerics.fdr import q_values
from genlace.numerics.regression import orthonormal_basis, standardise
from genlace.numerics.types import Floats, Ints
from genlace.parallel import spans
from genlace.prepare.genes import name_genes
from genlace.prepare.loci import clump

_SUBJECTS_FOR_LD = 3_000
_GENE_COLUMNS = ["nearest_gene", "gene_distance"]
_LOCUS_COLUMNS = ["chromosome", "lead_snp", "position", "measure", "p_value", "neg_log10_p"]


def with_loci(hits: pd.DataFrame, cohort: Cohort, genes: pd.DataFrame | None) -> pd.DataFrame:
    """Add ``locus``, ``lead_snp`` and the nearest gene to hits, which come strongest first.

    Their index holds each one's place in the genotypes.
    """
    snps = hits[~hits.index.duplicated()]
    leads = pd.Series(snps.index, index=snps.index)
    for _, members in snps.groupby("chromosome"):
        places, variants = members.index.to_numpy(), members.rename(columns={"snp": "id"})
        locus, indexes = clump(_ld_scores(cohort, places), variants, -np.arange(places.size))
        leads[places] = places[indexes[locus]]
    lead = leads[hits.index].to_numpy()
    named = pd.DataFrame({"nearest_gene": "", "gene_distance": pd.NA}, index=snps.index)
    if genes is not None and snps["position"].any():
        named = name_genes(snps, genes)[_GENE_COLUMNS]
    named = named.astype({"nearest_gene": "str", "gene_distance": "Int64"}).loc[hits.index]
    return hits.assign(
        locus=pd.factorize(lead)[0] + 1,
        lead_snp=snps["snp"][lead].array,
        **{name: named[name].array for name in _GENE_COLUMNS},
    )


def loci_of(hits: pd.DataFrame, n_tests: int) -> pd.DataFrame:
    """One row for each locus of `with_loci`.

    At a p-value cut t, about t x ``n_tests`` null pairs pass, and they make no more loci than that.
    So Benjamini-Hochberg over the loci's best pairs, counting every test, bounds the false loci.
    """
    members = hits.groupby("locus")
    loci = hits.drop_duplicates("locus").set_index("locus")
    measures = hits.drop_duplicates(["locus", "measure"]).groupby("locus")["measure"]
    table = loci[_LOCUS_COLUMNS].assign(
        q_value=q_values(loci["p_value"].to_numpy(), n_tests),
        n_snps=members["snp"].nunique(),
        n_measures=measures.size(),
        measures=measures.agg(",".join),
        **loci[_GENE_COLUMNS],
    )
    placed = hits[hits["position"] > 0].groupby("locus")["position"]
    table.insert(1, "start", placed.min().reindex(table.index, fill_value=0))
    table.insert(2, "end", members["position"].max())
    return table.reset_index()


def _ld_scores(cohort: Cohort, snps: Ints) -> Floats:
    """These SNPs less ancestry, among enough subjects to judge their LD."""
    some = slice(None, None, -(-cohort.genotypes.shape[0] // _SUBJECTS_FOR_LD))
    genotypes = cohort.genotypes.select(subjects=some)
    basis = orthonormal_basis(cohort.ancestry.to_numpy()[some]).astype(np.float32)
    scores = np.empty((len(basis), snps.size), np.float32, order="F")
    for span in spans(snps.size, 1024):
        block = standardise(genotypes.read(snps[span]))
        scores[:, span] = block - basis @ (basis.T @ block)
    return scores
