"""The files that go with a run: its confounds, its events, its mask and its sidecar."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from genlace.errors import InputError
from genlace.io.images.recipe import Paths
from genlace.io.images.sources import Scan
from genlace.io.subject_files import entities, expand, stem
from genlace.io.text import read_text, reading

_NAMES = {
    "confounds": (
        "*confounds_timeseries.tsv",
        "*confounds_regressors.tsv",
        "*confounds.tsv",
        "rp_*.txt",
    ),
    "events": ("*events.tsv",),
}


def attach(scans: Sequence[Scan], role: str, given: Paths) -> bool:
    """Give each run its ``confounds`` or its ``events``. Either all have them, or none."""
    patterns = [given] if isinstance(given, str | os.PathLike) else list(given)
    if [str(pattern).casefold() for pattern in patterns] == ["none"]:
        for scan in scans:
            setattr(scan, role, None)
        return False
    if not patterns and all(getattr(scan, role) for scan in scans):
        return True
    candidates = []
    for path in expand(patterns):
        candidates += _named(path, role, "**/") if path.is_dir() else [path]
    if not patterns:
        candidates = _nearby(scans, role)
    _match([scan for scan in scans if patterns or not getattr(scan, role)], role, candidates)
    lacking = [scan for scan in scans if not getattr(scan, role)]
    if lacking and (patterns or len(lacking) < len(scans)):
        raise InputError(
            f"{lacking[0]}: no {role} file goes with this run ({len(lacking)} of {len(scans)} runs "
            f"have none). Name the files after their runs, list them in a column {role} of a table "
            f"of images, or give --{role} none."
        )
    if role == "confounds" and not lacking:
        busiest, count = Counter(scan.confounds for scan in scans).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"{busiest}: it would serve {count} runs. Give each its own confounds."
            )
    return not lacking


def _named(folder: Path, role: str, depth: str = "") -> list[Path]:
    found = {path for name in _NAMES[role] for path in folder.glob(depth + name)}
    return sorted(path for path in found if not path.name.startswith("."))


def _nearby(scans: Sequence[Scan], role: str) -> list[Path]:
    """Files beside the runs. fMRIPrep leaves events behind, in the raw dataset."""
    folders = set()
    for path in (scan.path for scan in scans if scan.path):
        if role == "events" and "task-rest" in path.name:
            continue
        folders.add(path.parent)
        if role == "events" and (root := _dataset_root(path)):
            inside = path.absolute().parent.relative_to(root)
            raw = [above.parent for above in (root, root.parent) if above.name == "derivatives"]
            for dataset in (root, root / "sourcedata/raw", *raw):
                folders |= {dataset, dataset / inside}
    unique = {path.resolve(): path for folder in sorted(folders) for path in _named(folder, role)}
    return list(unique.values())


def _dataset_root(path: Path) -> Path | None:
    above = path.absolute().parents[:3]
    return next((folder.parent for folder in above if folder.name.startswith("sub-")), None)


def _match(scans: Sequence[Scan], role: str, candidates: list[Path]) -> None:
    subjects = {str(scan.subject).removeprefix("sub-") for scan in scans}
    owned: dict[str | None, list[tuple[Path, set[tuple[str, str]]]]] = defaultdict(list)
    for path in candidates:
        parts = entities(path)
        owner = parts.get("sub") or next((name for name in _words(path) if name in subjects), None)
        owned[owner].append(
            (path, {item for item in parts.items() if item[0] not in ("desc", "sub")})
        )
    shared = owned.pop(None, [])
    if owned:
        # The rest belong to subjects without images, unless BIDS hands them down to everyone.
        shared = [item for item in shared if item[0].name.startswith("task-")]
    for scan in scans:
        own = owned.get(str(scan.subject).removeprefix("sub-")) or owned.get(
            scan.entities.get("sub"), []
        )
        fitting = [
            (_closeness(path, scan, len(parts)), path)
            for path, parts in own or shared
            if parts <= scan.entities.items() or not scan.entities
        ]
        if not fitting:
            continue
        best, *others = sorted(fitting, reverse=True)
        if others and others[0][0] == best[0]:
            raise InputError(
                f"{scan}: both {best[1]} and {others[0][1]} could be its {role}. Narrow --{role}, "
                f"or list them in a column {role} of a table of images."
            )
        setattr(scan, role, best[1])


def _words(path: Path) -> list[str]:
    """What may be a subject's name in a path: a stretch of its file name, or a folder."""
    words = stem(path.name).split("_")
    ends = range(len(words) + 1)
    stretches = ["_".join(words[start:stop]) for stop in ends for start in range(stop)]
    return [*reversed(path.parent.parts[-2:]), *sorted(stretches, key=len, reverse=True)]


def _closeness(path: Path, scan: Scan, shared_parts: int) -> tuple[bool, int, bool]:
    if not scan.path:
        return False, shared_parts, False
    # SPM keeps a run's name in rp_NAME.txt, and puts letters before it at each later step.
    name, run = stem(path.name).removeprefix("rp_"), stem(scan.path.name)
    derived = run.endswith(name) and bool(re.fullmatch(r"(s\d*)?[a-z]*", run.removesuffix(name)))
    return derived, shared_parts, path.parent == scan.path.parent


def brain_mask(scan: Scan) -> Path | None:
    """fMRIPrep's mask for a run, whose own voxels outside the brain are not blank."""
    if scan.path and "desc-preproc_bold" in scan.path.name:
        mask = scan.path.with_name(scan.path.name.replace("desc-preproc_bold", "desc-brain_mask"))
        return mask if mask.is_file() else None
    return None


def read_sidecar(scan: Scan) -> dict[str, Any]:
    """The JSON beside a run, over what BIDS hands down from the top of its dataset."""
    if not scan.path:
        return {}
    paths = [scan.path.with_name(stem(scan.path.name) + ".json")]
    if (root := _dataset_root(scan.path)) and "task" in scan.entities:
        paths.insert(0, root / f"task-{scan.entities['task']}_bold.json")
    facts: dict[str, Any] = {}
    for path in filter(Path.is_file, paths):
        with reading(path, "JSON", ValueError, TypeError):
            content = dict(json.loads(read_text(path)))
            facts |= {k: float(content[k]) for k in ("RepetitionTime", "StartTime") if k in content}
    return facts
