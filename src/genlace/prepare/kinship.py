"""Find relatives from their genotypes, once ancestry is taken out."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from genlace.data import Genotypes, Relatives
from genlace.numerics.regression import orthonormal_basis
from genlace.numerics.tails import robust_spread
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans
from genlace.prepare.loci import mapped_chromosomes
from genlace.prepare.strong_pairs import pairs_above

MOST_FOR_DENSE_KINSHIP = 10_000
_ALWAYS_DENSE = 2_000
_MANY = 0.05  # A share of the subjects.
_FEWEST_CHROMOSOMES = 5
_LEAST_RELATIONSHIP = 0.1  # First cousins share 0.125.
_FIRST_DEGREE = 0.45
_TWINS = 0.9
_LARGEST_CLUSTER_SHARE = 0.1


def find_relatives(
    scores: Floats, ancestry: Floats, markers: Genotypes, households: Ints | None
) -> tuple[Relatives | None, str]:
    """Decide how the subjects depend on each other, and say why.

    ``scores`` are LD-pruned SNPs, and are overwritten. ``markers`` are all the common ones.
    """
    subjects = len(scores)
    if households is not None and households.max() + 1 == subjects:
        households = None
    close = _credible_pairs(scores, ancestry, markers)
    if close is None or close.nnz == 0:
        note = "Kinship shows no close relatives."
        if close is None:
            note = "The genotype file holds too little of the genome to show relatives."
        if households is not None:
            return Relatives(None, None, households, households), note
        advice = " If there are any, name their families with --family."
        return None, note + advice * (close is None)

    related = int((np.diff(close.indptr) > 0).sum())
    dense = subjects <= _ALWAYS_DENSE or (
        subjects <= MOST_FOR_DENSE_KINSHIP and related > _MANY * subjects
    )
    twins = int((close.data > _TWINS).sum()) // 2
    note = f"Kinship shows that {related:,} of {subjects:,} subjects have a close relative"
    note += f", with {twins} genetically identical pairs, who stay." if twins else "."
    relatives = Relatives(
        markers=markers if dense else None,
        close=(close + eye_array(subjects)).tocsr(),
        households=households,
        clusters=_clusters(close, households),
    )
    return relatives, note


def mixed_model_notes(relatives: Relatives | None) -> list[str]:
    """How a test of single SNPs allows for these relatives, for the report."""
    if relatives is None:
        return []
    notes = []
    if relatives.close is not None:
        apart = relatives.markers is not None and _chromosomes(relatives.markers) > 1
        own = ", leaving out each SNP's own chromosome" * apart
        notes.append(f"A mixed model allows for kinship{own}.")
    if relatives.households is not None:
        notes.append("Members of a named family share a random effect.")
    return notes


def _chromosomes(markers: Genotypes) -> int:
    return len(set(mapped_chromosomes(markers.variants)) - {""})


def _credible_pairs(scores: Floats, ancestry: Floats, markers: Genotypes) -> csr_array | None:
    """The close pairs, or None if the file holds too little of the genome to tell."""
    count = _chromosomes(markers)
    if scores.shape[1] < 2_000 and (markers.shape[1] < 1_000 or count < _FEWEST_CHROMOSOMES):
        return None
    close = _close_pairs(scores, ancestry)
    if not 0 < count < _FEWEST_CHROMOSOMES:
        return close
    # Strangers can share much of one chromosome, but only in families do many share half.
    return close if (close.max(axis=1).toarray() > _FIRST_DEGREE).mean() > _MANY else None


def _close_pairs(scores: Floats, ancestry: Floats) -> csr_array:
    """The relationships that stand out from the noise of this many SNPs, without the diagonal."""
    subjects = len(scores)
    basis = orthonormal_basis(ancestry).astype(np.float32)

    def remove_ancestry(snps: slice) -> Floats:
        block = scores[:, snps].T
        block -= (block @ basis) @ basis.T
        return np.einsum("ij,ij->j", block, block)

    squares = np.sum(list(map_blocks(remove_ancestry, spans(scores.shape[1], 128))), axis=0)
    scores /= np.maximum(np.sqrt(squares), 1e-12)[:, None]
    some = np.ascontiguousarray(scores[:: max(1, subjects // 400)])
    noise = robust_spread((some @ some.T)[np.triu_indices(len(some), 1)])
    limit = max(_LEAST_RELATIONSHIP, -ndtri(0.002 / subjects**2) * noise)

    def shared(rows: slice, columns: slice) -> Floats:
        return scores[rows] @ scores[columns].T

    return pairs_above(limit, shared, subjects, label="Looking for relatives")


def _clusters(close: csr_array, households: Ints | None) -> Ints:
    """Connected families. Where distant ties join much of the cohort, only closer ones count."""
    subjects = close.shape[0]
    housed = csr_array((subjects, subjects), dtype=bool)
    if households is not None:
        heads = np.unique(households, return_index=True)[1][households]
        housed = coo_array((np.ones(subjects, bool), (np.arange(subjects), heads)), close.shape)
    for least in np.arange(0, _TWINS, 0.05):
        clusters = connected_components((close > least) + housed, directed=False)[1]
        if np.bincount(clusters).max() <= max(_LARGEST_CLUSTER_SHARE * subjects, 6):
            break
    return pd.factorize(clusters)[0]
