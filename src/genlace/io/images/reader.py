"""`read_images`: what `genlace extract` does, in memory."""

from collections.abc import Hashable
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.estimators.connectivity.series import join_runs
from genlace.io.images.extraction import Extraction
from genlace.io.images.plan import survey_images
from genlace.io.images.recipe import Recipe
from genlace.parallel import serial_blas


@serial_blas()
def read_images(
    images: Any, atlas: Any = None, **options: Any
) -> pd.DataFrame | dict[Hashable, pd.DataFrame]:
    """Measure brain regions in images that are already in a common space.

    Parameters
    ----------
    images
        Files, a glob, a list file or a BIDS derivatives folder; images in memory; or a mapping
        from each subject to an image or a list of runs.
    atlas
        ``"power"`` (the default), a label image, or a table or array of x, y and z.
    **options
        Those of ``genlace extract``, such as ``output="timeseries"``, ``smooth=3`` or
        ``low_pass=0.1``. ``output="coverage"`` gives the share of each region that holds signal.

    Returns
    -------
    DataFrame or dict
        Subjects x regions, or subjects x voxels, with NaN where an image has no signal. Time
        series are a dict of volumes x regions tables by subject, as `connectivity` takes them.

    Examples
    --------
    >>> import nibabel
    >>> image = nibabel.Nifti1Image(np.full((9, 9, 9), 10.0), np.eye(4))
    >>> spheres = pd.DataFrame({"x": 4, "y": 4, "z": 4}, index=["centre"])
    >>> read_images({"S1": image}, spheres, radius=3).round(6).to_dict()
    {'centre': {'S1': 10.0}}
    """
    known = [item.name for item in fields(Recipe)]
    for name in sorted(options.keys() - known):
        raise InputError(f"There is no option {name!r}. The options are {', '.join(known)}.")
    coverage = options.get("output") == "coverage" and options.pop("output")
    recipe = Recipe(atlas=atlas, **options)
    extraction = Extraction(survey_images(images, recipe), recipe)
    output, regions = coverage or extraction.plan.output, list(extraction.plan.atlas["region"])
    if output == "timeseries":
        return {
            each.subject: join_runs(
                [pd.DataFrame(run, columns=regions) for run in each.runs], each.motion
            )
            for each in extraction
        }
    rows = {each.subject: getattr(each, output) for each in extraction}
    columns = extraction.plan.voxel_names if output == "voxels" else regions
    return pd.DataFrame(
        np.array(list(rows.values())), pd.Index(list(rows), name="subject"), columns
    )
