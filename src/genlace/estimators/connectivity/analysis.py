"""Linear and distance CCA between every two brain networks, overall and by group."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genlace.association.resampling import deal_folds
from genlace.data import Findings
from genlace.errors import InputError
from genlace.estimators.connectivity.crossfit import Correlations, Networks
from genlace.estimators.connectivity.groups import adjustment_notes, group_design, usable_groups
from genlace.estimators.connectivity.inference import compare_groups, summarise_connections
from genlace.estimators.connectivity.moments import LAYERS, METHODS, subject_moments
from genlace.estimators.connectivity.selection import (
    FEWEST_SUBJECTS,
    Selection,
    select,
    with_columns,
)
from genlace.estimators.connectivity.series import gather
from genlace.numerics.fdr import q_values
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import run_blocks, serial_blas
from genlace.prepare.covariates import Description, describe_subjects

logger = logging.getLogger(__name__)


@serial_blas()
def connectivity(
    timeseries: Any,
    networks: Any = None,
    covariates: Any = None,
    *,
    group: Any = None,
    bands: str | None = None,
    adjust: str | Sequence[str] | None = None,
    site: Any = None,
    family: Any = None,
    splits: int = 10,
    fdr: float = 0.05,
    random_state: int | None = 0,
) -> Findings:
    """Measure and test the connection between every two networks, in held-out subjects.

    Parameters
    ----------
    timeseries
        A mapping from each subject to a time points x regions table, or a list of such tables.
        Lengths may differ, and a table that names no regions may be either way round.
    networks
        Each region's network: a list in the regions' order, a mapping by name, or a table with the
        columns region and network; or a mapping from each network to its regions.
        Regions named as in the Power atlas need none.
    covariates
        Subjects x covariates. Differences between groups are adjusted for them.
    group, site, family
        The name of a covariate, or each subject's value. Families stay whole in the splits, and
        count as one observation.
    bands
        Cuts a numeric ``group`` into bands of completed years, as in ``"8-11,13-16"``.
    adjust
        The covariates to adjust for. The default is all.
    splits
        How many times half of the subjects give the weights. Halves are used both ways round.
    fdr
        False discovery rate, for the counts in the headline.
    random_state
        Seed for the splits.

    Returns
    -------
    Findings
        Its ``tables`` are ``connectivity``, ``differences`` (with groups), ``region_weights``,
        ``features`` and ``subjects``.
    """
    if splits < 2 or splits % 2:
        raise InputError(f"--splits is {splits}. Each half is used both ways, so give 2, 4, 6, ...")
    if not 0 < fdr <= 0.5:
        raise InputError(f"fdr is {fdr}. Give a rate above 0 and at most 0.5, such as 0.05.")
    if adjust not in (None, "none") and group is None:
        raise InputError("--adjust applies to differences between groups. Name them with --group.")
    recordings = gather(timeseries, networks)
    covariates, roles = with_columns(
        covariates, pd.Index(list(recordings.runs)), group=group, site=site, family=family
    )
    chosen = select(recordings, covariates)
    ids = chosen.covariates.index
    # Without groups nothing is adjusted, so no covariate need be fit for that.
    asked = adjust if roles["group"] else "none"
    about = describe_subjects(chosen.covariates, ids, adjust=asked, bands=bands, **roles)
    families = np.arange(len(ids)) if about.family is None else about.family
    groups, notes = usable_groups(about, families)
    design = group_design(about, groups)
    notes = [*chosen.notes, *notes, *adjustment_notes(about, groups)]
    for note in notes:
        logger.info(note)

    rng = np.random.default_rng(random_state)
    members = {"all": np.arange(len(ids))}
    members |= {name: np.flatnonzero(groups == name) for name in groups.categories}
    halves = {
        name: _halves(about.site[own], families[own], splits, rng) for name, own in members.items()
    }
    model = Networks(_moments(chosen), list(chosen.networks.values()))
    names = list(chosen.networks)
    tests = pd.DataFrame(
        [(names[a], names[b], method) for method in METHODS for a, b in model.pairs],
        columns=["network_a", "network_b", "method"],
    )
    rows, tables = {}, {}
    for name, own in members.items():
        found = model.cross_fit(own, halves[name], f"Fitting {name}")
        rows[name] = _with_q(tests.join(summarise_connections(found, halves[name], families[own])))
        if name == "all" and len(groups.categories):
            tables["differences"] = _differences(
                tests, found, halves[name], groups, design, families
            )
    tables = {
        "connectivity": pd.concat(rows, names=["group"]).reset_index(0).reset_index(drop=True),
        **tables,
        "region_weights": _region_weights(model, chosen),
        "features": pd.concat([chosen.features, _covariate_rows(about)], ignore_index=True),
        "subjects": _with_groups(chosen.subjects, groups, ids),
    }
    headline = {
        "n_subjects": len(ids),
        "n_regions": len(chosen.columns),
        "networks": names,
        "groups": {name: len(members[name]) for name in groups.categories},
        "splits": splits,
        "fdr": fdr,
        "pairs": len(model.pairs),
        "connected": {m: _count(rows["all"][tests["method"] == m], fdr) for m in METHODS},
        "differences": _count(tables["differences"], fdr) if "differences" in tables else None,
        "adjusted_for": list(about.adjusted_for) if "differences" in tables else [],
    }
    return Findings("connectivity", _summary(headline), headline, tables, notes=notes)


def _moments(chosen: Selection) -> Floats:
    size = len(chosen.columns)
    moments = np.empty((len(chosen.runs), len(LAYERS), size, size), np.float32)

    def fill(subject: int) -> None:
        moments[subject] = subject_moments([run[:, chosen.columns] for run in chosen.runs[subject]])

    run_blocks(fill, range(len(moments)), label="Measuring subjects")
    return moments


def _halves(sites: Ints, families: Ints, splits: int, rng: np.random.Generator) -> Mask:
    """Splits x subjects: who gives the weights."""
    first = np.array([deal_folds(sites, families, 2, rng) == 0 for _ in range(splits // 2)])
    training = np.concatenate([first, ~first])
    if min(np.unique(families[half]).size for half in training) < FEWEST_SUBJECTS // 2:
        raise InputError(
            f"{len(families)} subjects in {np.unique(families).size} families cannot be halved "
            f"with {FEWEST_SUBJECTS // 2} families on each side. Check the --family column."
        )
    return training


def _differences(
    tests: pd.DataFrame,
    found: Correlations,
    training: Mask,
    groups: pd.Categorical,
    design: Floats,
    families: Ints,
) -> pd.DataFrame:
    """Weights that never saw the groups measure everyone alike."""
    grouped = ~groups.isna()
    observed = found.observed[: len(METHODS)].mean(axis=2, where=~training)
    held_out = np.concatenate(observed + found.shortfall)[:, grouped]
    compared = compare_groups(held_out, groups.dropna(), design, families[grouped])
    joined = {pair: tests.join(table) for pair, table in compared.items()}
    table = pd.concat(joined, names=["group_a", "group_b"]).reset_index([0, 1])
    return _with_q(table.reset_index(drop=True))


def _with_q(table: pd.DataFrame) -> pd.DataFrame:
    place = table.columns.get_loc("p_value") + 1
    table.insert(place, "q_value", q_values(table["p_value"].to_numpy()))
    return table


def _region_weights(model: Networks, chosen: Selection) -> pd.DataFrame:
    names, regions = list(chosen.networks), chosen.features["feature"].to_numpy()[chosen.columns]
    rows = [
        (names[pair[0]], names[pair[1]], method, region, names[network], weight)
        for number, method in enumerate(METHODS)
        for pair in model.pairs
        for network, side in zip(pair, model.weights(number, pair), strict=True)
        for region, weight in zip(regions[model.members[network]], side, strict=True)
    ]
    columns = ["network_a", "network_b", "method", "feature", "network", "weight"]
    return pd.DataFrame(rows, columns=columns)


def _covariate_rows(about: Description) -> pd.DataFrame:
    rows = about.features.assign(region="", network="", anatomy="")
    return rows if about.group is not None else rows.replace("not in --adjust", "no groups to test")


def _with_groups(subjects: pd.DataFrame, groups: pd.Categorical, ids: pd.Index) -> pd.DataFrame:
    named = subjects["subject"].map(pd.Series(groups, ids.astype(str)).astype("str"))
    return subjects.assign(group=named.fillna(""))[
        ["subject", "kept", "reason", "group", "time_points"]
    ]


def _count(table: pd.DataFrame, fdr: float) -> int:
    return int((table["q_value"] <= fdr).sum())


def _summary(headline: dict[str, Any]) -> str:
    linear, distance = headline["connected"].values()
    words = (
        f"In {headline['n_subjects']:,} subjects, linear CCA connects {linear:,} of "
        f"{headline['pairs']:,} pairs of networks and distance CCA {distance:,}, at a false "
        f"discovery rate of {headline['fdr']:g}."
    )
    if not linear + distance:
        words += " No connection held up in held-out subjects; the intervals show how weak any is."
    if (count := headline["differences"]) is not None:
        verdict = f"{count:,} of the tests show" if count else "No test shows"
        words += f" {verdict} a difference between the groups {', '.join(headline['groups'])}."
    return words
