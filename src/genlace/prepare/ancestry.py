"""Ancestry components, and the clusters within which subjects are exchangeable."""

import numpy as np
from scipy.cluster.vq import vq

from genlace.errors import InputError
from genlace.numerics.products import cross
from genlace.numerics.types import Floats, Ints
from genlace.wording import counted

FEWEST_MARKERS = 250
_MOST_COMPONENTS = 20
_SUBJECTS_PER_COMPONENT = 25
_SUBJECTS_PER_CLUSTER = 40
_POWER_STEPS = 5
_REPLICATION_Z = 5.0
# Ancestry loads on SNPs everywhere. A component that rests on fewer than this share is a locus.
_LEAST_SPREAD = 0.1


def ancestry_components(scores: Floats, asked: int | None) -> tuple[Floats, str]:
    """Principal components of LD-pruned ``scores`` (subjects x SNPs, in genome order), and why.

    Unless a number is ``asked``, as many are kept as one half of the genome finds and the other
    half confirms. Each has the spread of its singular value.
    """
    subjects, markers = scores.shape
    if asked == 0:
        return np.empty((subjects, 0)), "No ancestry components were used, as asked."
    if asked is not None:
        if asked > min(subjects // 2, markers):
            raise InputError(
                f"--pcs is {asked}, too many for {subjects} subjects and {markers} independent "
                "common SNPs. Give fewer, or leave it out."
            )
        note = f"{_adjusted(asked, markers)}, as asked."
        if markers < FEWEST_MARKERS:
            note += " Components of so few SNPs can absorb real links, and link the SNPs falsely."
        return _leading(scores, asked)[0], note
    if markers < FEWEST_MARKERS:
        return np.empty((subjects, 0)), (
            f"Ancestry was not estimated: the file has {markers} independent common SNPs, and "
            f"that needs {FEWEST_MARKERS}. If ancestry is mixed and this is part of a larger file, "
            "give that with --snps, or put components among the covariates."
        )
    most = max(1, min(_MOST_COMPONENTS, subjects // _SUBJECTS_PER_COMPONENT))
    first, second = scores[:, : markers // 2], scores[:, markers // 2 :]
    count = max(_confirmed(first, second, most), _confirmed(second, first, most))
    components: Floats = np.empty((subjects, 0))
    if count:
        components, loadings = _leading(scores, most)
        spread = (loadings**2).sum(axis=0) ** 2 / (loadings**4).sum(axis=0) / markers
        components = components[:, spread >= _LEAST_SPREAD][:, :count]
    if not components.size:
        return components, (
            f"No ancestry components were needed: the two halves of {markers:,} LD-pruned SNPs "
            "share no structure."
        )
    return components, (
        f"{_adjusted(components.shape[1], markers)}: "
        "as many as one half of the genome finds and the other half confirms."
    )


def ancestry_clusters(components: Floats) -> Ints:
    """K-means on the components, with one cluster more than there are components."""
    clusters = np.zeros(len(components), dtype=np.intp)
    for new in range(1, min(components.shape[1] + 1, len(components) // _SUBJECTS_PER_CLUSTER)):
        # Halving the widest cluster along its own axis makes a start that needs no random draw.
        parts = [np.flatnonzero(clusters == code) for code in np.unique(clusters)]
        members = max(parts, key=lambda part: components[part].var(axis=0).sum() * part.size)
        centred = components[members] - components[members].mean(axis=0)
        clusters[members[centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0]] = new
        for _ in range(10):
            centres = [components[clusters == code].mean(axis=0) for code in np.unique(clusters)]
            clusters = vq(components, np.array(centres))[0]
    return clusters


def _adjusted(count: int, markers: int) -> str:
    return f"Adjusted for {counted(count, 'ancestry component')} of {markers:,} LD-pruned SNPs"


def _leading(scores: Floats, count: int) -> tuple[Floats, Floats]:
    """Leading components and their loadings, by subspace iteration."""
    width = min(count + 12, *scores.shape)
    # The start lives among the subjects, so flipping an allele changes nothing.
    basis = np.random.default_rng(0).standard_normal((len(scores), width), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(cross(scores.T, cross(scores, basis))).Q
    loadings, singular, rotation = np.linalg.svd(cross(scores, basis).astype(float), False)
    return (basis @ rotation.T * singular)[:, :count], loadings[:, :count]


def _confirmed(finder: Floats, judge: Floats, most: int) -> int:
    """How many leading components of ``finder`` explain more of ``judge`` than chance does."""
    components = _leading(finder, most)[0]
    directions = components / np.maximum(np.linalg.norm(components, axis=0), 1e-12)
    explained = (cross(judge, directions.astype(np.float32)) ** 2).mean(axis=0)
    # By chance, a direction takes an even share of the variance that earlier ones left.
    earlier = np.cumsum(explained) - explained
    chance = (len(judge) - earlier) / (len(judge) - 1 - np.arange(explained.size))
    real = explained > chance * (1 + _REPLICATION_Z * np.sqrt(2 / judge.shape[1]))
    return int(np.flatnonzero(real).max(initial=-1)) + 1
