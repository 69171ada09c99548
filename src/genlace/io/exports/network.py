"""A result's links as a network: tables of nodes and edges, or a networkx graph."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from genlace.data import Findings
from genlace.data.findings import scan_links
from genlace.errors import InputError
from genlace.interpret.features import describe
from genlace.io.tsv import tidy

if TYPE_CHECKING:
    import networkx as nx

EXPORTED = ("graph", "scan", "dcca")

_ABOUT_NODES = ["chromosome", "position", "locus", "genes", "x", "y", "z", "network", "anatomy"]
_MOST_SCAN_EDGES = 100_000


def build_graph(findings: Findings) -> nx.Graph:
    """An undirected graph whose nodes and edges carry their tables' columns, less the missing."""
    import networkx as nx

    nodes, edges = network_tables(findings)
    graph = nx.Graph(analysis=findings.kind)
    graph.add_nodes_from(zip(nodes.pop("id"), _records(nodes), strict=True))
    graph.add_edges_from(
        zip(edges.pop("source"), edges.pop("target"), _records(edges), strict=True)
    )
    return graph


def network_tables(findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Nodes with an ``id``, and edges whose ``source`` and ``target`` are such IDs.

    ``weight`` is the absolute strength, ``sign`` its sign and ``interaction`` the kind of edge.
    """
    links = _links(findings)
    ends = [
        links[[end, f"{end}_kind"]].set_axis(["name", "kind"], axis=1)
        for end in ("source", "target")
    ]
    nodes = pd.concat(ends).drop_duplicates(ignore_index=True)
    nodes = nodes.join(describe(findings, nodes["name"], nodes["kind"], _ABOUT_NODES))
    nodes["position"] = nodes["position"].astype("Int64").replace(0, None)
    keys = list(zip(nodes["name"], nodes["kind"], strict=True))
    if "hubs" in findings.tables:
        hubs = set(findings.tables["hubs"][["node", "kind"]].itertuples(index=False, name=None))
        loci = nodes["locus"].where(nodes["kind"] == "snp", nodes["name"])
        nodes["hub"] = [key in hubs for key in zip(loci, nodes["kind"], strict=True)]
    # A gene may name both a genetic feature and a measure of its expression.
    clash = nodes["name"].duplicated(keep=False) & (nodes["kind"] != "measure")
    ids = nodes["name"].mask(clash, nodes["name"] + " (" + nodes["kind"] + ")")
    id_of = dict(zip(keys, ids, strict=True))

    sources, targets = ([id_of[name, kind] for name, kind in end.to_numpy()] for end in ends)
    edges = links.drop(columns=["source_kind", "target_kind"]).assign(
        source=sources, target=targets
    )
    return tidy(nodes.assign(id=ids)), tidy(edges)


def _links(findings: Findings) -> pd.DataFrame:
    """Every kind of result as rows of ``source, source_kind, target, target_kind, ...``."""
    match findings.kind:
        case "graph":
            links = findings.tables["edges"].rename(columns={"kind": "interaction"})
            kinds = links["interaction"].astype("str").str.replace("brain", "measure")
            links["source_kind"] = kinds.str.replace(r"-.*", "", regex=True)
            links["target_kind"] = kinds.str.replace(r".*-", "", regex=True)
            strength = links["partial_correlation"]
        case "scan":
            links = scan_links(findings).nlargest(_MOST_SCAN_EDGES, "neg_log10_p")
            links = links.rename(columns={"snp": "source", "measure": "target"})
            links = links.assign(source_kind="snp", target_kind="measure", interaction="snp-brain")
            strength = links["correlation"]
        case "dcca":
            links = (
                findings.tables["weights"]
                .query("weight != 0")
                .rename(columns={"feature": "target"})
            )
            features = findings.tables["features"]
            snp = links["target"].isin(features["feature"][features["kind"] == "snp"])
            genetic = snp.map({True: "snp", False: "gene"})
            links = links.assign(
                source="component " + links["component"].astype("str"),
                source_kind="component",
                target_kind=genetic.where(links["side"] == "genetic", "measure"),
                interaction="weight",
            )
            strength = links["weight"]
        case _:
            raise InputError(f"A {findings.kind} result holds no links. Use a graph, scan or dcca.")
    links = links.drop(columns=["chromosome", "position"], errors="ignore")
    links = links.astype(dict.fromkeys(["source", "source_kind", "target", "target_kind"], "str"))
    return links.assign(weight=strength.abs(), sign=1 - 2 * (strength < 0))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows in Python's own types."""
    rows = table.astype(object).where(table.notna(), "").to_dict("records")
    return [{name: value for name, value in row.items() if value != ""} for row in rows]
