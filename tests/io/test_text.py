import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from genlace.io.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(cell=st.text(st.characters(exclude_categories=["Cc", "Cs"])))
@example(cell="APOE ε4")
@example(cell="µm³ ±5°")
@example(cell="coding: cp1252 é")
def test_any_unicode_text_is_read_exactly(tmp_path_factory, encoding, cell):
    path, text = tmp_path_factory.getbasetemp() / "unicode.csv", f"id,{cell}\ns1,1\n"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("cell", ["Zürich", "µm³ ±5°", "\N{EN DASH} 5 €", "é"])
@pytest.mark.parametrize("rows", [0, 5000])
def test_a_windows_file_is_read_wherever_its_first_accent_is(tmp_path, cell, rows):
    text = "id,site\n" + "s,x\n" * rows + f"s1,{cell}\n"
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.csv") == text
