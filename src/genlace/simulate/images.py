"""Task fMRI runs in MNI space, with head motion, networks and SNPs that change the response."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammainc

from genlace.data import Genotypes
from genlace.numerics.types import Floats, Ints
from genlace.prepare.atlas import COORDINATES, power_atlas
from genlace.simulate.genome import invent_genome
from genlace.simulate.simulation import Simulation
from genlace.simulate.timeseries import autoregressive

REPETITION_TIME = 2.0
SHAPE = (19, 23, 18)
AFFINE = np.array([[8.0, 0, 0, -72], [0, 8, 0, -104], [0, 0, 8, -56], [0, 0, 0, 1]])

_VOLUMES = 80
_BLOCK_SECONDS = 20.0
_N_LOCI, _N_PLANTED = 8, 2
_REACH_MM = 14
_MOTION_COLUMNS = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
_NETWORKS = ("Default mode", "Visual", "Somatomotor dorsal", "Fronto-parietal")
# In percent of the mean signal.
_RESPONSE, _RESPONSE_SPREAD, _FLUCTUATION, _NOISE, _DRIFT, _PER_MM = 1.0, 0.5, 0.4, 0.4, 1.0, 3.0


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedImages:
    """Inputs for ``extract`` and then ``graph``. A run is drawn only when it is asked for."""

    cohort: Simulation
    """Genotypes, covariates and truth."""
    responses: pd.DataFrame
    """Subjects x regions: the true response to the task, in percent signal change."""
    events: pd.DataFrame
    voxels: Ints
    """The brain's voxels, in C order."""
    regions: Ints
    """The nearest Power region of each."""
    networks: Floats
    """Networks x regions: which regions fluctuate together."""
    seed: int

    def run(self, subject: int) -> tuple[Ints, pd.DataFrame]:
        """The 4D run of the subject in this row, and its confounds as fMRIPrep names them."""
        rng = np.random.default_rng([self.seed, subject])
        times = np.arange(_VOLUMES) * REPETITION_TIME
        since = times[:, None] - self.events["onset"].to_numpy()
        task = (_step_response(since) - _step_response(since - _BLOCK_SECONDS)).sum(axis=1)
        motion, jolts = _head_motion(task, rng)
        fluctuations = autoregressive((_VOLUMES, len(self.networks)), 0.6, rng)
        fluctuations[:, 1] = 0.6 * fluctuations[:, 2] + 0.8 * fluctuations[:, 1]
        regional = np.outer(task, self.responses.iloc[subject])
        regional += _FLUCTUATION * fluctuations @ self.networks
        regional += _PER_MM * motion[:, :3] @ rng.standard_normal((3, regional.shape[1]))
        regional += _DRIFT * np.cos(np.pi * times / times[-1])[:, None]
        noise = _NOISE * rng.standard_normal((_VOLUMES, self.voxels.size), dtype=np.float32)
        noise[jolts] *= 10
        volumes = np.zeros((np.prod(SHAPE), _VOLUMES), np.int16)
        volumes[self.voxels] = np.rint(10 * (100 + regional[:, self.regions] + noise)).T
        return volumes.reshape(*SHAPE, -1), pd.DataFrame(motion.round(6), columns=_MOTION_COLUMNS)


def task_images(n_subjects: int = 60, *, effect: float = 2.0, seed: int = 0) -> SimulatedImages:
    """Draw a block-design study, on a coarse grid so that it stays small.

    Heads move with the task, and now and then jolt. Four networks fluctuate throughout, of which
    the visual and the somatomotor are connected.

    Parameters
    ----------
    n_subjects
        Subjects, each with one run.
    effect
        How far each of two SNPs shifts one region's response, in standard deviations of both.
    seed
        Seed for all that is drawn.
    """
    rng, atlas = np.random.default_rng(seed), power_atlas()
    subjects = pd.Index([f"sub-{number + 1:03}" for number in range(n_subjects)], name="subject")
    genome = invent_genome(_N_LOCI, rng)
    counts = genome.draw(n_subjects, rng)
    places = np.indices(SHAPE).reshape(3, -1).T @ AFFINE[:3, :3].T + AFFINE[:3, 3]
    distances = np.linalg.norm(places[:, None] - atlas[COORDINATES].to_numpy(), axis=2)
    voxels = np.flatnonzero(distances.min(axis=1) <= _REACH_MM)

    # A region whose nearest voxel is another's would not be seen on so coarse a grid.
    distinct = np.flatnonzero(distances.min(axis=0) < 5)
    snps = genome.common_snps_in_genes(_N_PLANTED, rng)
    targets = rng.choice(distinct, _N_PLANTED, replace=False)
    deviations = rng.standard_normal((n_subjects, len(atlas)))
    deviations[:, targets] += effect * genome.standardise(counts, snps)
    truth = pd.DataFrame(
        {"source": genome.variants["id"].array[snps], "target": atlas["region"].array[targets]}
    ).assign(kind="snp-brain", effect=effect)
    covariates = {
        "age": rng.uniform(18, 60, n_subjects).round(1),
        "sex": rng.choice(["F", "M"], n_subjects),
    }
    calls = pd.DataFrame(counts, subjects, genome.variants["id"])
    onsets = np.arange(_BLOCK_SECONDS / 2, _VOLUMES * REPETITION_TIME, 2 * _BLOCK_SECONDS)
    return SimulatedImages(
        cohort=Simulation(
            Genotypes.from_frame(calls, genome.variants),
            None,
            pd.DataFrame(covariates, subjects),
            truth if effect else truth[:0],
        ),
        responses=pd.DataFrame(
            _RESPONSE + _RESPONSE_SPREAD * deviations, subjects, atlas["region"]
        ),
        events=pd.DataFrame({"onset": onsets, "duration": _BLOCK_SECONDS, "trial_type": "tone"}),
        voxels=voxels,
        regions=distances[voxels].argmin(axis=1),
        networks=np.array([atlas["network"] == name for name in _NETWORKS], dtype=float),
        seed=seed,
    )


def _step_response(seconds: Floats) -> Floats:
    """The integral of the canonical haemodynamic response, which settles at 1."""
    elapsed = np.maximum(seconds, 0)
    return (6 * gammainc(6, elapsed) - gammainc(16, elapsed)) / 5


def _head_motion(task: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Volumes x six parameters, in millimetres and radians, and the volumes with a jolt."""
    jolts = rng.choice(np.arange(1, _VOLUMES), rng.poisson(2), replace=False)
    steps = 0.02 * rng.standard_normal((_VOLUMES, 6))
    steps[jolts, 3] += rng.choice([-1.2, 1.2], jolts.size)
    motion = steps.cumsum(axis=0)
    motion[:, 2] += rng.normal(0, 0.05) * task
    return motion / [1, 1, 1, 50, 50, 50], jolts
