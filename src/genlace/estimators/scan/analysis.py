"""Every SNP against every measure."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from genlace.data import Findings
from genlace.estimators.scan.findings import gather
from genlace.estimators.scan.plan import ScanPlan
from genlace.estimators.scan.statistics import StatisticName
from genlace.estimators.scan.tables import all_pairs
from genlace.parallel import serial_blas
from genlace.prepare.cohort import prepare_cohort


@serial_blas()
def scan(
    genotypes: Any,
    brain: Any,
    covariates: Any = None,
    *,
    statistic: StatisticName = "latent",
    fdr: float = 0.05,
    adjust: str | Sequence[str] | None = None,
    site: Any = None,
    family: Any = None,
    pcs: int | None = None,
    genes: pd.DataFrame | None = None,
    summary_statistics: bool = False,
) -> Findings:
    """Test every SNP against every brain measure, reading the genotypes a block at a time.

    Covariates, ancestry, sites and relatives are handled as in `LatentGraph`. Use `compute_on` for
    threads or a cluster, and ``genlace.run("scan", ...)`` for a run that can restart.

    Parameters
    ----------
    genotypes
        From `read_genotypes`, or a subjects x SNPs table or array of allele counts.
    brain
        Subjects x measures, with NaN for missing.
    covariates
        Subjects x covariates. Text columns are categories.
    statistic
        "latent" for the latent correlation, "distance" for distance correlation, which also finds
        non-additive effects, or "linear" for regression on the measures as they are.
    fdr
        False discovery rate of the hits, over all pairs.
    adjust
        The covariates to adjust for. The default is all.
    site, family
        The name of a covariate, or a value for each subject.
    pcs
        Ancestry components to adjust for. The default chooses from the data.
    genes
        Gene coordinates, to name the gene nearest to each hit.
    summary_statistics
        Also return every pair, as the table ``tests``. It is held in memory.

    Returns
    -------
    Findings
        Its ``tables`` include ``hits``, ``loci``, ``best`` and ``measures``.
    """
    roles = {"adjust": adjust, "site": site, "family": family}
    cohort = prepare_cohort(genotypes, brain, covariates, **roles, pcs=pcs, screen_snps=False)
    plan = ScanPlan.of(cohort, statistic, fdr, keep_all=summary_statistics)
    if not summary_statistics:
        return gather(plan, plan.run(), genes)
    blocks = list(plan.run())
    findings = gather(plan, blocks, genes)
    parts = (
        all_pairs(found, block.snps, cohort)
        for found, block in zip(blocks, plan.blocks, strict=False)
    )
    findings.tables["tests"] = pd.concat(parts).sort_index(kind="stable", ignore_index=True)
    return findings
