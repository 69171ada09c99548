"""Check that a run that is repeated from its record has what the first one had."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genlace.errors import InputError
from genlace.results.provenance import describe_inputs
from genlace.results.record import check_record
from genlace.workflows.publish import named_files
from genlace.workflows.settings.common import Settings

logger = logging.getLogger(__name__)


def check_repeat(
    record: dict[str, Any], source: Path, settings: Settings, typed: Iterable[str]
) -> None:
    """Refuse an input that has changed, unless its option was ``typed`` anew."""
    check_record(record, source)
    if (then := record.get("versions", {}).get("genlace")) != version("genlace"):
        logger.warning(
            "%s is from genlace %s, and this is %s, so the numbers may differ.",
            *(source, then, version("genlace")),
        )
    runs = record, *record.get("revisions", ())
    checksums = {
        item.get("path"): item.get("sha256") for run in runs for item in run.get("inputs", ())
    }
    untyped = replace(settings, **dict.fromkeys(typed))
    for now in describe_inputs(named_files(untyped)):
        if checksums.get(now["path"], now["sha256"]) != now["sha256"]:
            raise InputError(
                f"{now['path']}: it has changed since the run that {source} records, so this "
                "would not repeat that run. Restore it, or type its option to use it as it is."
            )
