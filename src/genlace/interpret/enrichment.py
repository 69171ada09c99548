"""Which gene sets and networks a result's genes and regions fall in more often than by chance."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from genlace.data import Findings
from genlace.errors import InputError
from genlace.interpret.features import analysed
from genlace.interpret.nulls import Chance, hypergeometric_null, locus_null
from genlace.interpret.queries import Query, gene_queries, region_queries
from genlace.numerics.fdr import q_values

COLUMNS = {
    **dict.fromkeys(["query", "set"], "str"),
    **dict.fromkeys(["overlap", "size"], "int64"),
    **dict.fromkeys(["p_value", "q_value"], "float64"),
    **dict.fromkeys(["members", "query_kind", "set_kind"], "str"),
    **dict.fromkeys(["query_size", "background", "signals"], "int64"),
    "expected": "float64",
    **dict.fromkeys(["source", "url"], "str"),
}


def enrich_networks(findings: Findings, *, paper: bool = False) -> pd.DataFrame:
    """Test the regions of each hub SNP or component against the networks of those analysed."""
    regions = analysed(findings, "measure").drop_duplicates("region")
    labelled = regions[regions["network"] != ""]
    sets = pd.DataFrame({"set": labelled["network"], "member": labelled["region"]})
    sets = sets.assign(source="atlas", url="")
    queries = region_queries(findings)
    return _test(queries, sets, pd.Index(regions["region"]), "network", _plain, jointly=not paper)


def enrich_gene_sets(
    findings: Findings, sets: pd.DataFrame, *, paper: bool = False
) -> pd.DataFrame:
    """Test a result's genes. ``sets`` has a row of ``set, member, source, url`` for each gene."""
    queries, genes = gene_queries(findings), findings.tables["genes"]
    return enrich_queries(queries, genes, sets, plain=paper, jointly=not paper)


def enrich_queries(
    queries: Sequence[Query], genes: pd.DataFrame, sets: pd.DataFrame, *, plain: bool, jointly: bool
) -> pd.DataFrame:
    """Test lists of the analysed ``genes``, with one false discovery rate or one for each list."""
    background = pd.Index(genes["gene"])

    def by_locus(membership: csr_array, picked: pd.Series) -> Chance:
        return locus_null(membership, genes, picked)

    null, sets = _plain if plain else by_locus, match_gene_sets(sets, background)
    return _test(queries, sets, background, "gene set", null, jointly=jointly)


def enrich_list(
    genes: Sequence[str], sets: pd.DataFrame, background: Sequence[str]
) -> pd.DataFrame:
    """The hypergeometric test of a bare list, of which no lengths or loci are known."""
    known = pd.Index(background, dtype="str").unique()
    if outside := sorted(set(genes) - set(known)):
        raise InputError(
            f"{len(outside)} of the genes ({', '.join(outside[:3])}) are not in the background "
            f"({', '.join(known[:3])}). Give every gene that could have been in the list."
        )
    query = Query("list", "list", pd.Series(0, index=list(genes)))
    return _test([query], match_gene_sets(sets, known), known, "gene set", _plain, jointly=True)


def match_gene_sets(sets: pd.DataFrame, genes: pd.Index) -> pd.DataFrame:
    """The rows of ``sets`` that name one of ``genes``, in any case, spelled as it is."""
    spelling = dict(zip(genes.str.upper(), genes, strict=True))
    members = sets["member"].where(
        sets["member"].isin(genes), sets["member"].str.upper().map(spelling)
    )
    for source, found in members.groupby(sets["source"]):
        if found.isna().all():
            theirs = sets["member"].loc[found.index].drop_duplicates()
            raise InputError(
                f"{source}: none of its genes ({', '.join(theirs[:3])}) is among the "
                f"{len(genes):,} genes at hand ({', '.join(genes[:3])}). Use gene sets and "
                "gene coordinates of one species, with one kind of name."
            )
    return sets.assign(member=members).dropna(subset="member")


def _plain(membership: csr_array, picked: pd.Series) -> Chance:
    return hypergeometric_null(membership, np.unique(picked.index))


def _test(
    queries: Sequence[Query],
    sets: pd.DataFrame,
    background: pd.Index,
    set_kind: str,
    null: Callable[[csr_array, pd.Series], Chance],
    *,
    jointly: bool,
) -> pd.DataFrame:
    """A row for each set that a query meets. The sets that it misses count as tests too."""
    sets = sets.drop_duplicates(["source", "set", "member"])
    columns = sets.groupby(["source", "set"], sort=False).ngroup().to_numpy()
    about = sets.drop_duplicates(["source", "set"]).drop(columns="member").reset_index(drop=True)
    cells = np.ones(len(sets), dtype=int), (background.get_indexer(sets["member"]), columns)
    membership = csr_array(cells, shape=(len(background), len(about)))
    about = about.assign(size=membership.sum(axis=0), background=len(background), set_kind=set_kind)

    tables = [pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)]
    for query in queries:
        picked = query.members.set_axis(background.get_indexer(query.members.index))
        if (picked := picked[picked.index >= 0]).empty or about.empty:
            continue
        chance, rows = null(membership, picked), np.unique(picked.index)
        met, names = membership[rows].T.tocsr(), background[rows].to_numpy()
        table = about.assign(
            query=query.name,
            query_kind=query.kind,
            query_size=rows.size,
            overlap=met.sum(axis=1),
            signals=chance.count,
            expected=chance.expected,
            p_value=chance.p_value,
            q_value=q_values(chance.p_value),
        ).query("overlap > 0")
        members = (names[met.indices[met.indptr[k] : met.indptr[k + 1]]] for k in table.index)
        tables.append(table.assign(members=[",".join(sorted(own)) for own in members]))
    found = pd.concat([table[list(COLUMNS)].astype(COLUMNS) for table in tables], ignore_index=True)
    if jointly:
        found["q_value"] = q_values(found["p_value"].to_numpy(), (len(tables) - 1) * len(about))
    return found.sort_values(["q_value", "p_value", "query", "set"], ignore_index=True)
