"""Figures of fits made in Python, checked against the numbers that they should show."""

from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path

import genlace
from genlace import InputError, plot
from genlace.data import Findings
from genlace.interpret.biology import add_biology
from genlace.plot import glass, style
from genlace.plot.files import write_figure
from genlace.prepare.atlas import COORDINATES, power_atlas


@pytest.fixture
def ax():
    return Figure((7.2, 5)).add_subplot()


@pytest.fixture(scope="module")
def graph():
    cohort = genlace.simulate.cohort(400, 30, effect=0.45, seed=2)
    linked = cohort.truth.query("kind == 'snp-brain'")["target"]
    brain = cohort.brain[sorted({*linked, *cohort.brain.columns[::12]})]
    return genlace.LatentGraph().fit(cohort.genotypes, brain, cohort.covariates)


def links_of(graph):
    return graph.edges_.query("kind == 'snp-brain'")


def with_table(findings, **tables):
    return replace(findings, tables={**findings.tables, **tables})


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(
    "draw",
    [
        *(plot.brain, plot.hubs, plot.networks, plot.connectome, plot.network, plot.edge_matrix),
        *(plot.genotype_effect, plot.manhattan, plot.qq, plot.penalty_path),
    ],
)
def test_draws_on_the_given_axes_and_leaves_matplotlib_alone(graph, ax, draw):
    settings, figures, tables = dict(mpl.rcParams.copy()), plt.get_fignums(), graph.findings_.tables
    before = {name: list(table) for name, table in tables.items()}
    assert draw(graph, ax) is ax
    assert ax.has_data()
    assert dict(mpl.rcParams.copy()) == settings
    assert plt.get_fignums() == figures
    assert {name: list(table) for name, table in graph.findings_.tables.items()} == before


def test_without_axes_it_makes_a_figure(graph):
    figure = plot.qq(graph).figure
    assert figure.number in plt.get_fignums()
    plt.close(figure)


def test_brain_marks_each_linked_region_at_its_coordinates(graph, ax):
    plot.brain(graph, ax)
    targets = links_of(graph).query("not conditional_only")["target"].unique()
    places = power_atlas().set_index("region").loc[targets, COORDINATES]
    views = np.split(np.asarray(ax.collections[-1].get_offsets()), 3)
    for points, axes in zip(views, (["y", "z"], ["x", "z"], ["x", "y"]), strict=True):
        drawn, wanted = (p - p.min(axis=0) for p in (points, places[axes].to_numpy()))
        assert sorted(map(tuple, drawn)) == sorted(map(tuple, wanted))


def test_coordinates_of_another_space_are_not_drawn_in_the_next_view(graph, ax):
    findings = add_biology(graph.findings_)
    features = findings.tables["features"]
    plot.brain(with_table(findings, features=features.assign(x=features["x"] + 200)), ax)
    assert texts(ax) == ["No region has MNI coordinates"]


def test_the_outlines_enclose_the_power_atlas(ax):
    from scipy.spatial import ConvexHull

    views = glass.three_views(ax)
    for view, outline in zip(views, ax.collections[-1].get_paths(), strict=True):
        hull = Path(outline.vertices[ConvexHull(outline.vertices).vertices])
        points = view.project(power_atlas()[COORDINATES].to_numpy())
        assert hull.contains_points(points).mean() > 0.97
        assert np.ptp(points, axis=0)[0] > 0.85 * np.ptp(outline.vertices, axis=0)[0]


def test_network_joins_each_link_to_its_measure_in_the_colour_of_its_sign(graph, ax):
    plot.network(graph, ax)
    links = links_of(graph)
    name_at = {
        text.get_position()[1]: text.get_text() for text in ax.texts if "power" in text.get_text()
    }
    drawn = [
        (name_at[curve.vertices[-1, 1]], to_hex(colour))
        for curves in ax.collections[:2]
        for curve, colour in zip(curves.get_paths(), curves.get_edgecolor(), strict=False)
    ]
    signs = np.where(links["partial_correlation"] > 0, style.POSITIVE, style.NEGATIVE)
    assert sorted(drawn) == sorted(zip(links["target"], signs, strict=True))


def test_conditional_only_links_are_dashed_and_mark_no_region(graph, ax):
    edges = graph.edges_.assign(conditional_only=True)
    findings = with_table(graph.findings_, edges=edges)
    dashed, solid = plot.network(findings, ax).collections[:2]
    assert (len(dashed.get_paths()), len(solid.get_paths())) == (len(links_of(graph)), 0)
    assert dashed.get_linestyle()[0][1]
    assert plot.brain(findings, ax.figure.add_subplot()).get_legend() is None


def test_genotype_effect_shows_the_means_with_the_counted_allele_last(graph, ax):
    tables = graph.findings_.tables
    snp, measure = tables["genotype_means"][["snp", "measure"]].iloc[-1]
    means = tables["genotype_means"].query("snp == @snp and measure == @measure")
    plot.genotype_effect(graph, ax, snp=snp, measure=measure)
    assert list(ax.lines[0].get_ydata()) == list(means["mean"])
    allele = tables["features"].set_index("feature").loc[snp, "counted_allele"]
    genotypes = [label.get_text().split()[0] for label in ax.get_xticklabels()]
    assert [genotype.count(allele) for genotype in genotypes] == list(means["genotype"])


def test_qq_band_holds_95_percent_of_uniform_p_values(graph, ax):
    from genlace.association.summaries import qq_points

    runs = -np.log10(np.sort(np.random.default_rng(0).random((4_000, 50))))
    plot.qq(with_table(graph.findings_, qq=qq_points(runs[0])), ax)
    band = pd.DataFrame(ax.collections[0].get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"])
    low, high = band.to_numpy()[::-1].T
    assert ((low < runs) & (runs < high)).mean(axis=0) == pytest.approx(0.95, abs=0.015)


def test_manhattan_orders_chromosomes_by_number_and_survives_p_of_zero(graph, ax):
    tests = pd.DataFrame(
        {
            "snp": list("abcd"),
            "chromosome": ["10", "X", "2", "2"],
            "position": [5, 5, 9_000_000, 1_000_000],
            "marginal_p_value": [0.1, 0.01, 0.0, 0.001],
            "marginal_q_value": 1.0,
        }
    )
    plot.manhattan(with_table(graph.findings_, tests=tests), ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "10", "X"]
    points = np.vstack([np.asarray(part.get_offsets()) for part in ax.collections[:3]])
    assert points[np.argsort(points[:, 0]), 1] == pytest.approx([3, 307.65, 1, 2], abs=0.01)


def test_weights_show_stability_as_the_solid_share(ax):
    weights = pd.DataFrame(
        {"feature": list("abc"), "weight": [0.6, 0.8, 0], "stability": [0.5, 1, 0.2]}
    ).assign(component=1, side="genetic")
    plot.weights(Findings("dcca", "", {}, {"weights": weights, "enrichment": None}), ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a"]
    bars = [c.get_segments() for c in ax.collections if isinstance(c, LineCollection)]
    assert [[bar[1, 0] for bar in layer] for layer in bars] == [[0.8, 0.6], [0.8, 0.3]]


def test_heat_map_puts_each_pair_under_its_names_in_either_order(ax):
    pairs = pd.DataFrame(
        [("A", "B", 0.1, 0.9), ("C", "A", 0.2, 0.01), ("B", "C", 0.3, 0.01)],
        columns=["network_a", "network_b", "correlation", "q_value"],
    ).assign(group="all", method="distance")
    headline = {"networks": ["A", "B", "C"], "fdr": 0.05}
    findings = Findings("connectivity", "", headline, {"connectivity": pairs})
    plot.connectivity(findings, ax)
    (mesh,) = (part for part in ax.collections if isinstance(part, QuadMesh))
    assert mesh.get_array().tolist() == [[0.1, None], [0.2, 0.3]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["A", "B"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["B", "C"]
    assert texts(ax) == ["(.10)", ".20", ".30"]
    with pytest.raises(InputError, match=r"no group 'old'\. Choose from all"):
        plot.connectivity(findings, ax, group="old")


@pytest.mark.parametrize("draw", [plot.network, plot.hubs, plot.edge_matrix, plot.pathways])
def test_nothing_found_is_said_and_is_no_error(graph, ax, draw):
    draw(with_table(graph.findings_, edges=graph.edges_.head(0)), ax)
    assert texts(ax)[0].startswith("No ")


def test_the_wrong_input_is_named(graph, ax):
    with pytest.raises(InputError, match="shows a dcca result, not a graph"):
        plot.weights(graph, ax)
    with pytest.raises(InputError, match=r"this LatentGraph.*after fit"):
        plot.network(genlace.LatentGraph(), ax)
    with pytest.raises(InputError, match="no snp 'rs0'"):
        plot.hubs(graph, ax, snps=["rs0"])


def test_png_file_holds_the_pixels_that_matplotlib_would_write(tmp_path):
    def draw(figure):
        figure.add_subplot().scatter([0, 1], [1, 0], 500, ["red", "blue"])
        figure.savefig(tmp_path / "reference.png")

    write_figure(draw, 1.3, tmp_path / "ours")
    ours, reference = (plt.imread(tmp_path / f"{name}.png") for name in ("ours", "reference"))
    np.testing.assert_array_equal(ours, reference)


@pytest.mark.parametrize("model", [genlace.LatentGraph, genlace.DistanceCCA, genlace.LinearCCA])
def test_an_estimator_shows_its_finding_in_a_notebook(graph, model):
    estimator = model()
    assert model.__name__ in estimator._repr_mimebundle_()["text/html"]
    estimator.findings_ = graph.findings_
    shown = estimator._repr_mimebundle_()["text/html"]
    assert "direct links were found" in shown
    assert "partial_correlation" in shown
    assert "sub-0" not in shown + repr(graph.findings_) + graph.findings_._repr_html_()
