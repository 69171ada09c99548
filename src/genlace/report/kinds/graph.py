"""The page of a latent graph."""

import pandas as pd

from genlace.interpret.features import describe
from genlace.plot import brains, links
from genlace.plot.effects import MOST_COMPARED, group_effects
from genlace.report.biology import enrichment_section
from genlace.report.blocks import Account, Block, Caution, Fact, Picture, Section, Table, Text
from genlace.report.evidence import genotype_picture, inflation_caution, with_annotation
from genlace.report.kinds.graph_checks import (
    diagnostics,
    hidden_effects,
    nearest_misses,
    separate_tests,
)
from genlace.report.kinds.graph_methods import SELECTIONS, hub_rule, methods
from genlace.report.panels import grid, whole
from genlace.report.regions import GLASS_INCHES, LEGEND_INCHES, where
from genlace.report.tables import table
from genlace.report.wording import fact, percent, sentences
from genlace.results import Result
from genlace.wording import counted

_MOST_WITHIN = 2_000


def account(result: Result) -> Account:
    headline = result.headline
    level = f" at FDR {percent(headline['fdr'])}" if headline["controls_fdr"] else ""
    subjects = fact(headline["n_subjects"], "subject")
    snps = fact(
        headline["n_snps"], "SNP", after=f" in {counted(headline['n_loci'], 'locus', 'loci')}"
    )
    if not headline["n_measures"]:
        return Account(
            "Direct links between SNPs",
            [fact(headline["snp_snp_edges"], "link", after=level), subjects, snps],
            [_no_error_rate(result)],
            [Section("Direct links", _within(result, "snp-snp")), diagnostics(result)],
            methods(result),
        )
    edges = with_annotation(result, result.edges.query("kind == 'snp-brain'"), "source", "target")
    conditional = edges["conditional_only"].isin([True])
    inflation = headline["marginal_inflation"]
    return Account(
        "Direct links between SNPs and the brain",
        facts=[
            fact(len(edges), "direct link", after=level),
            Fact(f"{conditional.sum():,}", "of them conditional only")
            if conditional.any()
            else None,
            subjects,
            snps,
            fact(headline["n_measures"], "brain measure"),
            None if inflation is None else Fact(f"{inflation:.2f}", "inflation factor"),
        ],
        cautions=[_no_error_rate(result), inflation_caution(inflation, separate_tests(result))],
        sections=[
            Section("Direct links", _direct(result, edges[~conditional])),
            Section("Conditional only", _conditional(edges[conditional])),
            Section("Hubs", _hubs(result)),
            enrichment_section(result),
            Section("By group", _groups(result)),
            hidden_effects(result),
            Section("Brain to brain", _within(result, "brain-brain")),
            Section("SNP to SNP", _within(result, "snp-snp")),
            diagnostics(result),
        ],
        methods=methods(result),
    )


def _no_error_rate(result: Result) -> Caution | None:
    if result.headline["controls_fdr"]:
        return None
    paper = result.headline["preset"] == "paper"
    return Caution(
        f"{'The paper preset' if paper else 'This selection rule'} controls no error rate.",
        f"Every link of the graph {SELECTIONS[result.headline['selection']]} is reported, and "
        "many of them may be false, however large the cohort. Use it to compare methods, and the "
        "default to make a claim.",
    )


def _direct(result: Result, edges: pd.DataFrame) -> list[Block | None]:
    if edges.empty:
        return nearest_misses(result)
    drawn = links.drawn_links(result)
    total = result.headline["snp_brain_edges"]
    places = where(result)
    glass = [block for block in places if isinstance(block, Picture)]
    network = Picture(
        "network",
        "The SNP-brain network",
        sentences(
            "A line is a link that remains when the other SNPs and measures are allowed for. Its "
            "width is its strength.",
            len(drawn) < total
            and f"Of {total:,} links, {len(drawn):,} are drawn: those of hubs, then the strongest.",
            links.is_crowded(drawn) and "Only the nodes with the most links are named.",
        ),
        whole(lambda ax: links.network(result, ax), LEGEND_INCHES),
        links.network_height(drawn),
    )
    listing = _link_table(
        "Direct links",
        edges,
        "A SNP stands for its locus: it is the strongest there, and need not be the cause. A "
        "positive correlation means higher values with more copies of the allele.",
    )
    return [*glass, network, listing, genotype_picture(result), *places[len(glass) :]]


def _conditional(edges: pd.DataFrame) -> list[Block | None]:
    if edges.empty:
        return []
    return [
        Text(
            "These links appear only when other measures are allowed for: by itself, the measure "
            "shows no shift of the same sign. A SNP that acts on one region gives such a link to "
            "an unaffected neighbour, so do not read them as effects. They are left out of hubs "
            "and enrichment."
        ),
        _link_table("Conditional-only links", edges, ""),
    ]


def _link_table(title: str, edges: pd.DataFrame, reading: str) -> Table | None:
    start, end = (edges[name].astype(float) / 1e6 for name in ("locus_start", "locus_end"))
    # Under a megabase, the lead SNP's own place says as much.
    spans = [
        f"{low:.1f}\N{NON-BREAKING HYPHEN}{high:.1f}" if high - low >= 1 else ""
        for low, high in zip(start, end, strict=True)
    ]
    return table(
        title,
        edges.assign(place=_places(edges), span=spans),
        [
            *("source", "genes", "target", "anatomy", "network", "counted_allele"),
            *("partial_correlation", "marginal_correlation", "p_value", "q_value", "n"),
            *("stability", "place", "span"),
        ],
        reading=reading,
        file="edges.tsv",
        titles={"source": "SNP", "target": "Measure"},
    )


def _places(snps: pd.DataFrame) -> list[str]:
    megabases = snps["position"].astype(float) / 1e6
    return [
        f"{chromosome}:{at:.1f}" if at > 0 else ""
        for chromosome, at in zip(snps["chromosome"], megabases, strict=True)
    ]


def _hubs(result: Result) -> list[Block | None]:
    hubs = result.hubs
    if hubs.empty:
        return []
    regions, snps = (hubs[hubs["kind"] == kind] for kind in ("measure", "snp"))
    placed = brains.found_regions(result).query("value != 0")["x"].notna().any()
    picture = Picture(
        "hubs",
        "The regions of each hub SNP",
        sentences(
            "From the side and from above.",
            len(snps) > brains.MOST_HUBS and f"The {brains.MOST_HUBS} largest hubs are drawn.",
        ),
        whole(lambda ax: brains.hubs(result, ax), LEGEND_INCHES),
        brains.tile_grid(min(len(snps), brains.MOST_HUBS))[1] + 2 * LEGEND_INCHES,
    )
    return [
        Text(hub_rule(result)),
        table(
            "Hub regions",
            regions,
            ["node", "x", "y", "z", "anatomy", "network", "degree", "partners"],
            file="hubs.tsv",
            titles={"node": "Region", "partners": "SNPs"},
        ),
        table(
            "Hub SNPs",
            with_annotation(result, snps, "lead_snp", "node"),
            ["lead_snp", "chromosome", "position", "genes", "degree", "partners"],
            file="hubs.tsv",
            titles={"lead_snp": "SNP", "partners": "Measures"},
        ),
        picture if placed and len(snps) else None,
    ]


def _groups(result: Result) -> list[Block | None]:
    if not len(result.tables.get("groups", ())):
        return []
    edges = result.edges.dropna(subset="group_p_value").sort_values("group_p_value")
    slopes = result.groups.pivot_table("slope", ["source", "target"], "group", sort=False)
    slopes = slopes.add_prefix("slope in ")
    differing = int((edges["group_q_value"] <= result.headline["fdr"]).sum())
    drawn = min(edges["kind"].eq("snp-brain").sum(), MOST_COMPARED)
    picture = Picture(
        "group_effects",
        "SNP-brain links in each group",
        "Slopes with 95% intervals, for the links that differ most. A link that is clear in one "
        "group and not in another has not been shown to differ: that takes the test in the table.",
        grid([lambda ax: group_effects(result, ax)], named=True),
        0.8 + drawn * (0.1 + 0.07 * slopes.shape[1]),
    )
    return [
        Text(
            f"Of {counted(len(edges), 'link')} compared, {differing or 'none'} "
            f"differ{'s' * (differing < 2)} between the groups at a false discovery rate of "
            f"{percent(result.headline['fdr'])}."
        ),
        picture if drawn else None,
        table(
            "Differences between groups",
            edges.join(slopes, on=["source", "target"]),
            ["source", "target", "kind", *slopes.columns, "group_p_value", "group_q_value"],
            reading="Slopes are in standard deviations of both.",
            file="groups.tsv",
            titles={name: f"S{name[1:]}" for name in slopes.columns},
            most=_MOST_WITHIN,
        ),
    ]


def _within(result: Result, kind: links.Within) -> list[Block | None]:
    """The links among measures, or among SNPs."""
    edges = result.edges[result.edges["kind"] == kind]
    if edges.empty:
        return []
    nodes = "measures" if kind == "brain-brain" else "loci"
    shown = edges.head(_MOST_WITHIN)
    if kind == "snp-snp":
        for end in ("source", "target"):
            snps = describe(result, shown[end], "snp", ["chromosome", "position"])
            shown[f"{end}_place"] = _places(snps)
    listing = table(
        f"Direct links between {nodes}",
        shown,
        [
            *("source", "source_place", "target", "target_place", "partial_correlation"),
            *("marginal_correlation", "q_value", "n", "stability"),
        ],
        reading="Loci on one chromosome are often linked by inheritance alone." * (nodes == "loci"),
        file="edges.tsv",
        titles={"source": "One", "target": "The other"}
        | dict.fromkeys(["source_place", "target_place"], "At (Mb)"),
        total=len(edges),
    )
    if kind == "brain-brain" and brains.found_regions(result)["x"].notna().mean() > 0.5:
        shown = brains.MOST_CONNECTIONS
        picture = Picture(
            "connectome",
            "The brain's own network",
            sentences(
                "Partial correlations between measures, across subjects. Width is strength.",
                len(edges) > shown and f"The strongest {shown} of {len(edges):,} are drawn.",
            ),
            whole(lambda ax: brains.connectome(result, ax), LEGEND_INCHES),
            GLASS_INCHES,
        )
        return [picture, listing]
    matrix = Picture(
        kind.replace("-", "_"),
        f"The links between {nodes}",
        "Each square is a direct link. Links within a network or chromosome lie near the diagonal.",
        grid([lambda ax: links.edge_matrix(result, ax, kind=kind)], named=True),
        5,
    )
    drawn = len(edges) >= 5 and (kind == "brain-brain" or not result.headline["n_measures"])
    return [matrix if drawn else None, listing]
