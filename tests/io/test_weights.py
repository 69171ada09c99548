import pytest

from genlace import InputError
from genlace.io.weights import read_weights

CATALOG = """\
DISEASE/TRAIT\tSTRONGEST SNP-RISK ALLELE\tPVALUE_MLOG\tOR or BETA
"Height\trs1-A\t9\t2
Weight\trs2-G\t12\t3
"""


def test_a_catalog_of_several_traits_needs_one_chosen(tmp_path):
    (tmp_path / "catalog.tsv").write_text(CATALOG)
    with pytest.raises(InputError, match=r"2 traits.*--trait"):
        read_weights(tmp_path / "catalog.tsv")
    weights = read_weights(tmp_path / "catalog.tsv", trait="height")
    assert (list(weights["id"]), weights.attrs["clump"]) == (["rs1"], True)
