import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from genlace import InputError, read_images
from genlace.prepare.atlas import power_atlas

SHAPE = (20, 22, 18)
AFFINE = np.array([[-3.0, 0, 0, 30], [0, 3, 0, -33], [0, 0, 3, -27], [0, 0, 0, 1]])
SPHERES = pd.DataFrame(
    [[-14, 2, 5], [11.5, -20, 0], [27, 25, -22]], index=["a", "b", "c"], columns=["x", "y", "z"]
)
BOLD = "space-MNI152NLin2009cAsym_desc-preproc_bold"


def image_of(values, affine=AFFINE):
    return nibabel.Nifti1Image(np.asarray(values), affine)


def noise(*volumes, seed=0):
    return np.random.default_rng(seed).normal(100, 1, (*SHAPE, *volumes))


def save(values, path, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    image_of(values, affine).to_filename(path)
    return path


def moved(millimetres):
    return AFFINE + np.outer([millimetres, 0, 0, 0], [0, 0, 0, 1])


def sphere_masker(**options):
    from nilearn.maskers import NiftiSpheresMasker

    return NiftiSpheresMasker(SPHERES.to_numpy(), radius=5, standardize=None, **options)


@pytest.fixture
def labels():
    values = np.zeros(SHAPE, np.int16)
    values[2:8, 2:9, 2:9], values[9:15, 3:9, 8:16], values[5:12, 12:20, 3:9] = 4, 17, 30
    return image_of(values)


@pytest.mark.parametrize(("smooth", "sparse"), [(0, True), (6, True), (6, False)])
def test_spheres_equal_nilearn(tmp_path, monkeypatch, smooth, sparse):
    if not sparse:
        monkeypatch.setattr("genlace.io.images.smoothing._MOST_ENTRIES", 0)
    path = save(noise(), tmp_path / "S1.nii.gz", AFFINE @ np.diag([1, 1.1, 1, 1]))
    expected = sphere_masker(smoothing_fwhm=smooth or None).fit_transform(path)
    assert_allclose(read_images(path, SPHERES, smooth=smooth).loc["S1"], expected, atol=1e-9)


def test_the_power_atlas_is_the_default_and_equals_nilearn():
    from nilearn.maskers import NiftiSpheresMasker

    affine = np.array([[4.0, 0, 0, -76], [0, 4, 0, -108], [0, 0, 4, -52], [0, 0, 0, 1]])
    image = image_of(np.random.default_rng(0).normal(size=(39, 46, 34)), affine)
    found, seeds = read_images([image]), power_atlas()[["x", "y", "z"]].to_numpy()[::20]
    assert list(found.columns[[0, -1]]) == ["power_001", "power_264"]
    expected = NiftiSpheresMasker(seeds, radius=5, standardize=None).fit_transform(image)
    assert_allclose(found.iloc[0, ::20], expected, atol=1e-9)


@pytest.mark.parametrize("zoom", [1, 1.4])
def test_labels_equal_nilearn_on_any_grid(labels, zoom):
    from nilearn.maskers import NiftiLabelsMasker

    run = image_of(noise(4), AFFINE @ np.diag([zoom, zoom, zoom, 1]))
    found = read_images([run], labels)[0]
    assert list(found) == ["region_004", "region_017", "region_030"]
    assert_allclose(
        found, NiftiLabelsMasker(labels, standardize=None).fit_transform(run), atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("a.nii", "<i2"), ("a.nii.gz", ">f4"), ("a.img", "u1"), ("a.nii.bz2", "<i2")],
)
def test_scaled_and_swapped_files_read_as_nibabel_reads_them(tmp_path, name, dtype):
    header = nibabel.Nifti1Header(endianness=">" if dtype[0] == ">" else "<")
    header.set_data_dtype(dtype)
    nibabel.save(nibabel.Nifti1Image(noise(3), AFFINE, header), tmp_path / name)
    expected = read_images({"a": image_of(nibabel.load(tmp_path / name).get_fdata())}, SPHERES)
    assert_allclose(read_images(tmp_path / "a.*", SPHERES)["a"], expected["a"], atol=1e-9)


@pytest.mark.parametrize("blank", [np.nan, 0])
@pytest.mark.parametrize("smooth", [0, 5])
def test_a_half_blank_sphere_keeps_its_mean(blank, smooth):
    """nilearn/nilearn#1638: NaN voxels made a sphere NaN, and later diluted it."""
    values = np.full(SHAPE, 10.0)
    values[10:] = blank
    spheres = pd.DataFrame({"x": [1.5, -1.5, 20], "y": 0, "z": 0}, ["half", "edge", "whole"])
    images, options = [image_of(values)], {"atlas": spheres.drop("edge"), "smooth": smooth}
    assert_allclose(read_images(images, **options), [[10, 10]])
    assert_allclose(read_images(images, output="coverage", **options), [[0.5, 1]])
    assert read_images(images, spheres.drop("half")).isna().iloc[0].tolist() == [True, False]
    assert np.array_equal(values[10:], np.full_like(values[10:], blank), equal_nan=True)


def test_zeros_count_when_alone_or_when_asked():
    values = np.ones(SHAPE)
    values[10, 11, 9] = 0
    centre = pd.DataFrame({"x": [0], "y": 0, "z": 0})
    assert read_images([image_of(values)], centre, radius=3).iloc[0, 0] == pytest.approx(6 / 7)
    assert read_images([image_of(values * 0)], centre, keep_zeros=True).iloc[0, 0] == 0


def test_a_region_lost_on_a_coarser_grid_keeps_its_column(tmp_path, caplog):
    """nilearn/nilearn#3085: later columns moved left, under the wrong names."""
    atlas = np.zeros(SHAPE, np.int16)
    atlas[:6], atlas[9, 9, 9], atlas[12:] = 1, 2, 3
    coarse = image_of(np.indices((10, 11, 9))[0] // 5 + 1.0, AFFINE @ np.diag([2, 2, 2, 1]))
    (tmp_path / "names.csv").write_text("label,name\n1,left\n2,middle\n3,right\n")
    with caplog.at_level("INFO"):
        found = read_images(
            [coarse], save(atlas, tmp_path / "atlas.nii"), labels=tmp_path / "names.csv"
        )
    assert found.iloc[0].to_dict() == pytest.approx(
        {"left": 1, "middle": np.nan, "right": 2}, nan_ok=True
    )
    assert "middle" in caplog.text


def test_voxels_average_to_their_region_and_a_mask_removes_some():
    images, mask = [image_of(noise())], np.ones(SHAPE, np.uint8)
    mask[:, :, 12:] = 0
    voxels = read_images(images, SPHERES, output="voxels", mask=image_of(mask))
    assert voxels.filter(like="a@").isna().any(axis=None)
    means = voxels.T.groupby(voxels.columns.str.partition("@").get_level_values(0)).mean().T
    assert_allclose(means, read_images(images, SPHERES, mask=image_of(mask)))


def test_overlapping_spheres_share_no_voxel():
    values = np.arange(1.0, np.prod(SHAPE) + 1).reshape(SHAPE)
    close = pd.DataFrame({"x": [0, 6], "y": 0, "z": 0})
    assert read_images([image_of(values)], close, output="voxels").iloc[0].is_unique


@pytest.mark.parametrize(
    ("listing", "subjects"),
    [
        ("my maps/007/con.nii\r\nmy maps/008/con.nii\r\n", ["007", "008"]),
        ("\ufeffID;File\n01;my maps/007/con.nii\n02;my maps/008/con.nii\n", ["01", "02"]),
        ("Nr,Proband,file\n1,B,my maps/007/con.nii\n2,A,my maps/008/con.nii\n", ["B", "A"]),
        ("B,my maps/007/con.nii\n8,my maps/008/con.nii\n", ["B", "8"]),
        ("arm,subject_id,image\nx,2,my maps/007/con.nii\nx,1,my maps/008/con.nii\n", ["2", "1"]),
        ("B\tmy maps/007/con.nii\nA\tmy maps/008/con.nii\n", ["B", "A"]),
    ],
)
def test_lists_name_their_subjects(tmp_path, listing, subjects):
    for number in (7, 8):
        save(np.full(SHAPE, float(number)), tmp_path / f"my maps/00{number}/con.nii")
    (tmp_path / "list.txt").write_text(listing)
    found = read_images(tmp_path / "list.txt", SPHERES)
    assert found["a"].round(6).to_dict() == dict(zip(subjects, [7, 8], strict=True))


def test_a_listed_group_is_not_averaged_as_one_subject(tmp_path):
    for name in ("sub-1.nii", "sub-2.nii"):
        save(np.ones(SHAPE), tmp_path / name)
    (tmp_path / "list.csv").write_text("arm,image\nx,sub-1.nii\nx,sub-2.nii\n")
    with pytest.raises(InputError, match="column 'arm' repeat"):
        read_images(tmp_path / "list.csv", SPHERES)


@pytest.mark.parametrize(
    ("pattern", "subject"),
    [
        ("mwp1{}.nii", "007"),
        ("s8mwc1P{}_T1.nii", "P007"),
        ("smwp1sub-{}_T1w.nii", "sub-007"),
        ("P{}.feat/stats/cope1.nii", "P007"),
        ("sub-{}.feat/stats/cope1.nii", "sub-007"),
    ],
)
def test_what_spm_and_fsl_add_to_a_name_is_no_part_of_the_id(tmp_path, pattern, subject):
    for number in ("007", "008"):
        save(np.ones(SHAPE), tmp_path / pattern.format(number))
    assert read_images(tmp_path / pattern.format("*"), SPHERES).index[0] == subject


def test_runs_are_averaged_but_tasks_are_not(tmp_path):
    for name, value in {"task-a_run-1": 1.0, "task-a_run-2": 3.0, "task-b": 9.0}.items():
        save(np.full(SHAPE, value), tmp_path / f"sub-01/sub-01_{name}_statmap.nii")
    assert read_images(tmp_path, SPHERES, select="task-a").loc["sub-01", "a"] == pytest.approx(2)
    with pytest.raises(InputError, match=r"differ in task-.*--select"):
        read_images(tmp_path, SPHERES)


def ball(centre):
    return np.where(np.linalg.norm(np.indices(SHAPE).T - centre, axis=-1).T < 8, 1.0, 0)


@pytest.mark.parametrize(
    ("name", "values", "affine", "message"),
    [
        ("sub-4_space-T1w.nii", ball(9), AFFINE, "space-T1w"),
        ("sub-4.nii", ball(9), moved(12), "12 mm from most"),
        ("sub-4.nii", ball([12, 12, 9]), AFFINE, "lies outside the others'"),
        ("sub-4.nii", ball(9), AFFINE + np.outer([0, 0.3, 0, 0], [0, 0, 1, 0]), "tilted"),
        ("sub-4.nii", ball(9) * 0, AFFINE, "only 0 of the 1 regions"),
    ],
)
def test_an_image_in_another_space_is_refused(tmp_path, name, values, affine, message):
    for subject in range(1, 4):
        save(ball(9), tmp_path / f"sub-{subject}.nii")
    save(values, tmp_path / name, affine)
    centre = pd.DataFrame({"x": [0], "y": 0, "z": 0})
    with pytest.raises(InputError, match=f"{name}: .*{message}.*common space"):
        read_images(tmp_path, centre)
    assert len(read_images(tmp_path, centre, trust_space=True)) == 4


def test_a_scanner_image_is_refused(shared_data):
    with pytest.raises(InputError, match=r"fmri1\.nii\.gz.*common space"):
        read_images(shared_data / "fmri_samples/fmri1.nii.gz")


@pytest.mark.parametrize("name", ["cut.nii", "cut.nii.gz"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_damaged_file_is_named(tmp_path, name, share):
    path = save(noise(2), tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}: it cannot be read"):
        read_images(path, SPHERES)


@pytest.mark.parametrize(
    ("volumes", "options", "message"),
    [
        ((), {"low_pass": 0.1}, "--low-pass has no effect"),
        ((), {"output": "timeseries"}, "3D map"),
        ((), {"smoth": 3}, "no option 'smoth'"),
        ((30,), {"output": "means"}, "no events"),
        ((30,), {"low_pass": 0.1}, "--tr"),
        ((30,), {"low_pass": 0.3, "tr": 2}, "nothing above 0.25 Hz"),
        ((30,), {"low_pass": 0.01, "high_pass": 0.1}, "Swap them"),
        ((30,), {"regress": "motion"}, "no --confounds"),
    ],
)
def test_options_that_cannot_apply_are_refused(volumes, options, message):
    with pytest.raises(InputError, match=message):
        read_images([image_of(noise(*volumes))], SPHERES, **options)


def motion_of(volumes, seed=0):
    steps = np.random.default_rng(seed).normal(size=(volumes, 6)) * np.repeat([0.02, 4e-4], 3)
    names = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
    return pd.DataFrame(steps.cumsum(axis=0), columns=names)


def bids_run(root, values, motion, subject="sub-01", run=""):
    name = f"{subject}/func/{subject}_task-x{run}"
    path = save(values, root / f"{name}_{BOLD}.nii")
    (root / f"{name}_{BOLD}.json").write_text(json.dumps({"RepetitionTime": 2}))
    motion.to_csv(root / f"{name}_desc-confounds_timeseries.tsv", sep="\t", index=False)
    return path


def test_filtering_and_regression_equal_nilearn(tmp_path):
    path = bids_run(tmp_path, noise(90), motion := motion_of(90))
    masker = sphere_masker(t_r=2, high_pass=0.01, low_pass=0.1)
    expected = masker.fit_transform(path, confounds=motion)
    found = read_images(tmp_path, SPHERES, high_pass=0.01, low_pass=0.1)["sub-01"]
    assert_allclose(found, expected - expected.mean(axis=0), atol=1e-6)


def test_a_censored_spike_leaks_into_no_other_volume(tmp_path):
    values, motion = noise(60), motion_of(60)
    motion.loc[[0, 29, 30], "trans_x"] += [1, 1, 2]
    bids_run(tmp_path, values, motion)
    values[..., [1, 29, 30, 31]] += 1000
    bids_run(tmp_path, values, motion, "sub-02")
    calm, spiked = read_images(tmp_path, SPHERES, low_pass=0.1).values()
    assert np.flatnonzero(spiked["a"].isna()).tolist() == [1, 29, 30, 31]
    assert_allclose(spiked, calm)


@pytest.mark.parametrize(("name", "roll"), [("rp_rest.txt", 0), ("rest_mcf.par", 3)])
def test_spm_and_fsl_motion_give_what_fmriprep_does(tmp_path, name, roll):
    motion = motion_of(40)
    motion.loc[20:, "rot_y"] += 0.02
    bids_run(tmp_path / "bids", noise(40), motion)
    for subject, own in {"S1": motion, "S2": motion_of(40, 1)}.items():
        save(noise(40), tmp_path / f"spm/{subject}/swrest.nii")
        np.savetxt(tmp_path / f"spm/{subject}/{name}", np.roll(own, roll, axis=1), "%16.9e")
    confounds = tmp_path / "spm/*/*.par" if roll else ()
    found = read_images(tmp_path / "spm/*/swrest.nii", SPHERES, tr=2, confounds=confounds)
    assert np.flatnonzero(found["S1"]["a"].isna()).tolist() == [20]
    assert_allclose(found["S1"], read_images(tmp_path / "bids", SPHERES)["sub-01"], atol=1e-6)


@pytest.mark.parametrize(
    "name", ["test-v21_desc-confounds_timeseries.tsv", "test_desc-confounds_regressors.tsv"]
)
def test_real_confounds_with_a_blank_first_row_are_removed(shared_data, name):
    path, terms = shared_data / "fmri_samples" / name, ["csf", "trans_x_derivative1"]
    found = read_images(
        [image_of(noise(30))], SPHERES, tr=2, confounds=path, regress=",".join(terms), censor=0
    )[0]
    confounds = pd.read_csv(path, sep="\t").bfill()
    steady = confounds.filter(like="non_steady").sum(axis=1) == 0
    assert found["a"].notna().tolist() == steady.tolist()
    assert_allclose(found[steady].T @ confounds[steady][terms], 0, atol=1e-6)


def test_runs_without_fitting_confounds_are_refused(tmp_path):
    bids_run(tmp_path, noise(30), motion_of(31))
    with pytest.raises(InputError, match="31 rows, but its run has 30"):
        read_images(tmp_path, SPHERES)
    save(noise(30), tmp_path / f"sub-02/func/sub-02_task-x_{BOLD}.nii")
    with pytest.raises(InputError, match=r"sub-02.*no confounds file"):
        read_images(tmp_path, SPHERES)


@pytest.fixture
def task(tmp_path):
    """A run under derivatives, beside fMRIPrep's other files, with its events in the raw data."""
    root = tmp_path / "derivatives/fmriprep"
    path = bids_run(root, noise(80), motion_of(80))
    save(noise(80, seed=1), path.with_name("sub-01_task-x_space-T1w_desc-preproc_bold.nii"))
    save(noise(), root / "sub-01/anat/sub-01_space-MNI152NLin2009cAsym_desc-preproc_T1w.nii")
    kinds = ["left-hand", "rest", "tone", "rest"] * 2
    events = pd.DataFrame({"onset": np.arange(8) * 18.0, "duration": 18, "trial_type": kinds})
    (tmp_path / "sub-01/func").mkdir(parents=True)
    events.to_csv(tmp_path / "sub-01/func/sub-01_task-x_events.tsv", sep="\t", index=False)
    return root, path, events


@pytest.mark.parametrize(
    ("contrast", "weights"),
    [
        (None, [0.5, 0.5]),
        ("left-hand", [1, 0]),
        ("tone - left-hand", [-1, 1]),
        ("tone-rest", [0, 1]),
    ],
)
def test_the_contrast_equals_a_regression_on_nilearns_design(task, contrast, weights):
    from nilearn.glm.first_level import make_first_level_design_matrix

    root, path, events = task
    design = make_first_level_design_matrix(
        np.arange(80) * 2.0,
        events.query("trial_type != 'rest'"),
        hrf_model="spm",
        high_pass=1 / 128,
        add_regs=motion_of(80),
    )
    signals = sphere_masker().fit_transform(path)
    expected = weights @ np.linalg.lstsq(design, 100 * signals / signals.mean(axis=0))[0][:2]
    assert_allclose(read_images(root, SPHERES, contrast=contrast).iloc[0], expected, atol=1e-6)


def test_faulty_events_are_refused(task, tmp_path):
    root, _, events = task
    with pytest.raises(InputError, match=r"no condition 'tones'.*left-hand, tone"):
        read_images(root, SPHERES, contrast="tones")
    events.assign(onset=events["onset"] * 1000).to_csv(tmp_path / "ms.csv", index=False)
    with pytest.raises(InputError, match="onsets in seconds"):
        read_images(root, SPHERES, events=tmp_path / "ms.csv")
    (tmp_path / "always.csv").write_text("onset,duration\n-20,400\n")
    with pytest.raises(InputError, match="cannot be told from the baseline"):
        read_images(root, SPHERES, events=tmp_path / "always.csv")


def test_an_image_in_metres_is_refused_before_its_spheres_are_filled():
    with pytest.raises(InputError, match="units are millimetres"):
        read_images([image_of(noise(), np.diag([0.002, 0.002, 0.002, 1]))], SPHERES)
