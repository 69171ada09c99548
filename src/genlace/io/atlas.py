"""Atlases: the built-in one, tables of regions, and label images."""

import os
from pathlib import Path

import pandas as pd
import pyarrow as pa

from genlace.errors import InputError
from genlace.io.rows import BLANKS, Rows
from genlace.io.tables.cells import read_cells
from genlace.io.tables.numbers import is_number
from genlace.io.tables.sheet import Sheet, find_column, sheet_from_rows
from genlace.io.text import format_suffix
from genlace.prepare.atlas import COORDINATES, add_labels, complete_atlas, power_atlas

IMAGES = (".nii", ".mgz", ".mgh", ".img", ".hdr")

_IDENTIFIERS = ("region", "name", "region name", "roi name", "label name", "measure", "feature")
_NUMBERS = ("label", "index", "id", "roi", "number", "value", "roi label", "roi id", "roi number")
_NETWORKS = (
    "network",
    "networks",
    "network name",
    "net name",
    "system",
    "suggested system",
    "community",
)
_ANATOMY = ("anatomy", "anatomical name", "anatomical region", "anatomical label", "description")
_HEADINGS = (*_IDENTIFIERS, *_NUMBERS, *_NETWORKS, *_ANATOMY, "x")
_AXES = {
    "x": ("x", "mni x", "x mni", "r"),
    "y": ("y", "mni y", "y mni", "a"),
    "z": ("z", "mni z", "z mni", "s"),
}
_NO_NETWORK = ("none", "uncertain", "unassigned", "unknown")
_FURTHEST_MM = 500


def read_atlas(
    atlas: str | os.PathLike[str] | None = None, labels: str | os.PathLike[str] | None = None
) -> pd.DataFrame | None:
    """Read ``region, label, x, y, z, network, anatomy``, or None if neither is given.

    ``atlas`` is "power", a table of coordinates, or a label image, whose path is then in
    ``attrs["image"]``. ``labels`` is a table that names its regions, or that stands alone.
    """
    named = None if labels is None else _read_regions(Path(labels))
    if atlas is None:
        return named
    if str(atlas).casefold() == "power":
        table = power_atlas()
        table.attrs["source"] = "The Power atlas"
    elif not Path(atlas).exists():
        raise InputError(
            f"{atlas}: there is no such atlas or file. Give power, a table of coordinates or a "
            "label image."
        )
    elif format_suffix(Path(atlas)) in IMAGES:
        from genlace.io.label_images import read_centres

        table = read_centres(Path(atlas))
    else:
        table = _read_regions(Path(atlas))
    return table if named is None else add_labels(table, named)


def _read_regions(path: Path) -> pd.DataFrame:
    sheet = _read_sheet(path)
    known = _named_columns(sheet) if sheet.has_header else _bare_columns(sheet)
    table = pd.DataFrame(known, index=range(len(sheet)))
    by_name = "region" in table
    if by_name:
        # A row of units would otherwise shift the number of every region.
        table = table[(table.notna() & table.ne("")).any(axis=1)]
        for row in table.index[table["region"] == ""]:
            raise InputError(f"{sheet.rows.place(row)}: the region has no name. Give it one.")
    numbered = "label" in table
    if not numbered:
        table["label"] = range(1, len(table) + 1)
    if not by_name:
        table["region"] = table["label"].map("region_{:03}".format)
    for name in ("region", "label"):
        for row in table.index[table[name].duplicated()][:1]:
            raise InputError(
                f"{sheet.rows.place(row)}: the {name} {table[name][row]} is there twice. "
                "Give each region its own name and number."
            )
    for row in table.index[(table.reindex(columns=COORDINATES).abs() > _FURTHEST_MM).any(axis=1)]:
        raise InputError(
            f"{sheet.rows.place(row)}: the region {table['region'][row]} lies over "
            f"{_FURTHEST_MM} mm from the origin. Give x, y and z in millimetres."
        )
    table.attrs = {"source": path.name, "named": by_name, "numbered": numbered}
    return complete_atlas(table)


def _read_sheet(path: Path) -> Sheet:
    if format_suffix(path) in IMAGES:
        raise InputError(
            f"{path}: it is an image, where a table of labels is needed. Give it as --atlas if its "
            "regions are the measures, or as --anatomy to name them."
        )
    if format_suffix(path) == ".xml":
        raise InputError(
            f"{path}: it is XML, whose indices need not be the image's values (FSL's are often "
            "one less). Give a table with the columns label and region."
        )
    rows, delimiter = read_cells(path)
    if delimiter == BLANKS and (names := _whole_names(rows)):
        return sheet_from_rows(names, header=False)
    sheet = sheet_from_rows(rows, delimiter, header=None)
    if sheet.has_header and len(sheet.columns) == 1 and not sheet.find(*_HEADINGS):
        return sheet_from_rows(rows, delimiter, header=False)
    return sheet


def _whole_names(rows: Rows) -> Rows | None:
    """Undo the cuts in a list of names with spaces, numbered or not. None if it is a table."""
    lines = [rows.row(index) for index in range(len(rows))]
    if not lines or (len(set(rows.widths)) == 1 and find_column(lines[0], *_HEADINGS)):
        return None
    if is_number(pa.array([words[-1] for words in lines])).mean() > 0.5:
        return None
    start = int(all(words[0].isdecimal() for words in lines))
    whole = [[*words[:start], " ".join(words[start:])] for words in lines]
    return Rows.from_lists(rows.source, whole, rows.lines)


def _named_columns(sheet: Sheet) -> dict[str, object]:
    known: dict[str, object] = {}
    keys = [column for name in (*_IDENTIFIERS, *_NUMBERS) if (column := sheet.find(name))]
    axes = [sheet.find(*names) for names in _AXES.values()]
    network, anatomy = sheet.find(*_NETWORKS), sheet.find(*_ANATOMY)
    if not keys and sheet.columns[0] not in (*axes, network, anatomy):
        keys = sheet.columns[:1]
    # "label" and "ROI" head names in some tables and numbers in others.
    for column in keys:
        if _holds_integers(sheet, column):
            known.setdefault("label", sheet.text(column).astype(int))
        else:
            known.setdefault("region", sheet.text(column))
    if any(axes):
        columns = [column or sheet.require(axis) for axis, column in zip(_AXES, axes, strict=True)]
        known |= dict(zip(COORDINATES, sheet.numbers(columns).T, strict=True))
    if network:
        names = sheet.labels(network)
        known["network"] = names.mask(names.str.casefold().isin(_NO_NETWORK))
    if anatomy:
        known["anatomy"] = sheet.labels(anatomy)
    if known.keys() <= {"label"}:
        raise InputError(
            f"{sheet.source}: its columns ({', '.join(sheet.columns[:8])}) say nothing of regions. "
            "Head them region, label, x, y, z, network or anatomy."
        )
    return known


def _bare_columns(sheet: Sheet) -> dict[str, object]:
    """A list of names, of coordinates, or of numbers and names as in FreeSurfer's colour table."""
    numeric = [name for name in sheet.columns if is_number(pa.array(sheet.text(name))).all()]
    text = [name for name in sheet.columns if name not in numeric]
    known: dict[str, object] = {}
    if text:
        known["region"] = sheet.text(max(text, key=lambda name: sheet.text(name).nunique()))
    if len(numeric) in (3, 4) and (sheet.numbers(numeric[-3:]) < 0).any():
        known |= dict(zip(COORDINATES, sheet.numbers(numeric[-3:]).T, strict=True))
        numeric = numeric[:-3]
    if not known:
        raise InputError(
            f"{sheet.source}: it has no header, and its columns are neither names nor coordinates. "
            "Head them region, label, x, y, z, network or anatomy."
        )
    if numeric and _holds_integers(sheet, numeric[0]):
        known["label"] = sheet.text(numeric[0]).astype(int)
    return known


def _holds_integers(sheet: Sheet, column: str) -> bool:
    return bool(sheet.text(column).str.fullmatch(r"[0-9]{1,9}").all())
