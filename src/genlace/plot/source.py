"""What a figure is drawn from: a result, a function's findings or a fitted estimator."""

from dataclasses import replace
from typing import Any

import pandas as pd

from genlace.data import Findings
from genlace.errors import InputError
from genlace.interpret.biology import INTERPRETED, add_biology
from genlace.interpret.features import describe, with_regions

type Source = Any


def findings_of(source: Source, *kinds: str, table: str | None = None) -> Findings:
    """The findings of ``source``, if it is of one of ``kinds`` and has this table."""
    findings = source if isinstance(source, Findings) else getattr(source, "findings_", None)
    if findings is None:
        raise InputError(
            f"Cannot draw this {type(source).__name__}. Give a result, as from load_result, or "
            "an estimator after fit."
        )
    if findings.kind not in kinds:
        raise InputError(f"This figure shows a {' or '.join(kinds)} result, not a {findings.kind}.")
    if findings.kind in INTERPRETED and "region" not in findings.tables["features"]:
        findings = _annotated(findings)
    if table and table not in findings.tables:
        raise InputError(f"This figure needs the table {table!r}, which this result does not have.")
    return findings


def rows_with(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows that have these values. It is an error if there are none."""
    for column, value in wanted.items():
        if not (chosen := table[column] == value).any():
            choices = ", ".join(map(str, table[column].unique()[:12]))
            raise InputError(f"This result has no {column} {value!r}. Choose from {choices}.")
        table = table[chosen]
    return table


def snp_labels(findings: Findings, snps: pd.Series | pd.Index) -> list[str]:
    """Each SNP's name, with the first gene that it lies in."""
    genes = describe(findings, snps, "snp", ["genes"])["genes"].str.split(",").str[0]
    return [f"{snp} ({gene})" if gene else snp for snp, gene in zip(snps, genes, strict=True)]


def snp_brain_edges(findings: Findings) -> pd.DataFrame:
    """A graph's SNP-brain edges, with ``node``: one name for all of a locus's lead SNPs.

    That is the hub's name if the locus is one, and else the lead of its first edge.
    """
    edges = findings.tables["edges"].query("kind == 'snp-brain'")
    if findings.headline["hub_rule"] == "paper":
        return edges.assign(node=edges["source"])
    snps = pd.concat([findings.tables["hubs"].query("kind == 'snp'")["node"], edges["source"]])
    loci = describe(findings, snps, "snp", ["locus"])["locus"].to_numpy()
    names = snps.groupby(loci, dropna=False).transform("first")
    return edges.assign(node=names.to_numpy()[len(snps) - len(edges) :])


def _annotated(findings: Findings) -> Findings:
    """A fit made in Python knows the regions that genlace knows by name."""
    features = with_regions(findings.tables["features"])
    findings = replace(findings, tables={**findings.tables, "features": features})
    return add_biology(findings, None, paper=findings.headline.get("preset") == "paper")
