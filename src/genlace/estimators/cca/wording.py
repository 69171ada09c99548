"""The finding of a canonical analysis, and what the run decided, in plain words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from genlace.estimators.cca.evaluation import Evaluation
from genlace.estimators.cca.splits import HELD_OUT, Layout
from genlace.wording import counted


def summarise(headline: Mapping[str, Any]) -> str:
    """What was found, or why nothing is claimed."""
    genetic, brain, p = headline["genetic_unit"], headline["brain_unit"], headline["p_value"]
    subjects = f"{headline['n_subjects']:,} subjects"
    if headline["preset"]:
        return (
            "The published method gives a squared distance correlation of "
            f"{headline['training_correlation']:.3f} in the {subjects} that chose its weights, "
            f"with p = {p:.2g} by its t-test. Both look strong under independence too, so they "
            "are not evidence of a link."
        )
    measured = f"held-out correlation {headline['correlation']:z.3f}, p = {p:.2g}"
    if not headline["n_significant"]:
        return (
            f"No dependence was found between {counted(headline['n_genetic_features'], genetic)} "
            f"and {counted(headline['n_brain_features'], brain)} in {subjects} ({measured}), so no "
            "features are claimed. A weak dependence would need more subjects to show."
        )
    summary = (
        f"{counted(headline['n_genetic_selected'], genetic)} and "
        f"{counted(headline['n_brain_selected'], brain)} depend on each other in {subjects}"
    )
    if headline["n_significant"] > 1:
        summary += f", in {headline['n_significant']} components. The first has {measured}."
    else:
        summary += f" ({measured})."
    if (linear := headline["linear_p_value"]) is not None:
        verdict = "also finds a dependence" if linear <= headline["alpha"] else "finds none"
        summary += f" Linear CCA {verdict} (p = {linear:.2g})."
    return summary


def describe_test(result: Evaluation, layout: Layout, alpha: float, strictest: float) -> list[str]:
    """What limits the test, or the list of features."""
    notes = []
    if (families := np.bincount(layout.clusters)).max() > 1:
        notes.append(
            f"Each split keeps the {counted(int(sum(families > 1)), 'group')} of relatives whole. "
            "A group is permuted with others of its size, and its members with each other."
        )
    movable = sum(layout.exchange(blocks).movable for blocks in HELD_OUT[:3])
    if 2 * movable < layout.order.size:
        notes.append(
            f"Only {movable} subjects have a held-out partner of the same site, ancestry and "
            "family size to be permuted with, so the test has little power."
        )
    lenient = sum(level > strictest for level in result.levels)
    if result.p_values[0] <= alpha and 2 * lenient > len(result.levels):
        notes.append(
            "Most splits did better with more features than stand out from the noise one by one, "
            "so the dependence probably reaches beyond those listed."
        )
    return notes
