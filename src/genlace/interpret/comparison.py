"""How far two analyses agree: counts, overlap and Fisher's exact test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import comb

import pandas as pd

from genlace.data import Findings
from genlace.data.findings import scan_links
from genlace.errors import InputError
from genlace.interpret.features import analysed, describe, split_names, weighted_members

type Item = tuple[str, str]

_COMPARABLE = ("graph", "scan", "dcca", "connectivity")


@dataclass(frozen=True)
class _Common:
    """What both analyses looked at."""

    loci: dict[str, str]
    """The locus of each SNP, named after one of its SNPs."""
    measures: frozenset[str]
    regions: frozenset[str]
    genes: frozenset[str]


@dataclass(frozen=True)
class _Claim:
    """The items that one analysis reported, among so many that both could have."""

    items: set[Item]
    possible: int


def compare_findings(first: Findings, second: Findings, names: tuple[str, str]) -> Findings:
    """Compare each kind of discovery that both analyses make, among what both analysed."""
    for findings, name in zip((first, second), names, strict=True):
        if findings.kind not in _COMPARABLE:
            raise InputError(
                f"{name}: it is a result of {findings.kind}, which reports no discoveries of its "
                f"own. Give results of {', '.join(_COMPARABLE)}."
            )
    ours, theirs = _claims(first, second), _claims(second, first)
    kinds = [kind for kind in ours if kind in theirs and ours[kind].possible]
    if not kinds:
        raise InputError(
            f"{names[0]} and {names[1]} have nothing to compare: one analysed "
            f"{_some_features(first)}, and the other {_some_features(second)}. "
            "Give results on the same SNPs or measures."
        )
    counts = pd.DataFrame([_count(kind, ours[kind], theirs[kind]) for kind in kinds])
    rows = [
        (kind, *item, item in ours[kind].items, item in theirs[kind].items)
        for kind in kinds
        for item in sorted(ours[kind].items | theirs[kind].items)
    ]
    types = {"item": "str", "source": "str", "target": "str", "in_first": bool, "in_second": bool}
    main = counts.iloc[0]
    summary = (
        f"Of the {main['item']} that both tested, {names[0]} reports {main['first']:,} and "
        f"{names[1]} reports {main['second']:,}. They share {main['overlap']:,}, where "
        f"chance would give {main['expected']:.2g} (Fisher's exact p "
        f"{f'= {main["p_value"]:.2g}' if main['p_value'] > 1e-300 else '< 1e-300'})."
    )
    headline = {
        "first": names[0],
        "second": names[1],
        "first_kind": first.kind,
        "second_kind": second.kind,
    }
    tables = {
        "comparison": counts,
        "discoveries": pd.DataFrame(rows, columns=[*types]).astype(types),
    }
    return Findings("compare", summary, headline, tables)


def _count(kind: str, first: _Claim, second: _Claim) -> dict[str, object]:
    from scipy.stats import fisher_exact

    ours, theirs, both = len(first.items), len(second.items), len(first.items & second.items)
    test = fisher_exact(
        [[both, ours - both], [theirs - both, first.possible - ours - theirs + both]]
    )
    return {
        "item": kind,
        "first": ours,
        "second": theirs,
        "overlap": both,
        "possible": first.possible,
        "expected": ours * theirs / first.possible,
        "odds_ratio": test.statistic,
        "p_value": test.pvalue,
    }


def _claims(findings: Findings, other: Findings) -> dict[str, _Claim]:
    if "connectivity" in (findings.kind, other.kind):
        return _network_claims(findings, other) if findings.kind == other.kind else {}
    common = _in_common(findings, other)
    sides: dict[str, tuple[Callable[[str], str | None], int]] = {
        "snp": (common.loci.get, len(set(common.loci.values()))),
        "brain": (_among(common.measures), len(common.measures)),
        "region": (_among(common.regions), len(common.regions)),
        "gene": (_among(common.genes), len(common.genes)),
    }

    def singles(side: str, names: Iterable[str]) -> _Claim:
        unit, possible = sides[side]
        return _Claim({(name, "") for name in map(unit, names) if name}, possible)

    def pairs(kind: str, sources: Iterable[str], targets: Iterable[str]) -> _Claim:
        (left, n_left), (right, n_right) = (sides[side] for side in kind.split("-"))
        ends = zip(map(left, sources), map(right, targets), strict=True)
        items = {(source, target) for source, target in ends if source and target}
        if kind == "snp-brain":
            return _Claim(items, n_left * n_right)
        return _Claim(
            {(min(item), max(item)) for item in items if item[0] != item[1]}, comb(n_left, 2)
        )

    claims = {}
    if findings.kind == "dcca":
        genetic, brain = (weighted_members(findings, s)["member"] for s in ("genetic", "brain"))
    else:
        edges = findings.tables["edges"] if findings.kind == "graph" else _as_edges(findings)
        links = edges[edges["kind"] == "snp-brain"]
        genetic, brain = links["source"], links["target"]
        claims["SNP-brain links"] = pairs("snp-brain", genetic, brain)
    if findings.kind == "graph":
        for kind, name in (("measure", "hub regions"), ("snp", "hub SNPs")):
            hubs = findings.tables["hubs"].query("kind == @kind")["node"]
            claims[name] = singles("snp" if kind == "snp" else "brain", hubs)
        for kind, name in (("brain-brain", "brain-brain links"), ("snp-snp", "SNP-SNP links")):
            own = edges[edges["kind"] == kind]
            claims[name] = pairs(kind, own["source"], own["target"])
    regions = describe(findings, brain, "measure", ["region"])["region"]
    claims["linked regions"] = singles("region", [*brain, *regions])
    if genetic.isin(analysed(findings, "snp")["feature"]).all():
        claims["linked loci"] = singles("snp", genetic)
    genes = split_names(describe(findings, genetic, "snp", ["genes"])["genes"])
    claims["linked genes"] = singles("gene", [*genetic, *genes])
    return claims


def _as_edges(scan: Findings) -> pd.DataFrame:
    hits = scan_links(scan)
    return pd.DataFrame({"source": hits["snp"], "target": hits["measure"], "kind": "snp-brain"})


def _reported_snps(findings: Findings) -> pd.Series:
    if findings.kind == "dcca":
        return weighted_members(findings, "genetic")["member"]
    edges = findings.tables["edges"] if findings.kind == "graph" else _as_edges(findings)
    return edges["source"][edges["kind"] == "snp-brain"]


def _among(names: frozenset[str]) -> Callable[[str], str | None]:
    return lambda name: name if name in names else None


def _in_common(first: Findings, second: Findings) -> _Common:
    """SNPs in LD are one chance and not many, so they go by the coarser of the two groupings."""
    both = first, second
    snps = [analysed(findings, "snp").set_index("feature") for findings in both]
    shared = snps[0].index.intersection(snps[1].index).sort_values().to_series()
    # A locus goes by its first SNP here, which should be one that the reader has seen reported.
    reported = (_reported_snps(findings).drop_duplicates() for findings in both)
    times = pd.concat(reported).value_counts().reindex(shared.index, fill_value=0)
    shared = shared.loc[times.sort_values(ascending=False, kind="stable").index]
    keys = [own["locus"] for own in snps if "locus" in own] or [_megabases(snps[0])]
    groupings = [
        shared.groupby(key.loc[shared.index]).transform("first").fillna(shared) for key in keys
    ]
    loci = min(groupings, key=lambda names: (names.nunique(), list(names)))
    measures, regions = (
        frozenset.intersection(*(frozenset(analysed(own, "measure")[column]) for own in both))
        for column in ("feature", "region")
    )
    genes = (frozenset(own.tables.get("genes", {"gene": ()})["gene"]) for own in both)
    return _Common(loci.to_dict(), measures, regions, frozenset.intersection(*genes))


def _megabases(snps: pd.DataFrame) -> pd.Series:
    """What stands for loci where no analysis made any. A SNP with no position is in none."""
    places = snps.reindex(columns=["chromosome", "position"])
    places = places[places["position"].fillna(0) > 0]
    blocks = places.groupby(["chromosome", places["position"] // 1_000_000]).ngroup()
    return blocks.reindex(snps.index)


def _network_claims(findings: Findings, other: Findings) -> dict[str, _Claim]:
    def tested(own: Findings, method: str) -> dict[Item, bool]:
        rows = own.tables["connectivity"].query("method == @method and group == 'all'")
        pairs = zip(rows["network_a"], rows["network_b"], strict=True)
        found = rows["q_value"] <= own.headline.get("fdr", 0.05)
        return dict(zip(((min(pair), max(pair)) for pair in pairs), found, strict=True))

    claims = {}
    for method in ("linear", "distance"):
        ours = tested(findings, method)
        shared = ours.keys() & tested(other, method).keys()
        claims[f"{method} network pairs"] = _Claim(
            {pair for pair in shared if ours[pair]}, len(shared)
        )
    return claims


def _some_features(findings: Findings) -> str:
    features = findings.tables["features"]
    return ", ".join(features[features["kept"]].groupby("kind").head(2)["feature"][:4])
