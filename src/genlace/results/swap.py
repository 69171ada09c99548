"""Exchange a folder's files for new ones, all or none.

The folder itself stays where it is, with whatever else the user keeps in it. ``run.json`` leaves
first and arrives last, so a mixture of two results is never taken for one, and a journal lets a
later process put the earlier result back after a kill.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from genlace.errors import InputError
from genlace.results.record import RECORD


@dataclass(frozen=True)
class Swap:
    """Moves between a folder and the workspace in which its next content was written."""

    out: Path
    workspace: Path

    @property
    def new(self) -> Path:
        """Where the next content is written."""
        return self.workspace / "new"

    @property
    def journal(self) -> Path:
        """The files on the move."""
        return self.workspace / "journal.json"

    def commit(self, leaving: list[Path]) -> None:
        """Take the files ``leaving`` out of the folder, and bring the new ones in."""
        if not self.out.exists():
            self.new.rename(self.out)
            return
        arriving = [path.relative_to(self.new) for path in self.new.rglob("*") if path.is_file()]
        for name in sorted(set(arriving) - set(leaving)):
            if (self.out / name).exists(follow_symlinks=False):
                raise InputError(
                    f"{self.out / name}: genlace did not write this file, and has one of the "
                    "same name to write. Move or rename it, and run again."
                )
        self.journal.write_text(json.dumps([list(map(str, leaving)), list(map(str, arriving))]))
        for source, target in self._moves():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
        self._drop_empty_folders(leaving)

    def undo(self) -> None:
        """Reverse a commit that did not finish. Safe to repeat, and after one that did."""
        if (self.out / RECORD).exists():
            return
        for source, target in reversed(list(self._moves())):
            if target.exists() and not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                target.rename(source)
            if target.is_relative_to(self.out):
                self._drop_empty_folders([target.relative_to(self.out)])

    def _moves(self) -> Iterator[tuple[Path, Path]]:
        try:
            leaving, arriving = json.loads(self.journal.read_bytes())
        except FileNotFoundError, ValueError:
            return  # Nothing moves until the journal is whole.
        for name in sorted(leaving, key=lambda name: name != RECORD):
            yield self.out / name, self.workspace / "earlier" / name
        for name in sorted(arriving, key=lambda name: name == RECORD):
            yield self.new / name, self.out / name

    def _drop_empty_folders(self, names: list[Path]) -> None:
        for folder in sorted({up for name in names for up in name.parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.out / folder).rmdir()
