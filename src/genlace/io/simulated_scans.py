"""Simulated runs and time series, as the files that a researcher would bring."""

import json
from pathlib import Path

from genlace.io.simulations import write_simulation
from genlace.io.timeseries import FOLDER
from genlace.io.tsv import write_tsv
from genlace.parallel import run_blocks
from genlace.simulate.images import AFFINE, REPETITION_TIME, SimulatedImages
from genlace.simulate.timeseries import SimulatedSeries


def write_series(simulation: SimulatedSeries, folder: Path) -> dict[str, Path]:
    """Write one table for each subject. Returns the inputs, by the option that reads them."""
    files = {name: folder / f"{name}.tsv" for name in ("labels", "covariates")}
    (folder / FOLDER).mkdir()
    for subject, table in simulation.timeseries.items():
        write_tsv(table.astype("float32"), folder / FOLDER / f"{subject}.tsv")
    write_tsv(simulation.networks.rename_axis("region").reset_index(), files["labels"])
    write_tsv(simulation.covariates.reset_index(), files["covariates"])
    write_tsv(simulation.truth, folder / "truth.tsv")
    return {"timeseries": folder / FOLDER, **files}


def write_images(simulation: SimulatedImages, folder: Path) -> dict[str, Path]:
    """Write the runs as fMRIPrep would, beside the cohort. Returns the input of ``extract``."""
    import nibabel

    root = folder / "fmriprep"

    def write(row: int) -> None:
        subject = simulation.responses.index[row]
        (func := root / subject / "func").mkdir(parents=True)
        volumes, confounds = simulation.run(row)
        name = f"{subject}_task-tone"
        run = func / f"{name}_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz"
        nibabel.Nifti1Image(volumes, AFFINE).to_filename(run)
        write_tsv(confounds, func / f"{name}_desc-confounds_timeseries.tsv")

    run_blocks(write, range(len(simulation.responses)), label="Writing runs")
    write_tsv(simulation.events, root / "task-tone_events.tsv")
    (root / "task-tone_bold.json").write_text(json.dumps({"RepetitionTime": REPETITION_TIME}))
    write_simulation(simulation.cohort, folder)
    return {"images": root}
