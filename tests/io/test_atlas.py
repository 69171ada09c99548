from contextlib import suppress
from types import SimpleNamespace

import nibabel
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genlace import InputError
from genlace.io.atlas import read_atlas
from genlace.io.label_images import read_anatomy
from genlace.prepare.atlas import label_regions, power_atlas


@pytest.fixture
def save(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def image(tmp_path):
    """Label 4 is a cube around (-8, 0, 0), and label 9 one around (8, 0, 0)."""
    values = np.zeros((21, 21, 21), np.int16)
    values[13:16, 9:12, 9:12], values[5:8, 9:12, 9:12] = 4, 9
    affine = np.array([[-2, 0, 0, 20], [0, 2, 0, -20], [0, 0, 2, -20], [0, 0, 0, 1]])
    nibabel.Nifti1Image(values, affine).to_filename(tmp_path / "parts.nii.gz")
    return tmp_path / "parts.nii.gz"


def test_built_in_networks_mostly_agree_with_powers_own(shared_data):
    original = pd.read_csv(shared_data / "annotation/power264.csv")
    atlas = power_atlas()
    np.testing.assert_array_equal(atlas[["x", "y", "z"]], original[["X", "Y", "Z"]])
    named = original["network"] != "none"
    counts = pd.crosstab(original["network"][named], atlas["network"][named])
    assert counts.idxmax(axis=1)["default"] == "Default mode"
    assert counts.max(axis=1).sum() / named.sum() > 0.85


def test_the_users_labels_replace_the_built_in_networks(shared_data):
    path = shared_data / "annotation/power264.csv"
    for atlas in (read_atlas("power", path), read_atlas(None, path), read_atlas(path)):
        networks = label_regions(power_atlas()["region"], atlas)["network"].value_counts()
        assert (networks["default"], networks["visual"], networks[""]) == (58, 31, 28)


@pytest.mark.parametrize(
    "text",
    [
        "region\tx\ty\tz\tnetwork\nA\t-1.5\t2\t3\tVis\nB\t4\t5\t6\tNone\n",
        "ROI;MNI X;MNI Y;MNI Z;System\nA;-1,5;2;3;Vis\nB;4;5;6;\n",
        "Parcel,R,A,S,Network\nA,-1.5,2,3,Vis\nB,4,5,6,NA\n",
    ],
)
def test_tables_of_coordinates_as_people_save_them(save, text):
    labels = label_regions(["b", "A@2", "other"], read_atlas(save(text)))
    np.testing.assert_array_equal(labels["x"], [4, -1.5, np.nan])
    assert list(labels["network"]) == ["", "Vis", ""]
    assert list(labels["region"]) == ["b", "A", "other"]


@pytest.mark.parametrize(
    "text",
    [
        "index\tname\n9\tRight\n4\tLeft\n0\tBackground\n",
        "# colour table\n0 Unknown 0 0 0 0\n4 Left 120 18 134 0\n9 Right 196 58 250 0\n",
        "X Left 4\nX Right 9\n",
    ],
)
def test_a_label_image_takes_names_by_number(save, image, text):
    atlas = read_atlas(image, save(text))
    assert atlas.attrs["image"] == str(image)
    assert atlas[["region", "label", "x"]].to_numpy().tolist() == [["Left", 4, -8], ["Right", 9, 8]]


@pytest.mark.parametrize("names", [["Left post", "Right post"], ["Pons", "Left area 4", "A b c"]])
@pytest.mark.parametrize("line", ["{1}\n", "{0} {1}\n"])
def test_a_list_of_names_may_have_spaces(save, names, line):
    atlas = read_atlas(labels=save("".join(line.format(*row) for row in enumerate(names, 1))))
    assert list(zip(atlas["label"], atlas["region"], strict=True)) == list(enumerate(names, 1))


def test_xml_is_refused_as_such(save):
    with pytest.raises(InputError, match="it is XML"):
        read_atlas(labels=save('<atlas><label index="0">Pole</label></atlas>', "atlas.xml"))


@pytest.mark.parametrize(("prefix", "first"), [("ROI_", 1), ("V", 1), ("", 0)])
def test_numbered_columns_follow_the_atlas(prefix, first):
    labels = label_regions([f"{prefix}{k + first}" for k in range(264)][::-1], read_atlas("Power"))
    np.testing.assert_array_equal(labels["x"], power_atlas()["x"][::-1])


def test_a_few_numbers_in_common_are_no_match(save):
    smaller = save("index,name\n" + "".join(f"{k},area {k}\n" for k in range(1, 201)))
    with pytest.raises(InputError, match="none of its regions"):
        label_regions(power_atlas()["region"], read_atlas(smaller))
    with pytest.raises(InputError, match="are not those of The Power atlas"):
        read_atlas("power", smaller)


def test_freesurfer_names_need_no_atlas():
    labels = label_regions(["rh_bankssts_area", "Left-Hippocampus", "age"])
    assert list(labels["network"]) == ["Temporal lobe", "Subcortex", ""]
    assert labels["anatomy"].iloc[1] == "Left hippocampus"
    np.testing.assert_array_equal(np.sign(labels["x"]), [1, -1, np.nan])


def test_an_atlas_that_matches_nothing_shows_both_spellings(save):
    with pytest.raises(InputError, match=r"table.txt.*Precentral_L.*lh_insula"):
        label_regions(["lh_insula"], read_atlas(save("name,network\nPrecentral_L,Motor\n")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,network\nA,x\nA,y\n", "line 3: the region A is there twice"),
        ("name,x,y,z\nA,1,2,3\nB,-25000,0,0\n", "line 3: the region B lies over 500 mm"),
        ("name,x,y\nA,1,2\n", "no column 'z'"),
        ("index,weight\n1,2\n", "say nothing of regions"),
        ("name,network\nA,x\nB,y\n", r"\(1 A, 2 B\) are not those of The Power atlas"),
    ],
)
def test_bad_labels_are_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_atlas("power", save(text))


def test_a_statistical_map_is_no_atlas(tmp_path):
    values = np.random.default_rng(0).random((4, 4, 4))
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(tmp_path / "map.nii")
    with pytest.raises(InputError, match="not a label image"):
        read_atlas(tmp_path / "map.nii")


def test_anatomy_is_the_nearest_label_within_reach(save, image):
    with pytest.raises(InputError, match="--anatomy-labels"):
        read_anatomy(str(image))
    save("index\tname\n4\tLeft\n9\tRight\n", "parts.tsv")
    places = np.array([[-8, 0, 0], [14, 1, 0], [0, 60, 0]])
    assert read_anatomy(str(image)).name_at(places) == ["Left", "Right", ""]


def test_a_named_anatomy_comes_from_nilearn(image, monkeypatch):
    from nilearn import datasets

    def offline(*args, **kwargs):
        raise ConnectionError

    lut = pd.DataFrame({"index": [0, 4, 9], "name": ["Background", "Left", "Right"]})
    monkeypatch.setattr(
        datasets, "fetch_atlas_aal", lambda **_: SimpleNamespace(maps=image, lut=lut)
    )
    monkeypatch.setattr(datasets, "fetch_atlas_harvard_oxford", offline)
    assert read_anatomy("AAL").name_at(np.array([[8, 0, 0]])) == ["Right"]
    with pytest.raises(InputError, match="could not fetch the harvard-oxford atlas"):
        read_anatomy("harvard-oxford")


CELLS = ["", "region", "label", "x", "y", "z", "network", "A", "b_1", "1", "2", "-3.5", "inf", "NA"]


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_table_gives_an_atlas_or_an_input_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text("\n".join(map(",".join, rows)))
    for files in ((path, None), (None, path), ("power", path), (path, path)):
        with suppress(InputError):
            labels = label_regions(["A", "b_1"], read_atlas(*files))
            assert not np.isinf(labels[["x", "y", "z"]]).any(axis=None)


def test_a_row_of_units_shifts_no_number(save):
    atlas = read_atlas(save("region,x,y,z\n,-,-,-\nA,1,2,3\nB,4,5,6\n"))
    assert label_regions(["ROI_1", "ROI_2"], atlas)["x"].tolist() == [1, 4]


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        (["ROI_1", "ROI_2"], "region,network\nA,x\nB,y\nC,z\n"),
        (["power_001", "power_002"], "label,region,network\n1,A,x\n2,B,y\n"),
    ],
)
def test_another_atlas_is_not_matched_by_the_order_of_its_rows(save, columns, text):
    with pytest.raises(InputError, match="none of its regions"):
        label_regions(columns, read_atlas(labels=save(text)))
