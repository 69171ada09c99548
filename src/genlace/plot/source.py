"""What a figure is drawn from: a result, a function's findings or a fitted estimator."""

from typing import Any

import pandas as pd

from genlace.data import Findings
from genlace.errors import InputError
from genlace.interpret.biology import add_biology
from genlace.interpret.features import describe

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
    if "enrichment" not in findings.tables:
        findings = add_biology(findings)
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


def snp_label(snp: str, genes: str) -> str:
    """A SNP's name, with the first gene that it lies in."""
    return f"{snp} ({genes.partition(',')[0]})" if genes else snp


def snp_labels(findings: Findings, snps: pd.Index) -> list[str]:
    genes = describe(findings, snps, "snp", ["genes"])["genes"]
    return list(map(snp_label, snps, genes, strict=True))


def snp_brain_edges(findings: Findings) -> pd.DataFrame:
    """A graph's SNP-brain edges, with ``node``: one lead SNP to stand for each locus."""
    edges = findings.tables["edges"].query("kind == 'snp-brain'")
    of_hubs = findings.tables["hubs"].query("kind == 'snp'").set_index("node")["lead_snp"]
    leads = {**edges.groupby("locus")["source"].first(), **of_hubs}
    return edges.assign(node=edges["locus"].map(leads).astype("str"))
