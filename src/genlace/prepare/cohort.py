"""The one way from a researcher's inputs to a cohort. Every estimator calls it."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import Cohort, Genotypes
from genlace.errors import InputError
from genlace.numerics.types import Floats, Ints, Mask
from genlace.parallel import serial_blas
from genlace.prepare.alignment import Match, match_subjects, refuse_transposed
from genlace.prepare.ancestry import ancestry_clusters, ancestry_components
from genlace.prepare.arguments import Labelled, label_inputs, source_of
from genlace.prepare.covariates import describe_subjects, independent_columns
from genlace.prepare.features import drop_unusable_measures, drop_unusable_snps
from genlace.prepare.freesurfer import split_measures
from genlace.prepare.kinship import find_relatives
from genlace.prepare.loci import prune
from genlace.prepare.panel import Panel, sample_panel
from genlace.prepare.quality import too_many_missing
from genlace.prepare.sex import sex_from_x
from genlace.wording import counted

logger = logging.getLogger(__name__)

FEWEST_SUBJECTS = 20
_SUBJECTS_FOR_PRUNING = 1_500
_MOST_MARKERS = 10_000
_LARGE_COHORT = 2_000
# Among a handful of SNPs, one gap is a large share but no sign of a bad sample.
_FEWEST_FAILED_CALLS = 10


@serial_blas()
def prepare_cohort(
    genotypes: Any,
    brain: Any,
    covariates: Any = None,
    *,
    adjust: str | Sequence[str] | None = None,
    site: Any = None,
    family: Any = None,
    group: Any = None,
    bands: str | None = None,
    pcs: int | None = None,
    screen_snps: bool = True,
) -> Cohort:
    """Match subjects by ID, check quality, and work out covariates, ancestry and kinship.

    ``site``, ``family`` and ``group`` are each a covariate's name, a Series or an array. Without
    ``screen_snps`` the SNPs stay unread and unlisted, for a caller that screens block by block.
    """
    roles = {"site": site, "family": family, "group": group}
    inputs = label_inputs(genotypes, brain, covariates, **roles)
    match, genotypes, brain, covariates = _align(inputs)
    panel = sample_panel(genotypes)
    faults = _subject_faults(brain, panel)
    kept = faults == ""
    subjects = match.subjects[kept]
    _require_subjects(inputs, matched=kept.size, usable=subjects.size)
    genotypes, panel = genotypes.select(subjects=kept), panel.for_subjects(kept)

    names = {
        role: _role_column(role, inputs) if role in inputs.series else roles[role] for role in roles
    }
    described = describe_subjects(covariates[kept], subjects, adjust=adjust, bands=bands, **names)
    regions, summaries, brain_notes = split_measures(brain[kept], described.design)
    regions, summaries, measures = drop_unusable_measures(regions, summaries, brain)

    scores = _pruned_scores(panel)
    components, ancestry_note = ancestry_components(scores, pcs)
    ancestry = pd.DataFrame(components, index=subjects).rename(
        columns=lambda k: f"ancestry {k + 1}"
    )
    relatives, kinship_note = find_relatives(scores, components, panel.markers, described.family)
    genetic_notes = () if genotypes.continuous.all() else (ancestry_note, kinship_note)

    sex = sex_from_x(
        genotypes, pd.concat([described.design, described.group_design], axis=1), panel.norms
    )
    adjusted_for = [*described.adjusted_for, *sex.columns]
    adjusted_for += [] if described.group is None else [str(described.group.name)]
    adjusted_for += [counted(ancestry.shape[1], "ancestry component")] if components.size else []
    cohort = Cohort(
        genotypes=genotypes,
        brain=regions,
        summaries=summaries,
        design=independent_columns(
            [described.design, sex, described.group_design, ancestry], subjects
        ),
        ancestry=ancestry,
        strata=_strata(described.site, components),
        group=described.group,
        relatives=relatives,
        snp_norms=panel.norms,
        features=pd.concat([measures, described.features], ignore_index=True),
        subjects=_subject_table(match, faults),
        adjusted_for=tuple(adjusted_for),
        notes=(
            *genotypes.notes,
            *brain.attrs.get("notes", ()),
            *covariates.attrs.get("notes", ()),
            *match.notes,
            *brain_notes,
            *described.notes,
            *genetic_notes,
        ),
    )
    _require_freedom(cohort)
    for note in cohort.notes:
        logger.info(note)
    if adjusted_for:
        logger.info("Adjusting for %s.", ", ".join(adjusted_for))
    return drop_unusable_snps(cohort) if screen_snps else cohort


def most_markers(subjects: int) -> int:
    """How many LD-pruned SNPs serve to find ancestry and relatives."""
    return _MOST_MARKERS if subjects <= _LARGE_COHORT else _MOST_MARKERS // 2


def _role_column(role: str, inputs: Labelled) -> str:
    """A name for a site, family or group that was given as values, unlike any covariate's."""
    taken = inputs.covariates is not None and role in inputs.covariates
    return f"{role} (given)" if taken else role


def _align(inputs: Labelled) -> tuple[Match, Genotypes, pd.DataFrame, pd.DataFrame]:
    """The subjects that every input has, and the inputs in their order."""
    genotypes = inputs.genotypes
    tables = {"brain": inputs.brain, "covariates": inputs.covariates, **inputs.series}
    tables = {role: table for role, table in tables.items() if table is not None}
    sources, names = {genotypes.name: genotypes.subjects}, {}
    for role, table in tables.items():
        name = source_of(table, role)
        names[role] = f"{name} ({role})" if name in sources else name
        sources[names[role]] = table.index
    for role in sorted(tables.keys() - inputs.series.keys()):
        refuse_transposed(names[role], tables[role], genotypes.subjects)
    family_ids = genotypes.file_family_ids
    match = match_subjects(sources, None if family_ids is None else family_ids[genotypes.rows])
    aligned = {
        role: table.iloc[match.rows[names[role]]].set_axis(match.subjects)
        for role, table in tables.items()
    }
    nothing = pd.DataFrame(index=match.subjects)
    given = {_role_column(role, inputs): aligned[role] for role in inputs.series}
    covariates = aligned.get("covariates", nothing).assign(**given)
    genotypes = genotypes.select(subjects=match.rows[genotypes.name])
    return match, genotypes, aligned.get("brain", nothing), covariates


def _subject_faults(brain: pd.DataFrame, panel: Panel) -> np.ndarray:
    """Why each subject is dropped, or ""."""
    rates, calls = panel.missing_rates, max(panel.sampled, 1)
    excess = too_many_missing(rates, float(np.median(rates)), calls)
    faults = {
        "no measures": brain.isna().all(axis=1).to_numpy() & (brain.shape[1] > 0),
        "low call rate": (rates == 1) | (excess & (rates * calls >= _FEWEST_FAILED_CALLS)),
        "same genotypes and measures as another subject": _copies(brain, panel),
    }
    return np.select(list(faults.values()), list(faults), "")


def _copies(brain: pd.DataFrame, panel: Panel) -> Mask:
    """Subjects entered twice. Identical twins differ in their measures, and so are not copies."""
    copies = np.zeros(len(brain), dtype=bool)
    if len(panel.calls) < 50 or brain.columns.empty:
        return copies
    keys = pd.util.hash_pandas_object(brain, index=False).to_numpy()
    _, firsts, inverse, counts = np.unique_all(keys)
    # Ratings and other coarse measures coincide by chance.
    if counts.size < 0.4 * len(brain):
        return copies
    for subject in np.flatnonzero(firsts[inverse] != np.arange(len(brain))):
        pair = panel.calls[:, [subject, firsts[inverse[subject]]]]
        pair = pair[(pair >= 0).all(axis=1)]
        copies[subject] = (pair[:, 0] != pair[:, 1]).sum() < 0.02 * len(pair)
    return copies


def _require_subjects(inputs: Labelled, *, matched: int, usable: int) -> None:
    if usable >= FEWEST_SUBJECTS:
        return
    tables = {"brain": inputs.brain, "covariates": inputs.covariates}
    sizes = [f"{inputs.genotypes.name} has {inputs.genotypes.shape[0]}"] + [
        f"{source_of(table, role)} has {len(table)}"
        for role, table in tables.items()
        if table is not None
    ]
    lost = f", and {usable} of those have usable data" if usable < matched else ""
    raise InputError(
        f"Too few subjects: {', '.join(sizes)}; {matched} are in all of them{lost}. At least "
        f"{FEWEST_SUBJECTS} are needed. Check that rows are subjects and that their IDs agree."
    )


def _require_freedom(cohort: Cohort) -> None:
    subjects, terms = cohort.design.shape
    if subjects - terms < FEWEST_SUBJECTS - 5:
        raise InputError(
            f"Adjusting for {', '.join(cohort.adjusted_for)} takes {terms} terms, too many for "
            f"{subjects} subjects. Choose fewer with --adjust or --pcs."
        )


def _pruned_scores(panel: Panel) -> Floats:
    """Standardised markers in little LD, so that no component or kinship rests on one locus."""
    markers, subjects = panel.calls.shape
    some = slice(None, None, -(-subjects // _SUBJECTS_FOR_PRUNING))
    chromosomes = pd.factorize(panel.markers.variants["chromosome"])[0]
    kept = prune(panel.scores(np.arange(markers), some), chromosomes)
    if kept.size > (most := most_markers(subjects)):
        kept = kept[np.linspace(0, kept.size - 1, most).astype(int)]
    return panel.scores(kept)


def _strata(sites: Ints, components: Floats) -> Ints:
    clusters = ancestry_clusters(components)
    return pd.factorize(sites * (clusters.max() + 1) + clusters)[0]


def _subject_table(match: Match, faults: np.ndarray) -> pd.DataFrame:
    table = match.table.copy()
    reasons = table["subject"].map(dict(zip(match.subjects, faults, strict=True)))
    dropped = table["kept"] & reasons.fillna("").ne("")
    table.loc[dropped, "kept"] = False
    table.loc[dropped, "reason"] = reasons[dropped]
    return table
