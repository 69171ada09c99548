"""Write a folder whole or not at all.

A run works in a locked ``DIR.partial``. A failure leaves ``DIR`` as it was, and what a killed run
left behind is cleared by the next.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from genlace.errors import InputError
from genlace.results.locations import LOCK, PARTIAL
from genlace.results.record import BLOCKS, RECORD, read_record, recorded_files
from genlace.results.swap import Swap


@contextmanager
def write_folder(
    out: Path, *, overwrite: bool = False, inputs: Iterable[Path] = (), resumable: bool = False
) -> Iterator[Path]:
    """Yield an empty folder whose content becomes that of ``out`` if the block ends well.

    ``overwrite`` replaces the files that an earlier ``run.json`` lists, unless one of them is among
    ``inputs``. With ``resumable``, the subfolder ``blocks`` outlives a run that does not finish.
    """
    swap = _swap_for(out)
    try:
        with _claim(swap, out, keep_blocks=resumable):
            earlier = _replaceable(swap, out, overwrite, inputs)
            swap.new.mkdir(exist_ok=True)
            yield swap.new
            _remove(swap.new / BLOCKS)
            _flush(swap.new)
            listed = map(Path, read_record(swap.new)["files"])
            kept = {name for name in listed if not (swap.new / name).exists()}
            swap.commit([name for name in earlier if name not in kept])
    except OSError as error:
        # A failed write names no file, or one in a workspace that is gone by now.
        if error.strerror and Path(error.filename or swap.new).is_relative_to(swap.workspace):
            cause = f"{error.strerror}. Nothing there was written or changed"
            raise OSError(error.errno, cause, str(out)) from error
        raise


def recover(out: Path) -> None:
    """Put back the earlier result, if a run was killed in the instant of replacing it."""
    swap = _swap_for(out)
    if swap.journal.exists() and not (out / RECORD).exists():
        with _claim(swap, out, keep_blocks=True):
            pass


def _swap_for(out: Path) -> Swap:
    out = out.resolve()
    # Nothing can be renamed into a mounted volume from beside it.
    if out.is_dir() and (out.is_mount() or not os.access(out.parent, os.W_OK)):
        return Swap(out, out / PARTIAL)
    return Swap(out, out.with_name(out.name + PARTIAL))


@contextmanager
def _claim(swap: Swap, shown: Path, *, keep_blocks: bool) -> Iterator[None]:
    """Hold the workspace alone, and tidy it before and after."""
    from filelock import FileLock, Timeout

    workspace = swap.workspace
    lock = FileLock(workspace / LOCK, blocking=False)
    try:
        workspace.mkdir(parents=True, exist_ok=True)
        if (left := {path.name for path in workspace.iterdir()}) and LOCK not in left:
            raise InputError(
                f"{workspace}: genlace needs this name to work in, and did not write the folder. "
                "Move it, or choose another --out."
            )
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{shown}: another run is writing to it. Wait for that run, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"{shown}: it cannot be written ({error.strerror}: {error.filename}). "
            "Choose another --out."
        ) from None
    if not keep_blocks and any((swap.new / BLOCKS).glob("*")):
        lock.release()
        raise InputError(
            f"{workspace}: it holds an unfinished scan. Finish that, delete this folder, or choose "
            "another --out."
        )
    try:
        _tidy(swap, keep_blocks)
        yield
    finally:
        try:
            _tidy(swap, keep_blocks)
            if not swap.new.exists():
                with suppress(OSError):
                    (workspace / LOCK).unlink()
                    workspace.rmdir()
        finally:
            lock.release()


def _tidy(swap: Swap, keep_blocks: bool) -> None:
    swap.undo()
    swap.journal.unlink(missing_ok=True)
    blocks = swap.new / BLOCKS
    kept = {swap.workspace / LOCK}
    if keep_blocks and any(blocks.glob("*")):
        kept |= {swap.new, blocks}
    for path in {*swap.workspace.iterdir(), *swap.new.glob("*")} - kept:
        _remove(path)


def _replaceable(swap: Swap, shown: Path, overwrite: bool, inputs: Iterable[Path]) -> list[Path]:
    """The files of an earlier run that this one may replace."""
    out = swap.out
    if not out.exists():
        return []
    if not out.is_dir():
        raise InputError(f"{shown}: it is a file. Give --out the name of a folder.")
    if not os.access(out, os.W_OK | os.X_OK):
        raise InputError(f"{shown}: it cannot be written. Choose another --out.")
    if not (out / RECORD).exists():
        if any(not path.name.startswith(".") for path in out.iterdir()):
            raise InputError(
                f"{shown}: it holds files that genlace did not write. "
                "Give --out a new or empty folder."
            )
        return []
    read_record(shown)
    if not overwrite:
        raise InputError(
            f"{shown}: it holds an earlier result. Add --overwrite, or choose another --out."
        )
    earlier = recorded_files(out)
    doomed = {out / name for name in earlier}
    for path in inputs:
        if path.resolve() in doomed:
            raise InputError(
                f"{path}: this run reads it, and --overwrite would remove it. Choose another --out."
            )
    return earlier


def _flush(folder: Path) -> None:
    """Reach the disk before renaming, since a network file system reports a full disk late."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file)


def _remove(path: Path) -> None:
    if path.is_dir(follow_symlinks=False):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
