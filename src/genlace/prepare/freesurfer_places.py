"""Roughly where FreeSurfer's regions lie in MNI space, for drawing. The table is model-labelled."""

# The centre of the right-hand region in millimetres. The left is its mirror.
_CENTRES = {
    "superior frontal": (12, 28, 44),
    "rostral middle frontal": (34, 44, 18),
    "caudal middle frontal": (36, 12, 48),
    "pars opercularis": (48, 16, 14),
    "pars triangularis": (48, 32, 4),
    "pars orbitalis": (44, 44, -12),
    "lateral orbitofrontal": (24, 32, -16),
    "medial orbitofrontal": (6, 38, -16),
    "precentral": (40, -8, 44),
    "paracentral": (8, -28, 58),
    "frontal pole": (8, 66, -10),
    "superior parietal": (24, -62, 52),
    "inferior parietal": (44, -66, 30),
    "supramarginal": (54, -36, 34),
    "postcentral": (44, -22, 46),
    "precuneus": (10, -58, 38),
    "superior temporal": (54, -14, -4),
    "middle temporal": (58, -26, -14),
    "inferior temporal": (50, -32, -26),
    "fusiform": (36, -42, -22),
    "transverse temporal": (44, -22, 8),
    "entorhinal": (24, -6, -32),
    "temporal pole": (30, 14, -36),
    "parahippocampal": (24, -32, -18),
    "banks of the superior temporal sulcus": (54, -42, 6),
    "lateral occipital": (30, -88, 0),
    "lingual": (14, -68, -6),
    "cuneus": (8, -80, 22),
    "pericalcarine": (12, -80, 6),
    "rostral anterior cingulate": (6, 38, 2),
    "caudal anterior cingulate": (6, 22, 28),
    "posterior cingulate": (6, -18, 38),
    "isthmus cingulate": (8, -46, 20),
    "insula": (38, -2, -2),
    "thalamus": (12, -18, 6),
    "caudate": (14, 10, 10),
    "putamen": (26, 2, 0),
    "pallidum": (20, -4, -2),
    "hippocampus": (26, -22, -14),
    "amygdala": (24, -4, -20),
    "accumbens area": (8, 12, -8),
}


def place_of(anatomy: str) -> tuple[float, float, float]:
    """The centre of a region as `describe_freesurfer` names it, or NaN if it is not known.

    >>> place_of("Left insula")
    (-38, -2, -2)
    """
    side, _, region = anatomy.partition(" ")
    x, y, z = _CENTRES.get(region, (float("nan"),) * 3)
    return -x if side == "Left" else x, y, z
