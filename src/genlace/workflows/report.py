"""``genlace report``: draw a finished result again."""

from genlace.results import Result
from genlace.workflows.revision import revise
from genlace.workflows.settings.report import ReportSettings


def run(settings: ReportSettings) -> Result:
    """Write the report, figures and exports from the result's own tables."""
    return revise(settings, lambda result: result)
