"""What holds for the folder of every kind of result."""

import gzip
import re
from pathlib import Path

import pytest

KINDS = ["graph", "paper", "dcca", "scan", "connectivity", "replicate", "compare"]
OUTPUTS = Path(__file__).parents[2] / "docs" / "outputs"


@pytest.mark.parametrize("kind", KINDS)
def test_subjects_are_named_in_one_file_at_most(examples, kind):
    result = examples.result(kind)

    def text(path):
        if path.suffix == ".npz":
            return " ".join(str(array.tolist()) for array in result.arrays.values()).encode()
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    files = filter(Path.is_file, result.path.rglob("*"))
    naming = [path.name for path in files if re.search(rb"sub-\d{3}", text(path))]
    assert naming == ([] if kind == "compare" else ["subjects.tsv"])


@pytest.mark.parametrize("kind", KINDS)
def test_the_manual_defines_every_table_and_column(examples, kind):
    result = examples.result(kind)
    pages = [OUTPUTS / f"{name}.md" for name in ("folder", "biology", result.kind)]
    manual = " ".join(page.read_text("utf-8") for page in pages if page.exists())
    defined = set(re.findall(r"\w+", " ".join(re.findall("`+([^`]+)`+", manual))))
    missing = {
        name: lacking
        for name, table in result.tables.items()
        if (lacking := {name, *table.columns} - defined)
    }
    assert missing == {}
