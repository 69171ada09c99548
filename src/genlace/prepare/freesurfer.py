"""What the names of FreeSurfer's columns say about how to analyse them."""

import re

import numpy as np
import pandas as pd

from genlace.numerics.types import Floats, Mask

# Patterns see names in lower case with "_" for all punctuation, which R and Excel tend to change.
# Those without a "_" also match a name that is written as separate words.
_HEAD_SIZE = r"etiv|icv|tiv|(estimatedtotal)?intracranialvol(ume)?"
_WHOLE_VOLUME = (
    r"([lr]h)?(cortex|(cortical|cerebral)whitematter)vol|(subcort|total)grayvol"
    r"|(brainseg|supratentorial|mask)vol(notvent(surf|vox)?)?"
)
_WHOLE_AREA = r"[lr]h_whitesurfarea_area|[lr]surfarea"
_OTHER_SUMMARY = r"[lr]h_meanthickness_thickness|[lr]thickness|([lr]h)?surfaceholes|\w+_to_etiv"
_CORTICAL = r"[lr]h_\w+_(thickness|area|volume)"
_REGION_SIZE = (
    r"[lr]h_\w+_(area|volume)|[lr]_\w+_surfavg|[lr](latvent|thal|caud|put|pal|hippo|amyg|accumb)"
    r"|(left|right)_(lateral_ventricle|inf_lat_vent|cerebellum_(white_matter|cortex)|vessel"
    r"|thalamus(_proper)?|caudate|putamen|pallidum|hippocampus|amygdala|accumbens_area"
    r"|ventraldc|choroid_plexus)|x?(3rd|4th|5th)_ventricle|brain_stem|csf|optic_chiasm"
    r"|cc_(mid_)?(anterior|central|posterior)|((left|right)_)?(non_)?wm_hypointensities|wm_[lr]h_\w+"
)
_ANY_SIZE = r"(\w+_)?(vol|volume|area)(_\w+)?"
_FILE_NAME = re.compile(r" \(.*\)$")


def split_measures(
    brain: pd.DataFrame, design: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Part regions from whole-brain summaries, and adjust volumes and areas for head size.

    Returns the regions, the summaries, and notes. Columns that FreeSurfer did not name come back
    as they are. Setting ``brain.attrs["adjust_head_size"]`` to False leaves sizes unadjusted.
    Their slope on head size is taken with the covariates of ``design`` held fixed.
    """
    names = [
        re.sub(r"[\W_]+", "_", _FILE_NAME.sub("", str(name)).lower()) for name in brain.columns
    ]
    head = _matches(names, _HEAD_SIZE)
    summary = head | _matches(names, _WHOLE_VOLUME, _WHOLE_AREA, _OTHER_SUMMARY)
    cortical = _matches(names, _CORTICAL)
    sizes = _matches(names, _REGION_SIZE, _WHOLE_VOLUME, _WHOLE_AREA)
    if not (summary | cortical | sizes).any():
        return brain, brain.iloc[:, :0], []

    values, notes = brain.to_numpy(dtype=float, na_value=np.nan, copy=True), []
    if (absent := (values == 0) & (cortical | head)).any():
        values[absent] = np.nan
        notes.append(
            f"{absent.sum():,} zeros in cortical measures or head size were taken as missing, "
            "since FreeSurfer writes 0 for what it did not find."
        )
    if head.any():
        sizes |= _matches(names, _ANY_SIZE) & ~summary
    if sizes.any() and brain.attrs.get("adjust_head_size", True):
        notes.append(_adjust_sizes(values, sizes, head, brain.columns, design))

    measures = pd.DataFrame(values, index=brain.index, columns=brain.columns)
    if summary.all():
        return measures, measures.iloc[:, :0], notes
    if summary.any():
        listed = ", ".join(map(str, brain.columns[summary]))
        notes.append(f"Whole-brain summaries are not taken as regions: {listed}.")
    return measures.loc[:, ~summary], measures.loc[:, summary], notes


def _matches(names: list[str], *patterns: str) -> Mask:
    pattern = re.compile("|".join(patterns))
    return np.array(
        [
            bool(pattern.fullmatch(name) or pattern.fullmatch(name.replace("_", "")))
            for name in names
        ],
        dtype=bool,
    )


def _adjust_sizes(
    values: Floats, sizes: Mask, head: Mask, columns: pd.Index, design: pd.DataFrame | None
) -> str:
    """Take head size out of ``values`` in place, and say what was done."""
    usable = [c for c in np.flatnonzero(head) if pd.Series(values[:, c]).nunique() > 2]
    if not usable:
        return (
            "The brain table gives no head size (eTIV), so volumes and areas are adjusted for it "
            "only if it is a covariate."
        )
    head_size = values[:, usable[0]]
    known = np.isfinite(head_size)
    terms = np.column_stack([np.ones(len(values)), *([] if design is None else [design])])
    own_part = head_size - terms @ np.linalg.lstsq(terms[known], head_size[known])[0]
    if np.nanstd(own_part) < 1e-3 * np.nanstd(head_size):
        return "Head size is among the covariates, so every measure is adjusted for it."
    for column in np.flatnonzero(sizes):
        values[:, column] = _at_mean_head_size(values[:, column], head_size, terms)
    return f"{sizes.sum():,} volumes and areas were adjusted for head size ({columns[usable[0]]})."


def _at_mean_head_size(size: Floats, head_size: Floats, terms: Floats) -> Floats:
    known = np.isfinite(size) & np.isfinite(head_size)
    ties = np.unique(size[known], return_counts=True)[1].max(initial=0)
    # A structure that is mostly 0 would turn into a copy of head size.
    if 2 * ties >= known.sum() or np.ptp(head_size[known]) == 0:
        return size
    excess = (head_size - head_size[known].mean()) / head_size[known].std()
    slope = np.linalg.lstsq(np.column_stack([excess, terms])[known], size[known])[0][0]
    return size - slope * excess
