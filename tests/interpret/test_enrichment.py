from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array

from genlace import InputError, enrich
from genlace.interpret.enrichment import enrich_queries
from genlace.interpret.nulls import locus_null
from genlace.interpret.queries import Query
from genlace.io.gene_sets import gene_set_table

GENES = [f"G{k}" for k in range(200)]
SETS = {
    "early": GENES[:8],
    "mixed": [*GENES[2:5], *GENES[15:18], "ELSEWHERE"],
    "late": GENES[10:14],
}


def genome(sizes, spacing=1_000_000):
    starts = (np.arange(len(sizes)) + 1) * spacing
    names = [f"G{k}" for k in range(len(sizes))]
    columns = {"chromosome": "1", "start": starts, "end": starts + 10, "n_snps": sizes}
    return pd.DataFrame({"gene": names, **columns})


@pytest.mark.parametrize("background", [20, 200])
def test_a_list_gets_the_hypergeometric_tail_of_its_background(background):
    """zqfang/GSEApy#121: a background was accepted and had no effect."""
    table = enrich(GENES[:5], SETS, GENES[:background]).set_index("set")
    tails = stats.hypergeom.sf([4, 2, -1], background, [8, 6, 4], 5)
    np.testing.assert_allclose(table.loc[["early", "mixed"], "p_value"], tails[:2], rtol=1e-12)
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(tails)[:2])
    assert set(table["background"]) == {background}
    assert table.loc["mixed", "members"] == "G2,G3,G4"


def test_files_and_python_objects_give_the_same_table(tmp_path):
    """zqfang/GSEApy#122: two routes gave different p-values for one list and library."""
    lines = ["\t".join([name, "R-HSA-1", *map(str.lower, genes)]) for name, genes in SETS.items()]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    (tmp_path / "background.txt").write_text("\n".join(GENES))
    read = enrich(GENES[:5], tmp_path / "sets.gmt", tmp_path / "background.txt")
    pd.testing.assert_frame_equal(read.iloc[:, :-2], enrich(GENES[:5], SETS, GENES).iloc[:, :-2])
    assert set(read["background"]) == {len(GENES)}
    assert set(read["url"]) == {"https://reactome.org/content/detail/R-HSA-1"}


def test_the_plain_test_matches_gseapy():
    gseapy = pytest.importorskip("gseapy")
    rng = np.random.default_rng(0)
    sets = {f"set {k}": rng.choice(GENES, 5 + k, replace=False).tolist() for k in range(30)}
    ours = enrich(GENES[:25], sets, GENES).set_index("set")["p_value"]
    theirs = gseapy.enrich(GENES[:25], sets, background=GENES, outdir=None).results
    assert set(theirs["Term"]) == set(ours.index)
    np.testing.assert_allclose(ours[theirs["Term"]], theirs["P-value"], rtol=1e-10)


def test_sets_that_match_no_gene_show_both_spellings():
    with pytest.raises(InputError, match=r"ENSG01.*G0, G1"):
        enrich(GENES[:5], {"by id": ["ENSG01"]}, GENES)
    with pytest.raises(InputError, match=r"\(G199\) are not in the background"):
        enrich(["G199"], SETS, GENES[:20])


def test_the_locus_null_is_the_share_of_all_placements():
    member = np.random.default_rng(0).random((12, 6)) < 0.3
    signals = [[0, 1], [4], [7, 9]]
    picked = pd.Series(list("aabcc"), index=[0, 1, 4, 7, 9])
    chance = locus_null(csr_array(member.astype(int)), genome(np.ones(12)), picked)

    def count(shifts):
        moved = ((np.add(rows, shift) % 12) for rows, shift in zip(signals, shifts, strict=True))
        return sum(member[rows].any(axis=0) for rows in moved)

    placements = np.array([count(shifts) for shifts in product(range(12), repeat=3)])
    np.testing.assert_array_equal(chance.count, count([0, 0, 0]))
    np.testing.assert_allclose(chance.p_value, (placements >= chance.count).mean(axis=0))
    np.testing.assert_allclose(chance.expected, placements.mean(axis=0))


@pytest.mark.parametrize("bias", ["length", "clusters"])
def test_only_the_default_null_withstands_long_and_clustered_genes(bias):
    rng, runs = np.random.default_rng(0), 60
    sizes = rng.lognormal(2, 1.2, 1000).astype(int) + 1
    genes = genome(sizes, spacing=1_000_000 if bias == "length" else 50_000)
    order = np.argsort(sizes) if bias == "length" else np.arange(1000)
    sets = {str(k): genes["gene"].iloc[rows] for k, rows in enumerate(np.split(order, 25))}

    def draw(name):
        leads = rng.choice(995, 30 if bias == "length" else 6, p=sizes[:995] / sizes[:995].sum())
        rows = leads[:, None] + np.arange(1 if bias == "length" else 5)
        loci = pd.Series(leads.repeat(rows.shape[1]), genes["gene"].array[rows.ravel()])
        return Query(name, "list", loci)

    queries, alarms = [draw(str(run)) for run in range(runs)], {}
    for plain in (True, False):
        table = enrich_queries(queries, genes, gene_set_table(sets), plain=plain, jointly=False)
        alarms[plain] = table["query"][table["q_value"] < 0.05].nunique()
    assert alarms[False] <= stats.binom.ppf(0.99, runs, 0.05)
    assert alarms[True] > runs / 4


def test_a_hub_region_and_a_hub_snp_each_get_their_test(graph_of, tmp_path):
    links = [*((snp, 39) for snp in (10, 20, 30, 40)), *((0, region) for region in range(4))]
    rows = (f"r{k},{'inner' if k < 5 else 'outer'}\n" for k in range(40))
    (tmp_path / "labels.csv").write_text("region,network\n" + "".join(rows))
    sets = {"planted": ["G10", "G20", "G30", "G40", "G50", "G150"], "other": GENES[60:70]}
    options = {"genes": genome(np.ones(200)), "labels": tmp_path / "labels.csv"}

    table = enrich(graph_of(links), sets, **options).set_index(["query", "set"])
    assert table.loc[("s0", "inner"), "p_value"] == pytest.approx(stats.hypergeom.sf(3, 40, 5, 4))
    planted = table.loc["r39", "planted"]
    assert (planted["size"], planted["background"]) == (5, 80)
    assert planted["p_value"] == pytest.approx((5 / 80) ** 4)
    assert planted["q_value"] == pytest.approx(4 * planted["p_value"])

    paper = enrich(graph_of(links), sets, preset="paper", **options).set_index(["query", "set"])
    tail = stats.hypergeom.sf(3, 80, 5, 4)
    assert list(paper.loc[("r39", "planted"), ["p_value", "q_value"]]) == pytest.approx(
        [tail, 2 * tail]
    )
