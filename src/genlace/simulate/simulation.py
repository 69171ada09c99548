"""A simulated cohort and the truth behind it."""

from dataclasses import dataclass, field

import pandas as pd

from genlace.data import Genotypes


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """Inputs for an analysis, and what it should find in them."""

    genotypes: Genotypes | pd.DataFrame
    """Subjects x SNPs. A table may also hold ordinal levels or continuous features."""
    brain: pd.DataFrame | None
    """Subjects x measures. None in an all-ordinal design."""
    covariates: pd.DataFrame | None
    truth: pd.DataFrame
    """``source, target, kind, effect`` for a graph; ``side, feature`` for a CCA design."""
    genes: pd.DataFrame | None = None
    """Invented genes: ``gene, chromosome, start, end, strand``, 1-based and inclusive."""
    gene_sets: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Invented pathways, by name."""
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables to write, by file stem, each with a default index."""

    def __repr__(self) -> str:
        subjects, features = self.genotypes.shape
        measures = 0 if self.brain is None else self.brain.shape[1]
        return (
            f"<Simulation: {subjects:,} subjects, {features:,} genetic features, "
            f"{measures:,} brain measures, {len(self.truth):,} rows of truth>"
        )
