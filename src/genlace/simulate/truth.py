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
    "networks": "connections between networks",
}


def score(fit: Any, truth: Simulation | pd.DataFrame) -> pd.DataFrame:
    """Count how much of the truth an analysis found, and how much else.

    A SNP-brain edge is true if any SNP of its locus was planted on its measure. A feature is found
    if it has a weight in any component, and a connection if distance CCA finds it in all subjects.

    Parameters
    ----------
    fit
        A fitted `LatentGraph` or `DistanceCCA`, what `connectivity` returned, or a `Result`.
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
    tables = [truth] if isinstance(truth, pd.DataFrame) else [truth.truth, *truth.extras.values()]
    column, by, count = _SCORERS.get(findings.kind, ("", "", _count_links))
    if (table := next((table for table in tables if column in table), None)) is None:
        raise InputError(
            f"A {findings.kind} result cannot be scored against this truth. A graph needs source, "
            "target and kind, dcca needs side and feature, and connectivity needs network_a and "
            "network_b."
        )
    if findings.kind == "connectivity":
        table = table.assign(kind="networks")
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


def _count_connections(findings: Findings, _: str, truth: pd.DataFrame) -> list[int]:
    rows = findings.tables["connectivity"].query("method == 'distance' and group == 'all'")
    planted, found = (
        set(map(frozenset, zip(table["network_a"], table["network_b"], strict=True)))
        for table in (truth, rows[rows["q_value"] <= findings.headline["fdr"]])
    )
    return [len(planted), len(planted & found), len(found), len(found - planted)]


# For each kind of result: a column that marks its truth, the column to score by, and the counter.
_SCORERS = {
    "graph": ("source", "kind", _count_links),
    "dcca": ("feature", "side", _count_features),
    "connectivity": ("network_a", "kind", _count_connections),
}
