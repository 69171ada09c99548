import re

import pytest

import genlace

# The types of table and figure in both papers' results on their cohorts.
SHOWN = {
    "graph": [
        *("Hub regions.", "Hub SNPs.", "Enriched gene sets.", "Enriched networks."),
        *("figure-networks", "figure-hubs"),
    ],
    "comparison": ["Counts and overlap."],
    "dcca": [
        *("The genes of component 1.", "The measures of component 1.", "Enriched gene sets."),
        *("figure-brain_1", "figure-pathways"),
    ],
    "connectivity": ["8-11", "13-16", "18-22", "<figure"],
}


def test_the_demo_shows_both_papers_and_says_what_it_found_of_the_truth(cli, tmp_path):
    outcome = cli("demo", "--out", tmp_path / "demo", "--seed", 5)
    assert outcome.exit_code == 0
    assert len(outcome.stderr.splitlines()) <= 6

    assert "sub-" not in (tmp_path / "demo/run.json").read_text()

    for name, titles in SHOWN.items():
        report = tmp_path / "demo" / name / "report.html"
        assert str(report) in outcome.stdout
        assert report.stat().st_size < 8_000_000
        page = report.read_text("utf-8")
        assert [title for title in titles if title not in page] == []

    found, planted = re.search(r"Found (\d+) of (\d+) planted SNP-brain", outcome.stdout).groups()
    links = genlace.load_result(tmp_path / "demo/graph").edges.query("kind == 'snp-brain'")
    assert 0.8 * int(planted) <= int(found) == pytest.approx(len(links), abs=4)
    assert re.search(r"Found [1-9]\d* of \d+ planted genetic features", outcome.stdout)
    assert "Found 4 of 4 planted connections" in outcome.stdout
