"""The scan beside other programs, on real genotypes."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from validation.scan_peers import scores_beside_plink, strengths_beside_gemma, t_values_beside_plink

pytestmark = pytest.mark.usefixtures("shared_data")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("plink2")
def test_linear_t_values_match_plink(tmp_path):
    ours, theirs = t_values_beside_plink(tmp_path, seed=0)
    assert ours.size > 50_000
    assert_allclose(ours, theirs, atol=1e-4, rtol=0)


@needs("plink2")
def test_a_score_matches_plinks_whichever_allele_its_weights_name(tmp_path):
    assert_allclose(*scores_beside_plink(tmp_path, seed=0), atol=1e-4, rtol=1e-5)


@needs("gemma")
def test_the_mixed_model_agrees_with_gemma(tmp_path):
    [(_, ours, theirs)] = strengths_beside_gemma(tmp_path, {"CD8": "17"}, slice(None, None, 3))
    assert theirs.max() > 4
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99
    assert ours.max() == pytest.approx(theirs.max(), rel=0.1)
