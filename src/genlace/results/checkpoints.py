"""Finished blocks on disk, from which a killed run goes on."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from genlace.errors import InputError
from genlace.results.record import to_plain

_IDENTITY = "identity.json"


class Checkpoints:
    """Numbered blocks of arrays, which only a run with the same ``identity`` may take up.

    ``identity`` maps what the run depends on, named as a user knows it, to its value.
    """

    def __init__(self, folder: Path, identity: Mapping[str, Any], workspace: Path) -> None:
        self._folder, self._identity = folder, to_plain(identity)
        try:
            earlier = json.loads((folder / _IDENTITY).read_bytes())
        except FileNotFoundError, ValueError:
            for path in folder.glob("*"):
                path.unlink()
            return
        names = dict.fromkeys([*self._identity, *earlier])
        if changed := [name for name in names if earlier.get(name) != self._identity.get(name)]:
            raise InputError(
                f"{workspace}: it holds an unfinished scan, and {', '.join(changed)} changed. "
                "Run it as before to go on, or delete that folder to start again."
            )

    def has(self, number: int) -> bool:
        """Whether this block is whole. A crash of the machine can leave one that is not."""
        try:
            with ZipFile(self._path(number)) as archive:
                return archive.testzip() is None
        except FileNotFoundError, BadZipFile:
            return False

    def load(self, number: int) -> dict[str, np.ndarray]:
        """Read a finished block."""
        with np.load(self._path(number)) as arrays:
            return dict(arrays)

    def save(self, number: int, arrays: Mapping[str, Any]) -> None:
        """Keep a finished block."""
        if not (identity := self._folder / _IDENTITY).exists():
            self._folder.mkdir(exist_ok=True)
            identity.write_text(json.dumps(self._identity))
        unfinished = self._folder / "unfinished.npz"
        np.savez(unfinished, allow_pickle=False, **arrays)
        unfinished.replace(self._path(number))

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.npz"
