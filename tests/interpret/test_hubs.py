import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genlace import InputError, find_hubs

LINKS = st.sets(st.tuples(st.integers(0, 7), st.integers(0, 5)), max_size=20)


def test_hubs_are_counted_by_locus_and_led_by_their_usual_snp(graph_of):
    hubs = find_hubs(graph_of([(0, 0), (1, 1), (1, 2), (10, 2), (20, 2), (30, 9)]))
    assert hubs[["node", "kind", "degree", "lead_snp", "partners"]].to_numpy().tolist() == [
        ["r2", "measure", 3, "", "s1,s10,s20"],
        ["s0", "snp", 3, "s1", "r0,r1,r2"],
    ]


def test_conditional_links_make_no_hub(graph_of):
    assert find_hubs(graph_of([(0, 0), (0, 1), (0, 2)], conditional=[(0, 2)])).empty


def test_a_lone_link_is_a_hub_only_by_the_papers_rule(graph_of):
    assert find_hubs(graph_of([(4, 5)])).empty
    assert list(find_hubs(graph_of([(4, 5)]), preset="paper")["node"]) == ["r5", "s4"]


@pytest.mark.parametrize("links", [[], [(s, r) for s in range(4) for r in range(4)]])
def test_equal_degrees_make_no_hub(graph_of, links):
    assert find_hubs(graph_of(links, snps=4, regions=4, per_locus=1), preset="paper").empty


def test_the_papers_rule_is_two_standard_deviations(graph_of):
    @given(LINKS)
    def check(links):
        expected = set()
        for side, (prefix, size) in enumerate([("s", 30), ("r", 12)]):
            degrees = np.bincount([link[side] for link in links], minlength=size)
            high = (degrees >= degrees.mean() + 2 * degrees.std(ddof=1)) & (degrees > 0)
            expected |= {f"{prefix}{node}" for node in np.flatnonzero(high)}
        graph = graph_of(sorted(links), snps=30, regions=12, per_locus=1)
        assert set(find_hubs(graph, preset="paper")["node"]) == expected

    check()


def test_something_unfitted_is_refused():
    with pytest.raises(InputError, match="holds no findings"):
        find_hubs(object())
