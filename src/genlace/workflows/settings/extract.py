"""The options of ``genlace extract``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from genlace.workflows.settings.common import Output, Regions, option


@dataclass(frozen=True, kw_only=True)
class ExtractSettings(Regions, Output):
    """Turn NIfTI images into region means, region voxels or time series."""

    images: tuple[str, ...] = option(
        "3D maps or 4D runs: a file, a quoted glob, a list or a BIDS derivatives folder. "
        "Repeatable.",
        metavar="GLOB",
        panel="Input",
    )
    select: str | None = option(
        "Read only images with these parts in their names, such as task-rest,ses-1.",
        None,
        metavar="PARTS",
        panel="Input",
    )
    trust_space: bool = option(
        "Skip the checks that the images are in a common space.", False, panel="Input"
    )
    output: Literal["means", "voxels", "timeseries"] | None = option(
        "What to write. The default is means, or timeseries for runs without events.", None
    )
    radius: float = option("Radius of a sphere.", 5.0, metavar="MM", low=0, high=30)
    smooth: float = option(
        "Smooth with a Gaussian of this full width at half maximum.",
        0.0,
        metavar="MM",
        low=0,
        high=30,
    )
    mask: Path | None = option(
        "Use only the voxels in this mask. The default is fMRIPrep's, if any.", None, metavar="FILE"
    )
    min_coverage: float = option(
        "A region is missing if less of it holds signal.", 0.5, metavar="SHARE", low=0, high=1
    )
    keep_zeros: bool = option("Count patches of zeros as values, not as background.", False)
    ica: int | None = option(
        "Measure this many components of a group ICA, in place of the regions.",
        None,
        metavar="N",
        low=1,
        high=300,
    )
    tr: float | None = option(
        "Repetition time. The default is the sidecar's, or else the header's.",
        None,
        metavar="SECONDS",
        panel="Runs",
    )
    confounds: tuple[str, ...] = option(
        "fMRIPrep, SPM or FSL motion files, or 'none'. The default looks beside the runs.",
        (),
        metavar="GLOB",
        panel="Runs",
    )
    regress: str | None = option(
        "Confounds to remove: motion, motion24, tissue, global, column names, or none. The default "
        "is motion, and for time series tissue too.",
        None,
        metavar="LIST",
        panel="Runs",
    )
    censor: float | None = option(
        "Leave out volumes with more framewise displacement; 0 keeps all. The default is 0.5 for "
        "time series and 0.9 for a contrast.",
        None,
        metavar="MM",
        panel="Runs",
        low=0,
    )
    high_pass: float | None = option(
        "Remove slower changes. The default is 1/128 for runs with confounds or events.",
        None,
        metavar="HZ",
        panel="Runs",
    )
    low_pass: float | None = option(
        "Remove faster changes from time series.", None, metavar="HZ", panel="Runs"
    )
    events: tuple[str, ...] = option(
        "BIDS events: one file for all, a glob, a folder, or 'none'. The default looks beside the "
        "runs and in the raw dataset.",
        (),
        metavar="GLOB",
        panel="Runs",
    )
    contrast: str | None = option(
        "Conditions to compare, as A or 'A,B - C'. The default is all stimuli against rest.",
        None,
        metavar="CONDITIONS",
        panel="Runs",
    )
