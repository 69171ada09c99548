"""``genlace extract``: images in, a folder of tables out."""

from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

from genlace.io.images.extraction import Extraction
from genlace.io.images.plan import survey_images
from genlace.io.images.recipe import Recipe
from genlace.io.timeseries import FOLDER, run_paths
from genlace.io.tsv import write_rows, write_tsv
from genlace.parallel import serial_blas
from genlace.results.record import list_privately
from genlace.workflows.publish import open_result, record_run
from genlace.workflows.settings.extract import ExtractSettings


@serial_blas()
def run(settings: ExtractSettings) -> str:
    """Write the tables, and say how to use them."""
    recipe = Recipe(**{item.name: getattr(settings, item.name) for item in fields(Recipe)})
    survey = survey_images(settings.images, recipe)
    with open_result(settings, subject_files=survey.files) as folder:
        extraction = Extraction(survey, recipe)
        _write_measures(extraction, folder)
        subjects, atlas, plan = extraction.subjects(), extraction.atlas(), extraction.plan
        write_tsv(subjects, folder / "subjects.tsv")
        write_tsv(atlas, folder / "atlas.tsv")
        if plan.components:
            plan.components.to_image().to_filename(folder / "components.nii.gz")
        headline = {
            "output": plan.output,
            "images": len(plan.scans),
            "subjects": subjects["kept"].sum(),
            "dropped": (~subjects["kept"]).sum(),
            "regions": len(atlas),
        }
        record_run(
            settings,
            folder,
            subject_files=survey.files,
            headline=headline,
            notes=extraction.notes,
        )
    what, use = (
        ("time series", "timeseries") if plan.output == "timeseries" else (plan.output, "brain")
    )
    return (
        f"Wrote the {what} of {len(atlas):,} {'components' if recipe.ica else 'regions'} in "
        f"{headline['subjects']:,} subjects to {settings.out}. Give that folder as --{use}."
    )


def _write_measures(extraction: Extraction, folder: Path) -> None:
    """Write each subject as it is measured, so that memory does not grow with the cohort."""
    plan, regions = extraction.plan, list(extraction.plan.atlas["region"])
    tables = {"coverage": ("coverage", regions)}
    if plan.output == "timeseries":
        (folder / FOLDER).mkdir()
    else:
        tables["means"] = "regions", regions
    if plan.output == "voxels":
        tables["voxels"] = "voxels", plan.voxel_names
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(write_rows(["subject", *columns], folder / f"{stem}.tsv"))
            for name, (stem, columns) in tables.items()
        }
        for measured in extraction:
            for name, write in writers.items():
                write(getattr(measured, name), str(measured.subject))
            paths = run_paths(folder, measured.subject, len(measured.runs))
            for values, path in zip(measured.runs, paths, strict=False):
                with write_rows(regions, path) as write:
                    for row in values:
                        write(row)
    if plan.output == "timeseries":
        list_privately(folder / FOLDER)
