"""The regions that genlace knows by name, and the matching of measures to an atlas."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.prepare.freesurfer_names import describe_freesurfer
from genlace.prepare.freesurfer_places import place_of

COORDINATES = ["x", "y", "z"]
REGION_COLUMNS = [*COORDINATES, "network", "anatomy"]
STRUCTURES = {3: "Hippocampus", 4: "Amygdala", 5: "Basal ganglia", 6: "Thalamus", 7: "Cerebellum"}

_FURTHEST_MM = 15


def power_atlas() -> pd.DataFrame:
    """The 264 regions of Power et al. (2011), each with its nearest Seitzman (2018) network.

    Regions outside the cortex take the name of their structure as their network.
    """
    return _read_power_atlas().copy()


def nilearn_folder() -> Path:
    """Where nilearn is. Importing it takes seconds, and often only its files are needed."""
    spec = find_spec("nilearn")
    assert spec and spec.origin  # noqa: PT018
    return Path(spec.origin).parent


@cache
def _read_power_atlas() -> pd.DataFrame:
    folder = nilearn_folder() / "datasets" / "data"
    power = pd.read_csv(folder / "power_2011.csv", header=0, names=["label", *COORDINATES])
    seitzman = pd.read_csv(folder / "seitzman_2018_ROIs_300inVol_MNI_allInfo.txt", sep=" ")
    structures = np.loadtxt(folder / "seitzman_2018_ROIs_anatomicalLabels.txt", int, skiprows=1)

    words = seitzman["netName"].str.replace(r"\B([A-Z])", r" \1", regex=True).str.capitalize()
    names = words.str.replace(r"^(Cingulo|Fronto|Parieto) ", r"\1-", regex=True)
    networks = pd.Series(structures).map(STRUCTURES).fillna(names).replace("Unassigned", "")
    offsets = power[COORDINATES].to_numpy()[:, None] - seitzman[COORDINATES].to_numpy()
    distances = np.linalg.norm(offsets, axis=2)
    nearest = networks.to_numpy()[distances.argmin(axis=1)]
    return complete_atlas(
        power.assign(
            region=power["label"].map("power_{:03}".format),
            network=np.where(distances.min(axis=1) <= _FURTHEST_MM, nearest, ""),
        )
    )


def complete_atlas(known: pd.DataFrame) -> pd.DataFrame:
    """Give a table of regions every column of an atlas: NaN or "" for what it does not know."""
    atlas = known.reindex(columns=["region", "label", *REGION_COLUMNS]).reset_index(drop=True)
    text = dict.fromkeys(["region", "network", "anatomy"], "str")
    atlas = atlas.astype({**text, "label": "Int64", **dict.fromkeys(COORDINATES, float)})
    atlas = atlas.fillna(dict.fromkeys(text, ""))
    atlas.attrs = dict(known.attrs)
    return atlas


def add_labels(atlas: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The atlas with what a table of labels says of its regions, matched by name or else number.

    Regions that the atlas only numbers take the table's names.
    """
    rows = _by_name(pd.Index(atlas["region"]), labels)
    by_name = (rows >= 0).any() and labels.attrs["named"]
    if not by_name:
        rows = pd.Index(labels["label"]).get_indexer(atlas["label"])
    # Any two tables share low numbers. Only an image's colour table may list more than is there.
    alike = "image" in atlas.attrs or len(labels) == len(atlas)
    if not by_name and ((rows < 0).mean() > 0.5 or not alike):
        raise InputError(
            f"{labels.attrs['source']}: its regions ({_first_few(labels)}) are not those of "
            f"{atlas.attrs['source']} ({_first_few(atlas)}). Use the atlas's names or numbers."
        )
    atlas = atlas.copy()
    _overlay(atlas, labels, rows)
    if labels.attrs["named"] and not by_name:
        column = "anatomy" if atlas.attrs.get("named", True) else "region"
        vacant = (rows >= 0) & ((atlas[column] == "") | (column == "region"))
        atlas.loc[vacant, column] = labels["region"].to_numpy()[rows[vacant]]
    return atlas


def _first_few(atlas: pd.DataFrame) -> str:
    return ", ".join(f"{row.label} {row.region}" for row in atlas.head(3).itertuples())


def label_regions(columns: Iterable[str], atlas: pd.DataFrame | None = None) -> pd.DataFrame:
    """Say where each measure is: ``region, x, y, z, network, anatomy``, indexed by measure.

    Power and FreeSurfer names are recognised unasked, and ``atlas`` overrides what it knows.
    A voxel ``REGION@i`` is labelled as its region.

    Raises
    ------
    InputError
        If ``atlas`` matches no column.
    """
    measures = pd.Index(list(columns), dtype="str")
    codes, names = measures.str.replace(r"@\d+$", "", regex=True).factorize()
    described = [describe_freesurfer(name) for name in names]
    known = [(*place_of(anatomy), network, anatomy) for network, anatomy in described]
    labels = complete_atlas(pd.DataFrame(known, columns=REGION_COLUMNS))
    labels["region"] = names
    power = power_atlas()
    _overlay(labels, power, pd.Index(power["region"]).get_indexer(names))
    if atlas is not None and len(names):
        rows = _by_name(names, atlas)
        rows = rows if (rows >= 0).any() else _by_number(names, atlas)
        if (rows < 0).all():
            raise InputError(
                f"{atlas.attrs.get('source', 'The atlas')}: none of its regions "
                f"({', '.join(atlas['region'][:3])}) is among the brain measures "
                f"({', '.join(names[:3])}). Give the regions the measures' names, or number the "
                "measures as the atlas does."
            )
        _overlay(labels, atlas, rows)
    return labels.drop(columns="label").iloc[codes].set_axis(measures)


def _overlay(labels: pd.DataFrame, atlas: pd.DataFrame, rows: np.ndarray) -> None:
    """Copy the columns that the atlas has anything in, for the measures that it matched."""
    for name in REGION_COLUMNS:
        if (atlas[name].notna() & (atlas[name] != "")).any():
            labels.loc[rows >= 0, name] = atlas[name].to_numpy()[rows[rows >= 0]]


def _by_name(names: pd.Index, atlas: pd.DataFrame) -> np.ndarray:
    """Exactly, or else apart from case and punctuation where that is unambiguous."""

    def loose(name: str) -> str:
        return re.sub(r"[\W_]+", "", name).casefold()

    spellings = atlas["region"].map(loose).drop_duplicates(keep=False)
    similar = dict(zip(spellings, spellings.index, strict=True))
    exact = dict(zip(atlas["region"], atlas.index, strict=True))
    return np.array([exact.get(name, similar.get(loose(name), -1)) for name in names])


def _by_number(names: pd.Index, atlas: pd.DataFrame) -> np.ndarray:
    """Match ``ROI_7`` to the region numbered 7, if the measures are numbered in one way."""
    parts = names.str.extract(r"^(\D*)(\d{1,9})$").dropna()
    rows = np.full(len(names), -1)
    if parts[0].nunique() != 1 or atlas["label"].hasnans:
        return rows
    # Row order stands for numbers only in a list of all the regions, and Power's have their own.
    of_power = parts[0].iloc[0] == "power_" and atlas.attrs.get("named")
    if of_power and len(atlas) != len(power_atlas()):
        return rows
    if not of_power and not atlas.attrs.get("numbered", True) and len(atlas) != len(parts):
        return rows
    numbers, labels = parts[1].astype(int), pd.Index(atlas["label"].astype(int))
    if numbers.min() == 0 and 0 not in labels:
        # Counted from 0, as NumPy does. Only a full set of columns shows that for sure.
        if set(numbers + 1) != set(labels):
            return rows
        numbers += 1
    # A few numbers in common are chance: the measures then come from another atlas.
    if numbers.isin([0, *labels]).all():
        rows[parts.index] = labels.get_indexer(numbers)
    return rows
