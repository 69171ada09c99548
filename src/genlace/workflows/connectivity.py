"""``genlace connectivity``: time series and networks in, a result folder out."""

from pathlib import Path

from genlace.estimators.connectivity.analysis import connectivity
from genlace.io.atlas import read_atlas
from genlace.io.timeseries import read_timeseries, timeseries_paths
from genlace.results import Result
from genlace.workflows.inputs import read_covariates
from genlace.workflows.publish import open_result, publish
from genlace.workflows.settings.connectivity import ConnectivitySettings


def run(settings: ConnectivitySettings) -> Result:
    """Measure the connections, and write the result."""
    files = timeseries_paths(settings.timeseries)
    with open_result(settings, subject_files=files) as folder:
        extracted = filter(Path.is_file, (Path(name, "atlas.tsv") for name in settings.timeseries))
        atlas = read_atlas(settings.atlas or next(extracted, None), settings.labels)
        covariates = read_covariates(settings)
        n_regions = None if atlas is None else len(atlas)
        findings = connectivity(
            read_timeseries(settings.timeseries, rows=settings.rows, n_regions=n_regions),
            atlas,
            covariates,
            group=settings.group,
            bands=settings.bands,
            adjust=settings.adjust,
            site=settings.site,
            family=settings.family,
            splits=settings.splits,
            fdr=settings.fdr,
            random_state=settings.seed,
        )
        return publish(findings, settings, folder, subject_files=files)
