"""One real result of each kind, made on first use, and a browser to open its page in."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import genlace
from genlace.interpret.biology import add_biology
from genlace.io.simulations import write_simulation
from genlace.prepare.atlas import power_atlas
from genlace.report import write_report

# Markup, a spreadsheet's formula, and TeX that matplotlib cannot parse.
ODD_NAMES = ["<script>alert(1)</script>", "=1+1", r"$\oops{$", "<img src=x onerror=alert(1)>"]


class Examples:
    odd_names = ODD_NAMES

    def __init__(self, root):
        self.root = root
        self.result = cache(lambda name: getattr(self, f"_{name}")(root / name))
        cohort = genlace.simulate.cohort(600, 30, effect=0.45, seed=1)
        links = cohort.truth.query("kind == 'snp-brain'")["target"].value_counts().index
        kept = links.append(cohort.brain.columns[::7]).unique()
        names = dict(zip(links, ODD_NAMES, strict=False))
        self.subjects = cohort.brain.index
        self.files = write_simulation(cohort, root)
        brain = cohort.brain[kept].rename(columns=names)
        brain[:500].to_csv(self.files["brain"], sep="\t")
        brain[500:].to_csv(root / "second.csv")
        self.files["atlas"] = root / "atlas.csv"
        atlas = power_atlas().replace({"region": names}).drop(columns=["label", "anatomy"])
        atlas.to_csv(self.files["atlas"], index=False)

    def page(self, name):
        return self.result(name).path / "report.html"

    def _graph(self, out):
        return genlace.run("graph", **self.files, group="sex", out=out)

    def _paper(self, out):
        files = {key: self.files[key] for key in ("genotypes", "brain")}
        return genlace.run("graph", **files, preset="paper", out=out)

    def _empty(self, out):
        noise = np.random.default_rng(0).standard_normal((60, 3))
        brain = pd.DataFrame(noise, self.subjects[:60], ["a", "b", "c"]).assign(flat=1.0)
        brain.to_csv(self.root / "noise.csv")
        files = {"genotypes": self.files["genotypes"], "brain": self.root / "noise.csv"}
        return genlace.run("graph", **files, out=out)

    def _crowded(self, out):
        """The graph with 5,000 SNP-brain edges, which no small cohort gives."""
        graph = self.result("graph")
        pairs = graph.tests.sample(5_000, random_state=0, ignore_index=True)
        edges = graph.edges.query("kind == 'snp-brain'").sample(5_000, replace=True, random_state=0)
        edges = edges.reset_index(drop=True).assign(
            source=pairs["snp"],
            locus=pairs["snp"],
            target=pairs["measure"],
            partial_correlation=pairs["partial_correlation"],
            conditional_only=False,
        )
        headline = {**graph.headline, "snp_brain_edges": len(edges)}
        tables = {**graph.tables, "edges": edges, "groups": graph.groups.head(0)}
        result = add_biology(replace(graph, tables=tables, headline=headline, path=out))
        out.mkdir()
        write_report(result, out)
        return result

    def _dcca(self, out):
        return genlace.run("dcca", **self.files, out=out)

    def _scan(self, out):
        return genlace.run("scan", **self.files, out=out)

    def _replicate(self, out):
        files = {"genotypes": self.files["genotypes"], "brain": self.root / "second.csv"}
        return genlace.run("replicate", result=self.result("graph").path, **files, out=out)

    def _compare(self, out):
        first, second = (self.result(name).path for name in ("graph", "paper"))
        return genlace.run("compare", first=first, second=second, out=out)

    def _connectivity(self, out):
        folder = self.root / "series"
        genlace.run("simulate", design="timeseries", subjects=30, out=folder)
        files = {name: folder / f"{name}.tsv" for name in ("labels", "covariates")}
        series = str(folder / "timeseries")
        return genlace.run(
            "connectivity", timeseries=series, **files, group="sex", splits=2, out=out
        )


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return Examples(tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def open_report(browser, examples):
    """Open a page. The test fails if it logs an error, opens a dialog or asks for any file."""
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_default_timeout(120_000)
    faults = []

    def requested(request):
        if not request.url.startswith(("data:", "blob:")) and not request.is_navigation_request():
            faults.append(f"request: {request.url}")

    page.on("request", requested)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))

    def visit(name):
        page.goto(examples.page(name).as_uri())
        return page

    yield visit
    page.close()
    assert faults == []
