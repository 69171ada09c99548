import pandas as pd
import pytest
from scipy.stats import fisher_exact

from genlace import InputError, compare
from genlace.data import Findings


def links_row(result):
    return result.comparison.set_index("item").loc["SNP-brain links"]


def test_counts_and_fishers_test_by_hand(graph_of):
    first = graph_of([(0, 0), (0, 1), (0, 2), (7, 3)], per_locus=1)
    second = graph_of([(0, 0), (0, 1), (9, 9)], per_locus=1)
    result = compare(first, second)
    row = links_row(result)
    assert list(row[["first", "second", "overlap", "possible"]]) == [4, 3, 2, 3200]
    assert row["p_value"] == pytest.approx(fisher_exact([[2, 2], [1, 3195]]).pvalue)
    assert list(result.comparison.set_index("item").loc["hub SNPs", ["first", "second"]]) == [1, 0]
    shared = result.discoveries.query("item == 'SNP-brain links' and in_first and in_second")
    assert list(shared["target"]) == ["r0", "r1"]


def test_two_snps_of_one_locus_are_one_discovery_in_either_order(graph_of):
    by_locus, by_snp = graph_of([(0, 0)]), graph_of([(0, 0), (1, 0)], per_locus=1)
    for result in (compare(by_locus, by_snp), compare(by_snp, by_locus)):
        assert list(links_row(result)[["first", "second", "overlap", "possible"]]) == [
            1,
            1,
            1,
            1600,
        ]


def test_a_scan_counts_its_passing_loci_and_by_megabase(graph_of):
    features = graph_of([]).tables["features"].drop(columns="locus")
    features["position"] = features["position"] / 4 - 1
    hits = pd.DataFrame({"snp": ["s0", "s1", "s50"], "measure": ["r0", "r0", "r1"]})
    tables = {
        "features": features,
        "hits": hits.assign(locus=[1, 1, 2]),
        "loci": pd.DataFrame({"locus": [1, 2], "q_value": [0.001, 0.4]}),
    }
    scan = Findings("scan", "", {"fdr": 0.05}, tables)
    assert list(links_row(compare(scan, scan))[["first", "overlap", "possible"]]) == [1, 1, 800]


def test_only_what_both_analysed_counts(graph_of):
    row = links_row(compare(graph_of([(0, 0), (70, 0)]), graph_of([], snps=20, regions=10)))
    assert list(row[["first", "second", "possible", "p_value"]]) == [1, 0, 100, 1]


def test_results_with_nothing_in_common_are_refused(graph_of):
    other = graph_of([])
    other.tables["features"]["feature"] += "x"
    with pytest.raises(InputError, match=r"nothing to compare.*s0.*s0x"):
        compare(graph_of([]), other)
