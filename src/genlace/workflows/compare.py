"""``genlace compare``: what two finished results share."""

from genlace.interpret.comparison import compare_findings
from genlace.io.names import distinct_names
from genlace.results import Result, load_result
from genlace.results.folder import write_folder
from genlace.results.record import RECORD
from genlace.results.storage import result_folder
from genlace.workflows.publish import publish
from genlace.workflows.settings.compare import CompareSettings


def run(settings: CompareSettings) -> Result:
    """Compare two result folders."""
    folders = result_folder(settings.first), result_folder(settings.second)
    records = [folder / RECORD for folder in folders]
    with write_folder(settings.out, overwrite=settings.overwrite, inputs=records) as folder:
        first, second = distinct_names(folders)
        names = (first, second) if first != second else ("the first", "the second")
        findings = compare_findings(load_result(folders[0]), load_result(folders[1]), names)
        return publish(findings, settings, folder)
