"""Change a finished result, all or not at all."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from genlace.results import Result, load_result
from genlace.results.folder import write_folder
from genlace.results.record import RECORD, recorded_files
from genlace.results.storage import result_folder, table_file
from genlace.workflows.publish import named_files, write_result
from genlace.workflows.settings.report import Revision

_DRAWN = {RECORD, "report.html", "figures", "exports"}


def revise(settings: Revision, change: Callable[[Result], Result]) -> Result:
    """Write ``change(result)`` in the result's place, or to ``--out``."""
    source = result_folder(settings.result)
    out = settings.out or source
    in_place = out.resolve() == source.resolve()
    inputs = [] if in_place else named_files(settings)
    with write_folder(out, overwrite=settings.overwrite or in_place, inputs=inputs) as folder:
        # Loaded under the lock, so that no other run changes it in between.
        earlier = load_result(source)
        result = change(earlier)
        kept = _untouched(source, earlier, result)
        for name in () if in_place else kept:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).copy(folder / name)
        return replace(write_result(result, folder, kept), path=out)


def _untouched(source: Path, earlier: Result, result: Result) -> set[str]:
    """The files that are neither drawn again nor changed, such as a scan's summary statistics."""
    changed = {
        table_file(k) for k, table in result.tables.items() if table is not earlier.tables.get(k)
    }
    anew = changed | _DRAWN
    return {name.as_posix() for name in recorded_files(source) if name.parts[0] not in anew}
