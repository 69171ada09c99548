"""Each link's slope in each group, and whether the slopes differ."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from genlace.estimators.graph.columns import Columns
from genlace.numerics.fdr import q_values
from genlace.numerics.forward import padded
from genlace.numerics.tails import Z_95
from genlace.numerics.types import Floats


def compare_groups(
    links: pd.DataFrame, columns: Columns, group: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The links with the test of a difference, and a row for each link and group."""
    pairs = links[["first", "second"]].to_numpy()
    given = padded(links["given"].tolist())
    tests = {
        str(name): columns.variables.for_subjects(rows).test(pairs, given)
        for name, rows in group.groupby(group).indices.items()
    }
    effects = pd.concat(
        pd.DataFrame(
            {
                "source": pd.array(columns.names[pairs[:, 0]], dtype="str"),
                "target": pd.array(columns.names[pairs[:, 1]], dtype="str"),
                "kind": links["kind"],
                "group": name,
                "n": test.n,
                "partial_correlation": test.correlation,
                "slope": test.slope,
                "ci_low": test.slope - Z_95 * test.standard_error,
                "ci_high": test.slope + Z_95 * test.standard_error,
            }
        )
        for name, test in tests.items()
    )
    slopes, errors = np.swapaxes(
        [(test.slope, test.standard_error) for test in tests.values()], 0, 1
    )
    links = links.assign(group_p_value=_heterogeneity(slopes, errors))
    by_kind = links.groupby("kind")["group_p_value"].transform(lambda p: q_values(p.to_numpy()))
    return links.assign(group_q_value=by_kind), effects.sort_index(kind="stable", ignore_index=True)


def _heterogeneity(slopes: Floats, errors: Floats) -> Floats:
    """Cochran's test over the first axis. A group that could not be fitted is left out."""
    fitted = ~np.isnan(slopes * errors)
    weights, slopes = np.where(fitted, errors**-2.0, 0), np.where(fitted, slopes, 0)
    pooled = (weights * slopes).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
    degrees = fitted.sum(axis=0) - 1
    spread = (weights * (slopes - pooled) ** 2).sum(axis=0)
    return np.where(degrees > 0, chdtrc(np.maximum(degrees, 1), spread), np.nan)
