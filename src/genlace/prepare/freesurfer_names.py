"""FreeSurfer's Desikan-Killiany and subcortical names, in words."""

import re

_GROUPS = {
    "Frontal lobe": (
        "superior frontal, rostral middle frontal, caudal middle frontal, pars opercularis, "
        "pars triangularis, pars orbitalis, lateral orbitofrontal, medial orbitofrontal, "
        "precentral, paracentral, frontal pole"
    ),
    "Parietal lobe": "superior parietal, inferior parietal, supramarginal, postcentral, precuneus",
    "Temporal lobe": (
        "superior temporal, middle temporal, inferior temporal, fusiform, transverse temporal, "
        "entorhinal, temporal pole, parahippocampal, banks of the superior temporal sulcus"
    ),
    "Occipital lobe": "lateral occipital, lingual, cuneus, pericalcarine",
    "Cingulate cortex": (
        "rostral anterior cingulate, caudal anterior cingulate, posterior cingulate, "
        "isthmus cingulate"
    ),
    "Insula": "insula",
    "Subcortex": (
        "thalamus, caudate, putamen, pallidum, hippocampus, amygdala, accumbens area, "
        "ventral diencephalon"
    ),
    "Cerebellum": "cerebellum cortex, cerebellum white matter",
    "Ventricles": "lateral ventricle, inferior lateral ventricle, choroid plexus",
}
_SHORT_FORMS = {
    "bankssts": "banksofthesuperiortemporalsulcus",
    "thalamusproper": "thalamus",
    "ventraldc": "ventraldiencephalon",
    "inflatvent": "inferiorlateralventricle",
}
_REGIONS = {
    name.replace(" ", ""): (group, name)
    for group, names in _GROUPS.items()
    for name in names.split(", ")
}
_MEASURES = "thickness|thicknessstd|area|volume|meancurv|gauscurv|foldind|curvind"
_COLUMN = re.compile(rf"(?:ctx[-_.])?(lh|rh|left|right)[-_.](.+?)(?:_(?:{_MEASURES}))?")


def describe_freesurfer(column: str) -> tuple[str, str]:
    """A column's lobe or structure and its anatomical name, or empty text if it is unknown.

    >>> describe_freesurfer("lh_rostralmiddlefrontal_thickness")
    ('Frontal lobe', 'Left rostral middle frontal')
    """
    if match := _COLUMN.fullmatch(column.casefold()):
        key = re.sub(r"[\W_]", "", match[2])
        if region := _REGIONS.get(_SHORT_FORMS.get(key, key)):
            side = "Left" if match[1].startswith("l") else "Right"
            return region[0], f"{side} {region[1]}"
    return "", ""
