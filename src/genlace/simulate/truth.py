"""Score what an analysis found against what was planted."""

from typing import Any

import pandas as pd

from genlace.data import Findings
from genlace.errors import InputError
from genlace.simulate.simulation import Simulation

_NOUNS = {
    "snp-brain": "SNP-brain links",
    "brain-brain": "brain-brain links",
    "snp-snp": "SNP-SNP links",
    "genetic": "genetic features",
    "brain": "brain features",
}


def score(fit: Any, truth: Simulation | pd.DataFrame) -> pd.DataFrame:
    """Count how much of the truth a graph or a distance CCA found, and how much else.

    A SNP-brain edge is true if any SNP of its locus was planted on its measure. A feature is found
    if it has a weight in any component.

    Parameters
    ----------
    fit
        A fitted `LatentGraph` or `DistanceCCA`, or a `Result` of either.
    truth
        A simulation, or its table of truth.

    Returns
    -------
    DataFrame
        One row for each kind of link, or side, that has anything planted: ``planted``,
        ``recovered`` of those, ``reported``, ``false`` of those, ``power``,
        ``false_discovery_proportion`` and ``f1``.
    """
    findings: Findings = getattr(fit, "findings_", fit)
    by = "kind" if findings.kind == "graph" else "side"
    tables = [truth] if isinstance(truth, pd.DataFrame) else [truth.truth, *truth.extras.values()]
    table = next((table for table in tables if by in table), None)
    if findings.kind not in ("graph", "dcca") or table is None:
        raise InputError(
            f"A {findings.kind} result cannot be scored against this truth. A graph needs source, "
            "target and kind, and a dcca result needs side and feature."
        )
    count = _count_links if findings.kind == "graph" else _count_features
    rows = {name: count(findings, name, planted) for name, planted in table.groupby(by, sort=False)}
    counts = pd.DataFrame.from_dict(
        rows, orient="index", columns=["planted", "recovered", "reported", "false"]
    ).rename_axis(by)
    power = counts["recovered"] / counts["planted"]
    false = counts["false"] / counts["reported"].clip(lower=1)
    f1 = (2 * power * (1 - false) / (power + 1 - false)).fillna(0)
    return counts.assign(power=power, false_discovery_proportion=false, f1=f1)


def describe_score(counts: pd.DataFrame) -> str:
    """What `score` counted, as a sentence for each row."""
    return " ".join(
        f"Found {row.recovered:,} of {row.planted:,} planted {_NOUNS[row.Index]}, "
        f"and {row.false:,} that {'was' if row.false == 1 else 'were'} not planted."
        for row in counts.itertuples()
    )


def _count_links(findings: Findings, kind: str, truth: pd.DataFrame) -> list[int]:
    planted = set(map(frozenset, zip(truth["source"], truth["target"], strict=True)))
    edges = findings.tables["edges"].query("kind == @kind")
    others = edges["locus_snps"].fillna("") if kind == "snp-brain" else edges["source"]
    matches = [
        planted & {frozenset((snp, target)) for snp in [source, *locus.split(",")]}
        for source, target, locus in zip(edges["source"], edges["target"], others, strict=True)
    ]
    return [len(planted), len(set().union(*matches)), len(edges), matches.count(set())]


def _count_features(findings: Findings, side: str, truth: pd.DataFrame) -> list[int]:
    weights = findings.tables["weights"]
    chosen = set(weights["feature"][(weights["side"] == side) & (weights["weight"] != 0)])
    planted = set(truth["feature"])
    return [len(planted), len(planted & chosen), len(chosen), len(chosen - planted)]
