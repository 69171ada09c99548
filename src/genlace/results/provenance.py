"""What a run was made from: software versions, and its inputs with their checksums."""

import hashlib
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genlace.parallel import map_blocks
from genlace.results.locations import final_path
from genlace.results.record import LISTED

_PACKAGES = ("genlace", "numpy", "scipy", "pandas", "numba", "scikit-learn", "nilearn")


def describe_software() -> dict[str, Any]:
    """The time, and the versions of Python and of the packages that compute."""
    versions = {name: version(name) for name in _PACKAGES}
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {**versions, "python": platform.python_version()},
    }


def describe_inputs(files: Sequence[Path], subject_files: Sequence[Path] = ()) -> list[Any]:
    """Name, size and SHA-256 of each file.

    The names of per-subject files hold subject IDs, so those get one count and one checksum.
    """
    private = set(subject_files)
    named = [path for path in dict.fromkeys(files) if path not in private and path.is_file()]
    described = [
        {
            "name": path.name,
            "path": str(final_path(path)),
            "bytes": path.stat().st_size,
            "sha256": sha,
        }
        for path, sha in zip(named, _checksums(named), strict=True)
    ]
    if private:
        joined = "".join(sorted(_checksums(list(private))))
        described.append(
            {
                "name": "one file for each subject",
                "count": len(private),
                "bytes": sum(path.stat().st_size for path in private),
                "sha256": hashlib.sha256(joined.encode()).hexdigest(),
            }
        )
    return described


def repeatable(setting: Any, subject_files: Sequence[Path], *, may_be_name: bool) -> Any:
    """A path option as it holds from any working folder, and with no subject's ID in it.

    Of per-subject files that a shell listed one by one, only their number is kept.
    """
    if not setting or (may_be_name and not Path(setting).exists()):
        return setting
    if isinstance(setting, str):
        return str(final_path(Path(setting)))
    if {final_path(Path(name)) for name in setting} & set(map(final_path, subject_files)):
        return {LISTED: len(setting)}
    return [str(final_path(Path(name))) for name in setting]


def _checksums(paths: Sequence[Path]) -> list[str]:
    def checksum(path: Path) -> str:
        state = path.stat()
        return _checksum(path.resolve(), (state.st_size, state.st_mtime_ns, state.st_ctime_ns))

    return list(map_blocks(checksum, paths))


@lru_cache(maxsize=1_000)
def _checksum(path: Path, state: tuple[int, ...]) -> str:
    """A run asks several times, and a biobank's file takes minutes. A change alters ``state``."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
