"""Change a finished result, all or not at all."""

from collections.abc import Callable
from dataclasses import replace

from genlace.results import Result, load_result
from genlace.results.folder import write_folder
from genlace.results.storage import result_folder
from genlace.workflows.publish import named_files, write_result
from genlace.workflows.settings.report import Revision


def revise(settings: Revision, change: Callable[[Result], Result]) -> Result:
    """Write ``change(result)`` in the result's place, or to ``--out``."""
    source = result_folder(settings.result)
    out = settings.out or source
    overwrite = settings.overwrite or out.resolve() == source.resolve()
    inputs = [path for path in named_files(settings) if path != settings.result]
    with write_folder(out, overwrite=overwrite, inputs=inputs) as folder:
        # Loaded under the lock, so that no other run changes it in between.
        earlier = load_result(source)
        return replace(write_result(change(earlier), folder, earlier), path=out)
