import io

import numpy as np
import pytest
from PIL import Image

KINDS = ["graph", "paper", "empty", "dcca", "scan", "connectivity", "replicate", "compare"]


def column(table, title):
    place = table.locator("th").all_inner_texts().index(title) + 1
    return table.locator(f"tbody td:nth-child({place})").all_inner_texts()


def numbers(cells):
    return [float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "")) for cell in cells]


@pytest.mark.parametrize("kind", KINDS)
def test_page_opens_with_its_finding_and_fits_a_phone_and_paper(open_report, examples, kind):
    page = open_report(kind)
    assert page.locator(".finding").first.inner_text() == examples.result(kind).summary
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.locator("figure img").count() > 0
    for media, width in (("screen", 360), ("print", 688)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(f"document.documentElement.scrollWidth <= {width}")


def test_sorting_and_searching_reach_every_one_of_5000_rows(open_report, examples):
    edges = examples.result("crowded").edges
    table = open_report("crowded").locator("#direct-links .table")
    assert "10 of 5,000 rows" in table.locator(".pager").inner_text()

    for ascending in (True, False):
        table.get_by_role("button", name="Partial r").click()
        ends = edges["partial_correlation"].sort_values(ascending=ascending).head(10)
        assert numbers(column(table, "Partial r")) == pytest.approx(list(ends), abs=5e-4)
    table.get_by_role("button", name="p", exact=True).click()
    assert numbers(column(table, "p"))[0] == pytest.approx(edges["p_value"].min(), rel=0.05, abs=0)

    snp = edges["source"].iloc[-1]
    table.get_by_role("searchbox").fill(snp.upper())
    table.get_by_role("button", name="Show more").click()
    assert column(table, "SNP") == [snp] * edges["source"].eq(snp).sum()
    table.get_by_role("searchbox").fill("no such thing")
    assert table.locator(".pager").inner_text().strip() == "No row matches."


def test_3d_view_turns_and_names_a_region_inside_the_brain(open_report, examples):
    page = open_report("graph")
    stage = page.locator(".stage")
    stage.scroll_into_view_if_needed()
    page.get_by_role("button", name="Top", exact=True).click()

    def hub():
        """Where the one amber marker is on the screen, above the legend."""
        red, _, blue = np.asarray(Image.open(io.BytesIO(stage.screenshot())), int)[:-50].T[:3]
        x, y = np.nonzero(red - blue > 70)
        assert x.size
        box = stage.bounding_box()
        return np.array([box["x"] + x.mean(), box["y"] + y.mean()])

    before = hub()
    page.mouse.move(*before, steps=2)
    (name,) = examples.result("graph").hubs.query("kind == 'measure'")["node"]
    assert name in examples.odd_names
    assert page.locator(".hovertext").text_content().startswith(name)

    def distance_after_drag():
        page.mouse.move(*before)
        page.mouse.down()
        page.mouse.move(*(before + 120), steps=3)
        page.mouse.up()
        return np.linalg.norm(hub() - before)

    # How far an instant drag turns the view depends on timing, and is now and then almost nothing.
    assert any(distance_after_drag() > 5 for _ in range(4))


def test_odd_names_stay_text_in_the_page(open_report, examples):
    table = open_report("graph").locator("#direct-links .table")
    table.get_by_role("button", name="Show more").click()
    assert set(examples.odd_names) <= set(column(table, "Measure"))
