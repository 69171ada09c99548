"""Many tests at once: along the genome, and against chance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import betaincinv

from genlace.data import Findings
from genlace.data.findings import scan_links
from genlace.interpret.features import describe
from genlace.plot import style
from genlace.plot.source import Source, findings_of, rows_with

_MOST_PEAKS_NAMED = 8
_MOST_VECTOR_POINTS = 1_000


def manhattan(result: Source, ax: Axes | None = None) -> Axes:
    """Draw each SNP's strongest evidence, over all measures, along the genome.

    For a graph the tests are the marginal ones, given the covariates only.

    Parameters
    ----------
    result
        A scan or graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    """
    findings = findings_of(result, "scan", "graph")
    ax = style.axes_or_new(ax, 7.2, 2.6)
    points, bonferroni = _strongest_tests(findings)
    if points.empty:
        return style.nothing(ax, "No SNP was tested against a measure")
    points = _along_genome(points)
    shades = np.where(points["chromosome"].factorize()[0] % 2, style.SOFT, style.MUTED)
    area = 9 if len(points) < _MOST_VECTOR_POINTS else 4
    look: dict[str, Any] = {"linewidths": 0, "rasterized": len(points) > _MOST_VECTOR_POINTS}
    for colour in (style.SOFT, style.MUTED, style.POSITIVE):
        own = points[np.where(points["hit"], style.POSITIVE, shades) == colour]
        ax.scatter(own["x"], own["neg_log10_p"], area, colour, **look)
    ax.axhline(bonferroni, color=style.INK, linewidth=0.6, linestyle=(0, (4, 3)))
    top = 1.18 * max(points["neg_log10_p"].max(), bonferroni)
    ax.set_ylim(0, top)
    ax.margins(x=0.01)
    _genome_axis(ax, points)
    _name_peaks(ax, findings, points, top, bonferroni)
    return ax


def qq(result: Source, ax: Axes | None = None, *, series: str | None = None) -> Axes:
    """Draw the p-values against those that chance gives, with its pointwise 95% band.

    Parameters
    ----------
    result
        A scan or graph result, or a fitted `LatentGraph`.
    ax
        Where to draw. The default is a new figure.
    series
        For a graph, which tests: a value of ``series`` in ``qq.tsv``. The default is the first.
    """
    findings = findings_of(result, "scan", "graph", table="qq")
    ax = style.axes_or_new(ax, 3.2, 3)
    points = findings.tables["qq"]
    if points.empty:
        return style.nothing(ax, "No pair was tested")
    if "series" in points:
        points = rows_with(points, series=series or points["series"].iloc[0])
        style.title(ax, f"{points['series'].iloc[0].capitalize()} tests")
    # The k-th smallest of n uniform p-values has a beta distribution with mean k / (n + 1).
    expected = points["expected"].to_numpy()
    rank = 10 ** (expected.max() - expected)
    beyond = np.maximum(10 ** expected.max() - rank, 1)
    low, high = (-np.log10(betaincinv(rank, beyond, tail)) for tail in (0.975, 0.025))
    few = slice(None, None, max(1, len(points) // 100))
    ax.fill_between(expected[few], low[few], high[few], color=style.FAINT, linewidth=0)
    ax.plot([0, expected.max()], [0, expected.max()], color=style.MUTED, linewidth=0.7)
    ax.plot(expected, points["observed"], "o", color=style.MAIN, markersize=2.4, markeredgewidth=0)
    ax.set(xlim=(0, None), ylim=(0, None))
    return style.chart(ax, f"Expected {style.LOG_P}", f"Observed {style.LOG_P}")


def _strongest_tests(findings: Findings) -> tuple[pd.DataFrame, float]:
    """A point for each SNP, and the Bonferroni threshold over all pairs."""
    if findings.kind == "scan":
        points = findings.tables["manhattan"]
        points = points.assign(hit=points["snp"].isin(scan_links(findings)["snp"]))
        return points, findings.headline["bonferroni_threshold"]
    tests = findings.tables["tests"]
    tested = tests["marginal_p_value"].dropna()
    best = tests.loc[tested.groupby(tests["snp"], sort=False).idxmin()]
    points = best.assign(
        neg_log10_p=-np.log10(best["marginal_p_value"].clip(lower=np.finfo(float).tiny)),
        hit=best["marginal_q_value"] <= (findings.headline.get("fdr") or 0),
    )
    count = findings.headline["n_snps_scanned"] * findings.headline["n_measures"]
    return points, -np.log10(0.05 / max(count, 1))


def _along_genome(points: pd.DataFrame) -> pd.DataFrame:
    """Add ``x``: chromosomes end to end, or the order of the file if positions are unknown."""
    position = points["position"].astype(float).fillna(0)
    if (position <= 0).mean() > 0.5:
        return points.assign(chromosome="", x=np.arange(1.0, len(points) + 1))
    points = points.assign(x=position / 1e6)[position > 0]
    number = pd.to_numeric(points["chromosome"], errors="coerce")
    points = points.assign(number=number).sort_values(["number", "chromosome", "x"])
    spans = points.groupby("chromosome", sort=False)["x"].agg(["min", "max"])
    if len(spans) == 1:
        return points
    lengths = spans["max"] - spans["min"]
    # In a sparse panel, a chromosome with one locus still needs room for its name.
    usual = lengths.mean() or 1
    room = lengths.clip(lower=usual / 2) + 0.25 * usual * min(1, 4 / len(spans) ** 0.7)
    offsets = room.cumsum() - room / 2 - spans.mean(axis=1)
    return points.assign(x=points["x"] + points["chromosome"].map(offsets))


def _genome_axis(ax: Axes, points: pd.DataFrame) -> None:
    spans = points.groupby("chromosome", sort=False)["x"].agg(["min", "max"])
    if len(spans) == 1:
        name = style.shorten(spans.index[0])
        label = f"Position on chromosome {name} (Mb)" if name else "SNP, in the order of the file"
        style.chart(ax, label, style.LOG_P, ticks=6)
        return
    style.chart(ax, "Chromosome", style.LOG_P)
    edges = (spans["max"].shift() + spans["min"]).fillna(2 * spans["min"]).to_numpy() / 2
    bands = np.c_[edges, np.diff(edges, append=spans["max"].iloc[-1])][1::2]
    look: dict[str, Any] = {"facecolors": style.FAINT, "alpha": 0.35, "zorder": 0}
    ax.broken_barh(bands.tolist(), (0, ax.get_ylim()[1]), **look)
    middles = _apart(spans.mean(axis=1), np.ptp(points["x"]) / 45)
    style.name_ticks(ax, "x", middles, (style.shorten(name, 6) for name in middles.index))


def _name_peaks(
    ax: Axes, findings: Findings, points: pd.DataFrame, top: float, line: float
) -> None:
    hits = points[points["hit"]]
    # Of SNPs in perfect LD, name the one that the tables name.
    leads = findings.tables["loci"]["lead_snp"] if findings.kind == "scan" else ()
    hits = hits.loc[
        (hits["neg_log10_p"] + 0.01 * hits["snp"].isin(leads)).nlargest(len(hits)).index
    ]
    first, width = points["x"].min(), np.ptp(points["x"]) or 1
    peaks = hits.loc[_apart(hits["x"], width / 9).index[:_MOST_PEAKS_NAMED]]
    genes = describe(findings, peaks["snp"], "snp", ["nearest_gene"])["nearest_gene"]
    for peak, gene in zip(peaks.itertuples(), genes, strict=True):
        share = (peak.x - first) / width
        side = "left" if share < 0.04 else "right" if share > 0.96 else "center"
        name = style.shorten(gene or peak.snp, 14)
        # A name just under the dashed line would be struck through.
        y = line if 0 < line - peak.neg_log10_p < 0.1 * top else peak.neg_log10_p
        style.write(ax, peak.x, y + 0.025 * top, name, ha=side, va="bottom")


def _apart(places: pd.Series, gap: float) -> pd.Series:
    """Those places, taken in order, that are more than ``gap`` from every one taken before."""
    taken, rest = [], places
    while len(rest):
        taken.append(rest.index[0])
        rest = rest[(rest - rest.iloc[0]).abs() > gap]
    return places.loc[taken]
