import shutil

import pytest
from numpy.testing import assert_allclose

from validation.scan_peers import t_values_beside_plink


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
@pytest.mark.usefixtures("shared_data")
def test_linear_t_values_match_plink(tmp_path):
    ours, theirs = t_values_beside_plink(tmp_path, seed=0)
    assert ours.size == 3 * 17_097
    assert_allclose(ours, theirs, atol=1e-4, rtol=0)
