"""Polygenic scores and network averages: few, strong variables for a small cohort."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genlace.data import Genotypes, GenotypeSource
from genlace.errors import InputError
from genlace.numerics.regression import standardise
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import map_blocks, spans
from genlace.prepare.alleles import match_variants
from genlace.prepare.arguments import source_of

_CLUMP_BASES = 250_000


def is_score(genotypes: Genotypes) -> Mask:
    """Which columns `add_scores` added."""
    marks = genotypes.variants.get("score")
    return np.zeros(genotypes.shape[1], bool) if marks is None else marks.eq(True).to_numpy()


def polygenic_score(genotypes: Genotypes, weights: pd.DataFrame) -> pd.Series:
    """Sum each subject's effect alleles, weighted, over every SNP of the genotype file.

    Parameters
    ----------
    genotypes
        From `read_genotypes`.
    weights
        From `read_weights`. SNPs are matched by ID, or else by position, and alleles are aligned.

    Returns
    -------
    pandas.Series
        By subject. A missing call counts as the SNP's mean. ``attrs["notes"]`` says how many SNPs
        were used, and why others were not.
    """
    genome, source = genotypes.with_all_snps(), source_of(weights, "weights")
    found = match_variants(weights, genome.variants)
    found.loc[found["alleles"] == "unknown", "reason"] = "the genotypes do not name its alleles"
    repeated = (found["reason"] == "") & found["place"].duplicated()
    found.loc[repeated, "reason"] = "it repeats an earlier row"
    if weights.attrs.get("clump"):
        usable = found[found["reason"] == ""]
        weaker = _beside_earlier(genome.variants.iloc[usable["place"]])
        found.loc[usable.index[weaker], "reason"] = "a stronger SNP lies within 250 kb"
    reasons = Counter(found["reason"])
    used = found.assign(weight=weights["weight"].to_numpy())[found["reason"] == ""]
    lost = "; ".join(f"{count:,}: {why}" for why, count in reasons.items() if why)
    if used.empty:
        raise InputError(
            f"{source}: none of its SNPs can be used with {genotypes.name} ({lost}). The two must "
            "share SNP IDs, or positions on one genome build, and both must name alleles."
        )
    used = used.sort_values("place")
    places, signs, values = (used[name].to_numpy() for name in ("place", "sign", "weight"))

    def partial_sum(span: slice) -> Floats:
        calls = genome.read(places[span]).astype(float)
        missing = np.isnan(calls)
        means = np.nansum(calls, axis=0) / np.maximum(len(calls) - missing.sum(axis=0), 1)
        np.copyto(calls, means, where=missing)
        return calls @ (signs[span] * values[span]) + values[span] @ (1 - signs[span])

    blocks = spans(places.size, max(16, 2**21 // genome.shape[0]))
    score = pd.Series(sum(map_blocks(partial_sum, blocks, label="Scoring")), genome.subjects)
    note = f"{source}: the score uses {len(used):,} of its {len(weights):,} SNPs"
    note += f" (left out, {lost})." if lost else "."
    score.attrs["notes"] = (*weights.attrs.get("notes", ()), note)
    return score


def _beside_earlier(variants: pd.DataFrame) -> Mask:
    """The SNPs near one that is listed before them and kept.

    A catalogue lists a locus once for each study's lead SNP, each with the locus's whole effect.
    """
    chromosomes, positions = (
        pd.factorize(variants["chromosome"])[0],
        variants["position"].to_numpy(),
    )
    beside = np.zeros(len(variants), bool)
    for snp in np.flatnonzero(positions > 0):
        if not beside[snp]:
            near = np.abs(positions[snp + 1 :] - positions[snp]) <= _CLUMP_BASES
            beside[snp + 1 :] |= near & (chromosomes[snp + 1 :] == chromosomes[snp])
    return beside


@dataclass(frozen=True, eq=False)
class _WithScores:
    snps: GenotypeSource
    count: int
    scores: Floats

    def read(self, rows: Ints, columns: Ints) -> Floats:
        added = columns >= self.count
        if not added.any():
            return self.snps.read(rows, columns)
        block = np.empty((rows.size, columns.size), np.float32, order="F")
        block[:, added] = self.scores[np.ix_(rows, columns[added] - self.count)]
        if not added.all():
            block[:, ~added] = self.snps.read(rows, columns[~added])
        return block


def add_scores(genotypes: Genotypes, weights: Mapping[str, pd.DataFrame]) -> Genotypes:
    """Add a standardised polygenic score for each table of weights, as a column of that name.

    Parameters
    ----------
    genotypes
        From `read_genotypes`. Scores use the whole file, whichever SNPs are selected.
    weights
        Tables from `read_weights`, by the name that each score is to have.
    """
    variants, notes = genotypes.file_variants, list(genotypes.notes)
    values = np.full((len(genotypes.file_subjects), len(weights)), np.nan)
    for column, (name, table) in enumerate(weights.items()):
        if variants["id"].eq(name).any():
            raise InputError(f"{name!r} names both a score and a SNP. Rename the score's file.")
        score = polygenic_score(genotypes, table)
        values[genotypes.rows, column] = standardise(score.to_numpy()[:, None])[:, 0]
        notes += score.attrs["notes"]
        notes.append(
            f"The score {name} is standardised from mean {score.mean():.6g} and standard "
            f"deviation {score.std(ddof=0):.6g}."
        )
    added = pd.DataFrame({"id": list(weights)}).assign(
        chromosome="", position=0, counted_allele="", other_allele="", continuous=True, score=True
    )
    marks = {mark: variants.get(mark, False) for mark in ("continuous", "score")}
    return replace(
        genotypes,
        source=_WithScores(genotypes.source, len(variants), values),
        file_variants=pd.concat([variants.assign(**marks), added], ignore_index=True),
        columns=np.r_[genotypes.columns, len(variants) + np.arange(len(added))],
        notes=tuple(notes),
    )


def average_networks(brain: pd.DataFrame, networks: pd.Series) -> pd.DataFrame:
    """Average the standardised measures of each network.

    Parameters
    ----------
    brain
        Subjects x measures.
    networks
        Each measure's network, by the measure's name. Measures without one are left out.

    Returns
    -------
    pandas.DataFrame
        Subjects x networks. A subject who lacks over half of a network's measures has NaN.
    """
    names = networks.reindex(brain.columns).replace("", np.nan).dropna()
    if names.empty:
        raise InputError(
            f"{source_of(brain, 'brain')}: no measure has a network to be averaged in. "
            "Name the networks with --atlas or --labels."
        )
    averages = {}
    for network, members in names.groupby(names):
        values = brain[members.index].apply(pd.to_numeric, errors="coerce")
        scaled = (values - values.mean()) / values.std()
        enough = scaled.count(axis=1) >= scaled.notna().any().sum() / 2
        averages[str(network)] = scaled.mean(axis=1).where(enough)
    table = pd.DataFrame(averages)
    note = f"{names.size:,} measures were standardised and averaged into {len(averages)} networks"
    note += (
        f"; {left:,} have none and are left out." if (left := brain.shape[1] - names.size) else "."
    )
    table.attrs = {**brain.attrs, "notes": (*brain.attrs.get("notes", ()), note)}
    return table
