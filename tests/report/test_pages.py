import base64
import html
import re
from xml.etree import ElementTree

import matplotlib as mpl
import pandas as pd
import pytest
from PIL import Image

import genlace
from genlace.report import write_report
from genlace.report.blocks import Link
from genlace.report.evidence import explain_inflation, inflation_caution
from genlace.report.tables import table


def prose(examples, kind, section=None):
    """What a reader sees of a page, or of one section."""
    page = examples.page(kind).read_text("utf-8")
    pattern = f'<section id="{section}">.*?</section>' if section else "<main>.*</main>"
    part = re.sub("<script.*?</script>", "", re.search(pattern, page, re.S)[0], flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def figures(examples, kind):
    return {path.stem for path in (examples.result(kind).path / "figures").iterdir()}


def test_graph_has_every_kind_of_table_and_figure_of_the_paper(examples):
    assert figures(examples, "graph") >= {
        *("brain", "network", "genotype_effects", "hubs", "networks", "pathways", "connectome"),
        *("group_effects", "manhattan", "qq"),
    }
    text = prose(examples, "graph")
    for title in ("Hub regions.", "Hub SNPs.", "Enriched gene sets.", "Global effects"):
        assert title in text
    assert "controls no error rate" not in text
    assert examples.page("graph").stat().st_size < 8_000_000


def test_dcca_shows_weights_null_shape_and_linear_cca(examples):
    assert figures(examples, "dcca") >= {
        "weights_1",
        "null_distribution",
        "dependence_1",
        "brain_1",
    }
    assert "Linear CCA" in prose(examples, "dcca", "evidence")


def test_each_figure_is_a_journal_sized_png_and_an_svg_with_live_text(examples):
    folder = examples.result("graph").path / "figures"
    for name in figures(examples, "graph"):
        with Image.open(folder / f"{name}.png") as image:
            assert image.width / image.info["dpi"][0] == pytest.approx(7.2, abs=0.01)
        assert ElementTree.parse(folder / f"{name}.svg").findall(".//{*}text")


def test_odd_names_stay_text_in_figures_and_come_back_unchanged(examples):
    result = examples.result("graph")
    drawing = ElementTree.parse(result.path / "figures" / "network.svg")
    assert set(examples.odd_names) <= {text.text for text in drawing.iterfind(".//{*}text")}
    assert "<script>alert" not in examples.page("graph").read_text("utf-8")
    assert set(examples.odd_names) <= set(genlace.load_result(result.path).edges["target"])


@pytest.mark.parametrize("kind", ["graph", "dcca", "scan", "connectivity", "replicate", "compare"])
def test_page_names_no_subject_and_no_folder(examples, kind):
    page = examples.page(kind).read_text("utf-8")
    images = [
        base64.b64decode(data).decode() for data in re.findall('xml;base64,([^"]+)"></', page)
    ]
    assert images
    for text in (page, *images):
        assert not re.search(r"sub-\d", text)
        assert str(examples.root) not in text


def test_empty_graph_says_what_it_could_have_shown_and_what_was_dropped(examples):
    result = examples.result("empty")
    assert result.edges.query("kind == 'snp-brain'").empty
    size = result.headline["detectable_correlation"]
    assert f"partial correlation of about {size:.2f}" in prose(examples, "empty", "direct-links")
    assert 'class="caution"' not in examples.page("empty").read_text("utf-8")
    assert "flat measure constant" in prose(examples, "empty", "what-went-in")
    assert examples.page("empty").stat().st_size < 1_000_000


def test_paper_preset_warns_first_and_its_methods_are_its_own(examples):
    text = prose(examples, "paper")
    assert text.index("controls no error rate") < text.index("SNP-brain network")
    paper, default = (prose(examples, kind, "methods") for kind in ("paper", "graph"))
    assert "graphical lasso" in paper
    assert "No covariates" in paper
    assert "held at" not in paper
    assert "graphical lasso" not in default
    assert "held at 5%" in default
    assert "adjusted for age" in default


@pytest.mark.parametrize("kind", ["graph", "paper", "dcca", "scan", "connectivity", "replicate"])
def test_every_citation_has_its_reference(examples, kind):
    text, references = prose(examples, kind, "methods").split("References")
    cited = re.findall(r"\((\w+)[^()]*, (\d{4})\)", text)
    assert cited
    for author, year in cited:
        assert re.search(rf"{author} [^()]*\({year}\)", references)


def test_the_folder_alone_gives_the_same_page_whatever_the_users_settings(examples, tmp_path):
    result = genlace.load_result(examples.result("empty").path)
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        before = dict(mpl.rcParams.copy())
        page = write_report(result, tmp_path)
        assert dict(mpl.rcParams.copy()) == before
    assert page.read_bytes() == examples.page("empty").read_bytes()


def test_inflation_is_explained_and_warned_of_only_when_it_can_be_judged():
    assert "no sign of confounding" in explain_inflation(1.02)
    assert "not adjusted for" in explain_inflation(1.4)
    assert "chance alone" in explain_inflation(1.4, n_tests=50)
    assert "cautious" in explain_inflation(0.7)
    assert inflation_caution(1.4, n_tests=5_000)
    assert not inflation_caution(1.4, n_tests=10)
    assert not inflation_caution(1.02, n_tests=5_000)


def test_only_web_addresses_become_links():
    frame = pd.DataFrame({"set": ["a", "b"], "url": ["https://example.org/a", "javascript:x()"]})
    rows = table("", frame, ["set"], links={"set": "url"}).rows
    assert rows == [(Link("a", "https://example.org/a"),), ("b",)]


def test_cells_keep_small_numbers_and_leave_missing_ones_blank():
    frame = pd.DataFrame(
        {
            "p_value": [3e-250, 0.0503, None],
            "beta": [0.000012, -1500.0, None],
            "position": pd.array([1_234_567, 5, None], dtype="Int64"),
            "genes": "",
        }
    )
    shown = table("", frame)
    assert shown.rows == [
        ("3.0e-250", "1.20e-05", "1,234,567"),
        ("0.0503", "\N{MINUS SIGN}1,500", "5"),
        ("", "", ""),
    ]
    extremes = pd.DataFrame({"p_value": [0.0], "odds_ratio": [float("inf")]})
    assert table("", extremes).rows == [("<1e-300", "\N{INFINITY}")]
    assert table("", frame, most=2).total == 3
    assert table("", frame.head(0)) is None
