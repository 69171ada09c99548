"""How often enrichment finds a pathway or a network in random lists, and a planted one."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from genlace.data import Findings
from genlace.interpret.enrichment import enrich_networks, enrich_queries
from genlace.interpret.features import with_regions
from genlace.interpret.queries import Query, gene_queries
from genlace.io.gene_sets import gene_set_table
from genlace.io.genes import read_genes
from genlace.prepare.atlas import power_atlas
from genlace.workflows.annotation import Annotator
from validation.study import SHARED_DATA, save, standard_error, study_options

ANNOTATION = SHARED_DATA / "annotation"
LEVEL = 0.05
NULLS = {"default": False, "hypergeometric": True}


def random_panel(genes, count, rng):
    """SNPs spread evenly over the autosomes, so that a gene holds them by its length."""
    lengths = genes[genes["chromosome"].str.isdigit()].groupby("chromosome")["end"].max()
    chromosomes = rng.choice(lengths.index, count, p=lengths / lengths.sum())
    panel = pd.DataFrame({"chromosome": chromosomes})
    panel["position"] = rng.integers(1, lengths[chromosomes])
    panel = panel.sort_values(["chromosome", "position"], ignore_index=True)
    return panel.assign(feature=[f"snp{k}" for k in panel.index], kind="snp", kept=True)


def as_scan(panel, genes):
    """The panel as an annotated scan that has no hits yet."""
    no_hits = pd.DataFrame({"snp": [], "locus": []})
    return Annotator(genes=genes).apply(with_hits({"features": panel}, no_hits))


def with_hits(tables, hits):
    """A scan in which every locus of these hits passes."""
    loci = pd.DataFrame({"locus": hits["locus"].unique(), "q_value": 0.0})
    return Findings("scan", "", {"fdr": LEVEL}, {**tables, "hits": hits, "loci": loci})


def query_of(scan, leads, reach, name):
    """The genes of loci that run ``reach`` bases to each side of these SNPs."""
    panel = scan.tables["features"]
    line = panel["chromosome"].factorize()[0] * 10**10 + panel["position"].to_numpy()
    first, last = np.searchsorted(line, [line[leads] - reach, line[leads] + reach + 1])
    rows = np.concatenate([np.arange(*span) for span in zip(first, last, strict=True)])
    hits = pd.DataFrame({"snp": panel["feature"].array[rows], "locus": leads.repeat(last - first)})
    (query,) = gene_queries(with_hits(scan.tables, hits))
    return Query(name, query.kind, query.members)


def found_by_each_null(queries, scan, sets):
    for null, plain in NULLS.items():
        table = enrich_queries(queries, scan.tables["genes"], sets, plain=plain, jointly=False)
        yield null, table[table["q_value"] < LEVEL]


def false_alarms(label, scan, sets, loci, reach, runs, rng):
    size = len(scan.tables["features"])
    queries = [
        query_of(scan, rng.choice(size, loci, replace=False), reach, str(run))
        for run in range(runs)
    ]
    for null, found in found_by_each_null(queries, scan, sets):
        yield row(label, "any pathway", null, np.isin(np.arange(runs).astype(str), found["query"]))


def power(label, scan, sets, planted, loci, reach, runs, rng):
    """Each run puts ``planted`` of its loci in the genes of one pathway of 20 to 100 genes."""
    panel = scan.tables["features"]
    holders = panel["genes"][panel["genes"] != ""].str.split(",").explode()
    snps_of = holders.groupby(holders).groups
    members = sets[sets["member"].isin(snps_of)].groupby("set")["member"].agg(list)
    chosen = rng.choice(members.index[members.map(len).between(20, 100)], runs)
    queries = []
    for run, name in enumerate(chosen):
        genes = rng.choice(members[name], planted, replace=False)
        leads = [rng.choice(snps_of[gene]) for gene in genes]
        leads = np.r_[leads, rng.choice(len(panel), loci - planted, replace=False)]
        queries.append(query_of(scan, leads, reach, str(run)))
    for null, found in found_by_each_null(queries, scan, sets):
        pairs = set(zip(found["query"], found["set"], strict=True))
        yield row(
            label, "the planted pathway", null, [(str(k), s) in pairs for k, s in enumerate(chosen)]
        )


def networks(label, planted, size, runs, rng):
    """Each run picks ``size`` Power regions, ``planted`` of them in a network of 9 or more."""
    atlas = power_atlas().set_index("region")["network"]
    features = with_regions(pd.DataFrame({"feature": atlas.index, "kind": "measure", "kept": True}))
    large = atlas[atlas != ""].value_counts().loc[lambda counts: counts >= 9].index
    outcomes = []
    for network in rng.choice(large, runs):
        inside = rng.choice(atlas.index[atlas == network], planted, replace=False)
        others = rng.choice(atlas.index.drop(inside), size - planted, replace=False)
        picked = pd.DataFrame({"feature": [*inside, *others], "side": "brain"})
        tables = {
            "features": features,
            "weights": picked.assign(component=1, weight=1.0),
            "members": picked.assign(member=picked["feature"]),
        }
        fit = Findings("dcca", "", {}, tables)
        found = set(enrich_networks(fit).query("q_value < @LEVEL")["set"])
        outcomes.append(network in found if planted else bool(found))
    return row(label, "the planted network" if planted else "any network", "default", outcomes)


def row(scenario, finds, null, outcomes):
    share, error = np.mean(outcomes), standard_error(outcomes)
    return {"scenario": scenario, "finds": finds, "null": null, "share": share, "error": error}


def draw(table):
    figure, axes = plt.subplots(2, 1, figsize=(7, 4.8), height_ratios=[7, 3], sharex=True)
    for ax, (finds, rows) in zip(axes, table.groupby("finds", sort=False), strict=True):
        for (null, own), colour in zip(rows.groupby("null"), ("#0072B2", "#D55E00"), strict=True):
            ax.errorbar(
                own["share"], own["scenario"], xerr=2 * own["error"], fmt="o", c=colour, label=null
            )
        ax.set_title(f"Finds {finds}", loc="left", fontsize=10)
        ax.margins(y=0.15)
        ax.invert_yaxis()
    axes[0].axvline(LEVEL, color="grey", linestyle=":")
    axes[0].legend(frameon=False)
    axes[1].set_xlabel(f"Share of runs, at q < {LEVEL}")
    figure.tight_layout()
    return figure


def main():
    parser = study_options(__doc__, runs=200)
    parser.add_argument("--genes", default=ANNOTATION / "genes_grch37.bed.gz", help="BED or GTF")
    parser.add_argument("--gene-sets", default=ANNOTATION / "reactome.gmt.gz", help="GMT")
    options = parser.parse_args()
    rng, runs = np.random.default_rng(options.seed), options.runs
    genes = read_genes(options.genes)
    sets = gene_set_table(options.gene_sets)
    array, candidates = (as_scan(random_panel(genes, n, rng), genes) for n in (300_000, 2_000))
    rows = [
        *false_alarms("20 SNPs", array, sets, 20, 0, runs, rng),
        *false_alarms("100 SNPs", array, sets, 100, 0, runs, rng),
        *false_alarms("500 SNPs", array, sets, 500, 0, runs, rng),
        *false_alarms("20 loci of 200 kb", array, sets, 20, 100_000, runs, rng),
        *false_alarms("100 loci of 200 kb", array, sets, 100, 100_000, runs, rng),
        *false_alarms("20 loci of 1 Mb", array, sets, 20, 500_000, runs, rng),
        *false_alarms("100 of 2,000 candidate SNPs", candidates, sets, 100, 0, runs, rng),
        *power("3 of 20 SNPs", array, sets, 3, 20, 0, runs, rng),
        *power("5 of 100 SNPs", array, sets, 5, 100, 0, runs, rng),
        *power("4 of 20 loci of 200 kb", array, sets, 4, 20, 100_000, runs, rng),
        networks("15 regions", 0, 15, runs, rng),
        networks("7 of 15 regions", 7, 15, runs, rng),
    ]
    table = pd.DataFrame(rows)
    save("enrichment", table, draw(table[table["finds"].str.endswith("pathway")]))


if __name__ == "__main__":
    main()
