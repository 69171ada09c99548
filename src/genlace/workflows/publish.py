"""From what an analysis found to a whole result folder."""

import logging
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from genlace.data import Findings
from genlace.io.exports import write_exports
from genlace.results import Result
from genlace.results.folder import write_folder
from genlace.results.provenance import describe_inputs, describe_software, repeatable
from genlace.results.record import write_record
from genlace.results.storage import seal, write_tables
from genlace.workflows.annotation import Annotator, read_annotation
from genlace.workflows.inputs import input_paths
from genlace.workflows.settings.coercion import is_path
from genlace.workflows.settings.common import Output, Preset, Settings

__all__ = ["open_result", "publish", "read_annotation", "record_run"]

logger = logging.getLogger(__name__)


def open_result(
    settings: Output, *, resumable: bool = False, subject_files: Iterable[Path] = ()
) -> AbstractContextManager[Path]:
    """Claim ``--out``, and give a folder whose content appears there if the block ends well.

    With ``resumable``, its subfolder ``blocks`` outlives a run that does not finish.
    """
    inputs = [*named_files(settings), *subject_files]
    return write_folder(
        settings.out, overwrite=settings.overwrite, inputs=inputs, resumable=resumable
    )


def publish(
    findings: Findings,
    settings: Output,
    folder: Path,
    annotation: Annotator | None = None,
    *,
    subject_files: Sequence[Path] = (),
) -> Result:
    """Annotate the findings, and write their tables, exports, report and ``run.json``."""
    if isinstance(settings, Preset):
        findings = replace(findings, headline={"preset": settings.preset, **findings.headline})
    findings = (annotation or read_annotation(settings)).apply(findings)
    result = Result.from_findings(findings, describe_run(settings, subject_files))
    return replace(write_result(result, folder), path=settings.out)


def write_result(result: Result, folder: Path, kept: Collection[str] = ()) -> Result:
    """Write every file of a result, except those ``kept`` from its earlier state."""
    from genlace.report import write_report

    logger.info("Writing the tables and the report.")
    write_tables(result, folder, kept)
    write_exports(result, folder / "exports")
    write_report(result, folder)
    return seal(result, folder, kept)


def record_run(
    settings: Output, folder: Path, *, subject_files: Sequence[Path] = (), **more: Any
) -> dict[str, Any]:
    """Write ``run.json`` as the last file of a folder that is no result, such as `extract`'s."""
    return write_record(folder, {**describe_run(settings, subject_files), **more})


def describe_run(settings: Settings, subject_files: Sequence[Path] = ()) -> dict[str, Any]:
    """The command with its settings, versions and inputs."""
    plain = settings.to_json()
    for item in fields(settings):
        if is_path(item):
            named = item.metadata["metavar"].startswith("NAME")
            plain[item.name] = repeatable(plain[item.name], subject_files, may_be_name=named)
    return {
        "command": type(settings).__name__.removesuffix("Settings").lower(),
        "settings": plain,
        "seed": plain.get("seed"),
        **describe_software(),
        "inputs": describe_inputs(named_files(settings), subject_files),
    }


def named_files(settings: Settings) -> list[Path]:
    """The input files that the options name."""
    atlases = [Path(name) for key in ("atlas", "anatomy") if (name := getattr(settings, key, None))]
    return [*input_paths(settings), *filter(Path.is_file, atlases)]
