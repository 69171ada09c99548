"""Find the images to read, and whose they are: from a list, a glob or a BIDS folder."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from genlace.errors import InputError
from genlace.io.images.volumes import Grid, ImageLike, name_of, open_image, volume_count
from genlace.io.subject_files import entities, expand, group_by_subject, stem
from genlace.io.tables.cells import read_cells
from genlace.io.tables.id_column import find_id_column, is_named_as_id
from genlace.io.tables.sheet import Sheet, sheet_from_rows
from genlace.io.text import format_suffix, read_text

_IMAGES = (".nii", ".img", ".hdr", ".mgz", ".mgh", ".mnc")
_LISTS = (".txt", ".tsv", ".csv", ".xlsx", ".list", ".lst")
_BY_PRODUCTS = re.compile(r"(^|_)(mask|dseg|boldref|sbref)$")
_WAY_OUT = (
    "Narrow the choice with --select, such as task-rest, or list the images in a table with the "
    "columns subject and image."
)


@dataclass(eq=False)
class Scan:
    """One image of one subject, with the files that go with it."""

    subject: Hashable
    source: ImageLike
    grid: Grid
    volumes: int
    confounds: Path | None = None
    events: Path | None = None

    @cached_property
    def path(self) -> Path | None:
        return Path(self.source) if isinstance(self.source, str | os.PathLike) else None

    @cached_property
    def entities(self) -> dict[str, str]:
        return entities(self.path) if self.path else {}

    def __str__(self) -> str:
        return str(self.path or name_of(self.source))


def find_scans(images: Any, select: str | None) -> tuple[list[Scan], list[str]]:
    """Every image, with its header checked and each subject's together, and notes on the choice."""
    notes: list[str] = []
    wanted = _selection(select)
    images = images if isinstance(images, Mapping | pd.Series) else _all(images)
    if not isinstance(images, list):
        rows = [{"subject": key, "source": one} for key, own in images.items() for one in _all(own)]
    elif not all(isinstance(item, str | os.PathLike) for item in images):
        rows = [{"subject": number, "source": image} for number, image in enumerate(images)]
    else:
        rows = _from_paths(expand(images), wanted, notes)
    if not rows:
        raise InputError("No image was given. Give files, a glob, a list or a BIDS folder.")
    grids: dict[Grid, Grid] = {}
    by_subject: dict[Hashable, list[Scan]] = {}
    for row in rows:
        image = open_image(row["source"])
        grid = grids.setdefault(Grid.of(image), Grid.of(image))
        scan = Scan(**row, grid=grid, volumes=volume_count(image))
        by_subject.setdefault(scan.subject, []).append(scan)
    return [scan for scans in by_subject.values() for scan in scans], notes


def _all(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _selection(select: str | None) -> set[tuple[str, str]]:
    wanted: set[tuple[str, str]] = set()
    for part in filter(None, re.split(r"[,_\s]+", select or "")):
        if not (parsed := entities(Path(part))):
            raise InputError(
                f"--select: {part!r} is no part of a BIDS name. Write it as task-rest."
            )
        wanted |= parsed.items()
    return wanted


def _from_paths(
    given: list[Path], wanted: set[tuple[str, str]], notes: list[str]
) -> list[dict[str, Any]]:
    rows, paths = [], []
    for path in given:
        if path.is_dir():
            paths += _in_folder(path, wanted, notes)
        elif format_suffix(path) in _LISTS:
            rows += _read_list(path)
        else:
            paths.append(path)
    # An Analyze image is two files, and a glob may match both.
    pairs = {path.with_suffix(".hdr") for path in paths if path.suffix == ".img"}
    rows += [{"source": path} for path in paths if path not in pairs]
    chosen = [row for row in rows if wanted <= entities(row["source"]).items()]
    if rows and not chosen:
        raise _none_selected(rows[0]["source"])
    for path, count in Counter(row["source"].resolve() for row in chosen).items():
        if count > 1:
            raise InputError(f"{path}: it is given {count} times. Give each image once.")
    if unnamed := {row["source"]: row for row in chosen if "subject" not in row}:
        for subject, own in group_by_subject(list(unnamed), _WAY_OUT).items():
            for path in own:
                unnamed[path]["subject"] = subject
    return chosen


def _none_selected(example: Path) -> InputError:
    return InputError(f"--select matches no image. They have names such as {example.name}.")


def _in_folder(folder: Path, wanted: set[tuple[str, str]], notes: list[str]) -> list[Path]:
    """A folder's images. Of fMRIPrep's many, these are the preprocessed runs in one template."""
    nested = (folder / name for name in ("derivatives/fmriprep", "fmriprep"))
    folder = next(filter(Path.is_dir, nested), folder)
    pattern = "sub-*/**/*" if any(folder.glob("sub-*/")) else "**/*"
    found = [
        path
        for path in sorted(folder.glob(pattern, recurse_symlinks=True))
        if format_suffix(path) in _IMAGES
        and not path.name.startswith(".")
        and not _BY_PRODUCTS.search(stem(path.name))
    ]
    if not found:
        raise InputError(f"{folder}: it holds no NIfTI image. Check the path.")
    if not (paths := [path for path in found if wanted <= entities(path).items()]):
        raise _none_selected(found[0])
    for ending in ("_bold", "desc-preproc_bold"):
        paths = [path for path in paths if stem(path.name).endswith(ending)] or paths
    parsed = {path: entities(path) for path in paths}
    subjects = {parts.get("sub") for parts in parsed.values()}
    if lacking := {entities(path).get("sub") for path in found} - subjects - {None}:
        notes.append(f"{len(lacking)} subjects in the folder have no image of the kind read.")
    spaces = {path: (own.get("space", ""), own.get("res", "")) for path, own in parsed.items()}
    counts = Counter(sorted(spaces.values()))
    best = max(counts, key=lambda space: (space[0].startswith("MNI"), counts[space]))
    # A subject with nothing in that space stays, to be judged by the checks of space.
    served = {parsed[path].get("sub") for path in paths if spaces[path] == best}
    chosen = [p for p in paths if spaces[p] == best or parsed[p].get("sub") not in served]
    if len(chosen) < len(paths):
        notes.append(f"Of the spaces in the folder, {best[0]} was read. --select chooses another.")
    return chosen


def _read_list(path: Path) -> list[dict[str, Any]]:
    """Paths, one to a line, or a table of them that may also name subjects and companions."""

    def located(name: str) -> Path:
        written = Path(name).expanduser()
        beside = path.parent / written
        return written if written.exists() and not beside.exists() else beside

    def names_image(cell: str) -> bool:
        return format_suffix(Path(cell)) in _IMAGES

    if format_suffix(path) != ".xlsx":
        # Paths may hold spaces and commas, which would pass for delimiters.
        lines = [line.strip().strip('"') for line in read_text(path).splitlines()]
        lines = [line for line in lines if line and not line.startswith("#")]
        if lines and names_image(lines[0]) and located(lines[0]).exists():
            return [{"source": located(line)} for line in lines]

    rows, delimiter = read_cells(path)
    first = next((n for n in range(len(rows)) if any(map(names_image, rows.row(n)))), 0)
    has_header = any(sum(map(bool, rows.row(n))) > 1 for n in range(first))
    sheet = sheet_from_rows(rows if has_header else rows[first:], delimiter, header=has_header)
    images = [name for name in sheet.columns if names_image(sheet.text(name)[0])]
    if not sheet.find("image") and len(images) != 1:
        raise InputError(
            f"{path}: it has {len(images)} columns of image files. Give a table with the columns "
            "subject and image, or one path to a line."
        )
    files = {"source": sheet.find("image") or images[0]}
    files |= {role: name for role in ("confounds", "events") if (name := sheet.find(role))}
    table = pd.DataFrame({role: sheet.text(name).map(located) for role, name in files.items()})
    for role, name in files.items():
        for row in table.index[~table[role].map(Path.is_file)][:1]:
            raise InputError(
                f"{sheet.place(row, name)}: there is no file {table[role][row]}. Correct the path."
            )
    if (others := sheet.without(files.values())).columns:
        table["subject"] = _listed_subjects(others, table["source"])
    return list(table.to_dict("records"))


def _listed_subjects(sheet: Sheet, images: pd.Series) -> pd.Series:
    """Images of one subject are averaged, so a column of groups must not pass for the IDs."""
    column = find_id_column(sheet)[0]
    subjects = sheet.text(column)
    for row in subjects.index[subjects == ""][:1]:
        raise InputError(f"{sheet.place(row, column)}: the subject ID is missing. Fill it in.")
    if is_named_as_id(column):
        return subjects
    labels = images.map(lambda path: entities(path).get("sub"))
    has_rivals = len(sheet.columns) > 1 and not subjects.is_unique
    if has_rivals or (labels.groupby(subjects).nunique() > 1).any():
        raise InputError(
            f"{sheet.source}: the values of column {column!r} repeat, so it may hold groups and "
            "not subject IDs. Name the column of IDs subject."
        )
    return subjects
