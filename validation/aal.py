"""The 116 AAL regions grouped by lobe and side. The grouping is model-labelled."""

import pandas as pd

# The last region of each lobe. Odd numbers are on the left.
_LOBES = {
    "Frontal": 28,
    "Limbic": 42,
    "Occipital": 56,
    "Parietal": 70,
    "Subcortical": 78,
    "Temporal": 90,
    "Cerebellum": 108,
}


def lobes():
    """Each region's lobe and side, by its number. The vermis has no side, and is left out."""
    numbers = pd.RangeIndex(1, 117, name="label")
    lobe = pd.Series(pd.cut(numbers, [0, *_LOBES.values()], labels=list(_LOBES)), numbers)
    side = pd.Series([" R", " L"] * 59)[numbers]
    return (lobe.astype("str") + side).fillna("").rename("network")
