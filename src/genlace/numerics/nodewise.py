"""Nodewise regression: each variable's lasso on all the others, along a path of penalties."""

import numpy as np
from scipy import sparse

from genlace.numerics.lasso import regress_nodes, scratch_space
from genlace.numerics.precision import Fit, to_sparse
from genlace.numerics.types import Floats, Mask
from genlace.parallel import map_blocks, spans

_TOLERANCE = 1e-5
_SMALLEST_RESIDUAL = 1e-3
_BLOCK_CELLS = 2**20


def nodewise_path(matrix: Floats, penalties: Floats) -> list[Fit | None]:
    """One fit for each of the falling ``penalties``, or None where it did not converge.

    An edge is present when either of its two regressions has it.
    """
    p = len(matrix)
    single = matrix.astype(np.float32)
    tolerance = _TOLERANCE * matrix.diagonal().min()

    def regress(nodes: slice) -> tuple[sparse.csr_array, Floats, Mask]:
        # Single precision is twice as fast, and enough unless coefficients are huge.
        for gram in (single, matrix):
            paths = np.zeros((len(penalties), nodes.stop - nodes.start, p), dtype=gram.dtype)
            solved = np.ones(len(penalties), dtype=bool)
            regress_nodes(
                gram, nodes.start, penalties, tolerance, paths, solved, scratch_space(gram)
            )
            variances = gram.diagonal()[nodes] - np.einsum("snk,nk->sn", paths, gram[nodes])
            if solved.all() and np.all(variances > _SMALLEST_RESIDUAL * gram.diagonal()[nodes]):
                break
        return to_sparse(paths.reshape(-1, p)), variances.astype(float), solved

    blocks = spans(p, min(max(1, _BLOCK_CELLS // (p * len(penalties))), 64))
    parts, variances, solved = zip(*map_blocks(regress, blocks), strict=True)
    stacked, variances = sparse.vstack(parts, format="csr"), np.hstack(variances)
    steps = np.concatenate([np.repeat(range(len(penalties)), at.stop - at.start) for at in blocks])
    converged = np.all(solved, axis=0) & np.all(variances > 0, axis=1)
    return [
        _as_fit(stacked[steps == step], variances[step]) if converged[step] else None
        for step in range(len(penalties))
    ]


def _as_fit(coefficients: sparse.csr_array, variances: Floats) -> Fit:
    coefficients.data /= np.repeat(-2 * variances, np.diff(coefficients.indptr))
    return Fit(coefficients + coefficients.T + sparse.diags_array(1 / variances, format="csr"))
