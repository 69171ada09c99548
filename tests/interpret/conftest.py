import pandas as pd
import pytest

from genlace.data import Findings


@pytest.fixture
def graph_of():
    """A graph with these (SNP number, region number) links. SNPs 2k and 2k + 1 form a locus."""

    def build(links, *, snps=80, regions=40, per_locus=2, conditional=()):
        def locus(snp):
            return f"s{snp - snp % per_locus}"

        variants = pd.DataFrame({"feature": [f"s{k}" for k in range(snps)], "kind": "snp"})
        variants = variants.assign(locus=list(map(locus, range(snps))), chromosome="1")
        variants["position"] = (variants.index + 1) * 1_000_000
        measures = pd.DataFrame({"feature": [f"r{k}" for k in range(regions)], "kind": "measure"})
        features = pd.concat([variants, measures], ignore_index=True).assign(kept=True)
        rows = [(f"s{s}", f"r{r}", locus(s), f"s{s}", (s, r) in conditional) for s, r in links]
        columns = ["source", "target", "locus", "locus_snps", "conditional_only"]
        edges = pd.DataFrame(rows, columns=columns).assign(kind="snp-brain")
        return Findings("graph", "", {}, {"features": features, "edges": edges})

    return build
