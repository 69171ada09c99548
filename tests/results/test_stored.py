"""Every release must open the folders that earlier ones wrote. Never write those again."""

import shutil
from pathlib import Path

import pytest

import genlace
from genlace.results.record import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
KINDS = ["graph", "dcca", "scan", "connectivity", "replicate", "compare"]


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request):
    return STORED / f"format-{request.param}"


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_loads_and_is_drawn(stored, kind, tmp_path):
    result = genlace.load_result(stored / kind)
    assert result.kind == kind
    assert {name: len(table) for name, table in result.tables.items()} == {
        name: about["rows"] for name, about in result.run["tables"].items()
    }
    copy = shutil.copytree(stored / kind, tmp_path / kind)
    genlace.run("report", result=copy)
    assert result.summary[:20] in (copy / "report.html").read_text("utf-8")
    assert any((copy / "figures").iterdir())


@pytest.mark.parametrize("kind", ["graph", "dcca", "scan"])
def test_a_stored_result_can_be_enriched_and_compared(stored, kind):
    genes = genlace.load_result(stored / kind).genes["gene"]
    enrichment = genlace.enrich(stored / kind, {"all": genes}).query("set == 'all'")
    assert set(enrichment["size"]) == {len(genes)}
    counts = genlace.compare(stored / kind, stored / "graph").comparison
    assert counts["overlap"].sum() > 0
