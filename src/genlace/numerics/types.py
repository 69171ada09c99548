"""Short names for the arrays that signatures mention."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Mask = NDArray[np.bool_]
